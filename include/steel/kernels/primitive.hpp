// How the cores of an array function call a primitive: a small function that works on their workspace.
//
// An instruction is a 16-bit word that names the primitive, and then a word for each parameter, or two for a float or a
// `Wide`. A pointer's word is its offset in the workspace. Offsets, pitches and strides count bytes, and no count is
// zero.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels::engine {

/// The lanes of the vectors in which reals and integers are computed, and the bytes of the vectors that are moved.
inline constexpr int lanes = 32, line = 64;

/// A word of the workspace that counts something.
using Counter [[gnu::may_alias]] = int32;

/// An integer of 32 bits. Any other is from 0 to 65535.
struct Wide {
  int32 value;
};
/// As a last parameter, it takes no word: how often the instruction's step has been repeated so far.
struct Turn {
  int count;
};
/// As a last parameter, it takes all the words that are left.
struct Literal {
  const uint16* words;

  STEEL_KERNEL_INLINE int32 next_wide() {
    words += 2;
    return static_cast<int32>(words[-2] | uint32{words[-1]} << 16);
  }
};

template <class T>
STEEL_KERNEL_INLINE T* moved(T* pointer, int bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + bytes);
}

/// Calls `body()` `count` times, which is at least once.
template <class Body>
STEEL_KERNEL_INLINE void times_over(int count, Body body) {
  if (count <= 0) __builtin_unreachable();
  repeat(count, body);
}

/// A pointer that a loop steps.
template <class T>
struct Walk {
  T* at;
  int stride;
};
template <class T>
Walk(T*, int) -> Walk<T>;

/// Calls `body(pointers...)` `count` times.
template <class Body, class... T>
STEEL_KERNEL_INLINE void walk(int count, Body body, Walk<T>... walks) {
  times_over(count, [&]() STEEL_KERNEL_FLAT {
    body(walks.at...);
    ((walks.at = moved(walks.at, walks.stride)), ...);
  });
}

template <class Parameter>
STEEL_KERNEL_INLINE Parameter next_operand(Literal& rest, int32* workspace, int turn) {
  if constexpr (std::is_same_v<Parameter, Turn>) {
    return {turn};
  } else if constexpr (std::is_same_v<Parameter, Literal>) {
    return rest;
  } else if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(moved(workspace, *rest.words++));
  } else if constexpr (std::is_same_v<Parameter, int>) {
    return *rest.words++;
  } else {
    return __builtin_bit_cast(Parameter, rest.next_wide());
  }
}

/// Calls a primitive on the words that follow an instruction's first.
template <class... Parameters>
STEEL_KERNEL_INLINE void invoke(void (*primitive)(Parameters...), [[maybe_unused]] Literal rest,
                                [[maybe_unused]] int32* workspace, [[maybe_unused]] int turn) {
  // Braces evaluate their elements in order.
  struct Call {
    STEEL_KERNEL_INLINE Call(void (*function)(Parameters...), Parameters... operands) { function(operands...); }
  };
  Call{primitive, next_operand<Parameters>(rest, workspace, turn)...};
}

}  // namespace steel_kernels::engine
