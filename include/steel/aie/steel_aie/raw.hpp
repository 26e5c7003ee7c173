// The device's built-in vector types (`v16int32`, `v16accfloat`), and the lane arithmetic that they share with
// `aie::vector` and `aie::accum`, which derive from them.
#pragma once

#include "core.hpp"
#include "datapath.hpp"
#include "issue.hpp"
#include "permute.hpp"
#include "rounding.hpp"

namespace steel_aie {

template <class T, unsigned N>
using LanesOf = Lanes<Lane<T>, Nibble<T> ? N / 2 : N>;

constexpr unsigned alignment_of(unsigned bytes) {
  return bytes < AIE_VECTOR_LDST_ALIGN ? bytes : AIE_VECTOR_LDST_ALIGN;
}

// A namespace of its own, so that a kernel's unqualified calls find none of our helpers.
namespace types {

/// Kernels read and write arrays through pointers to these, hence `may_alias`.
template <class T, unsigned N>
struct [[gnu::may_alias]] Raw {
  Raw() = default;
  STEEL_AIE_FLAT explicit Raw(const LanesOf<T, N>& value) : lanes(value) {}
  /// A cast between types of one size keeps the bits.
  template <class U, unsigned M>
    requires(bits_of<U>* M == bits_of<T> * N)
  STEEL_AIE_FLAT explicit Raw(const Raw<U, M>& other) : lanes(view<Lane<T>>(other.lanes)) {}

  STEEL_AIE_FLAT T operator[](unsigned index) const
    requires Whole<T>
  {
    check_index("a vector's lane", index, N);
    const auto lane = [](const auto& all, unsigned at) STEEL_AIE_FLAT { return lane_at(all, at); };
    return __builtin_bit_cast(T, issue<Instruction::to_word, sizeof(T)>(lane, lanes, index));
  }

  alignas(alignment_of(bits_of<T>* N / 8)) LanesOf<T, N> lanes;
};

}  // namespace types
using types::Raw;

template <unsigned N, Whole T>
STEEL_AIE_INLINE Raw<T, N> repeat(T value) {
  const auto everywhere = [](Lane<T> bits) STEEL_AIE_FLAT { return splat<N>(bits); };
  return Raw<T, N>(issue<Instruction::move, sizeof value>(everywhere, __builtin_bit_cast(Lane<T>, value)));
}

template <class T, unsigned N>
STEEL_AIE_INLINE Raw<T, N> with_lane(const Raw<T, N>& v, unsigned index, T value) {
  check_index("a vector's lane", index, N);
  const auto change = [](auto all, unsigned at, Lane<T> bits) STEEL_AIE_FLAT {
    set_lane(all, at, bits);
    return all;
  };
  return Raw<T, N>(issue<Instruction::move, sizeof value>(change, v.lanes, index, __builtin_bit_cast(Lane<T>, value)));
}

// Between vectors and accumulators.

template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> widen_floats(const Lanes<uint16, N>& x) {
  return issue<Instruction::widen_floats, 2 * N>([](const auto& v) STEEL_AIE_FLAT { return from_bfloat16(v); }, x);
}
template <unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> narrow_floats(const Lanes<float, N>& x) {
  return issue<Instruction::narrow_floats, 2 * N>([](const auto& v) STEEL_AIE_FLAT { return to_bfloat16(v); }, x);
}
template <class E, class T, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> widen_integers(const Lanes<T, N>& x, int shift) {
  check_shift(shift, 0);
  const auto up = [](const auto& v, int by) STEEL_AIE_FLAT { return widen<E>(v, by); };
  return issue<Instruction::widen_integers, N * sizeof(T)>(up, x, shift);
}
template <class T, class E, unsigned N>
STEEL_AIE_INLINE Lanes<T, N> narrow_integers(const Lanes<E, N>& x, int shift) {
  check_shift(shift, -4);
  const auto down = [](const auto& v, int by) STEEL_AIE_FLAT { return narrow<T>(v, by); };
  return issue<Instruction::narrow_integers, N * sizeof(T)>(down, x, shift);
}
template <unsigned N>
STEEL_AIE_INLINE Lanes<int32, N> floor_bfloat16(const Lanes<uint16, N>& x, int shift) {
  const auto floor = [](const auto& v, int by) STEEL_AIE_FLAT { return floor_to_int(from_bfloat16(v), by); };
  return issue<Instruction::floor, N>(floor, x, shift);
}

/// The lanes as numbers that the host can compare and multiply.
template <class T, unsigned N>
STEEL_AIE_INLINE auto values(const Raw<T, N>& x) {
  if constexpr (OneOf<T, bfloat16>) {
    return from_bfloat16(x.lanes);
  } else if constexpr (Nibble<T>) {
    using Byte = If<is_signed<T>, int8, uint8>;
    const auto spread = [](auto pair) STEEL_AIE_FLAT { return (pair | pair << 4U) & 0x0f0fU; };
    const auto bytes = view<Byte>(map<uint16>(spread, convert<uint16>(x.lanes)));
    return map<Byte>([](auto v) STEEL_AIE_FLAT { return is_signed<T> ? (v ^ 8) - 8 : v; }, bytes);
  } else {
    return x.lanes;
  }
}

/// Integers wrap. Floats flush denormal results; bfloat16 goes through float and the core's rounding mode.
template <class F, class T, unsigned N>
STEEL_AIE_INLINE Raw<T, N> arithmetic(F f, const Raw<T, N>& a, const Raw<T, N>& b) {
  if constexpr (OneOf<T, bfloat16> && register_bytes == 32 && N == 16) {
    return Raw<T, N>(to_bfloat16<true>(flush(map<float>(f, widen_in_halves(a.lanes), widen_in_halves(b.lanes)))));
  } else if constexpr (OneOf<T, bfloat16>) {
    using Wide = Raw<float, N>;
    return Raw<T, N>(narrow_floats(arithmetic(f, Wide(widen_floats(a.lanes)), Wide(widen_floats(b.lanes))).lanes));
  } else if constexpr (OneOf<Lane<T>, float>) {
    const auto apply = [](const auto& x, const auto& y) STEEL_AIE_FLAT { return flush(map<float>(F{}, x, y)); };
    return Raw<T, N>(issue<Instruction::add_floats, sizeof a>(apply, a.lanes, b.lanes));
  } else {
    using Bits = Unsigned<sizeof(Lane<T>)>;
    const auto apply = [](const auto& x, const auto& y) STEEL_AIE_FLAT { return map<Lane<T>>(F{}, x, y); };
    constexpr Instruction kind = Tag<T> ? Instruction::add_integers : Instruction::move;
    return Raw<T, N>(issue<kind, sizeof a>(apply, view<Bits>(a.lanes), view<Bits>(b.lanes)));
  }
}

/// An operation on the lanes as they are stored.
template <Instruction Kind = Instruction::move, class F, class T, unsigned N, class... More>
STEEL_AIE_INLINE Raw<T, N> lanewise(F /*f*/, const Raw<T, N>& a, const More&... more) {
  const auto apply = [](const auto&... x) STEEL_AIE_FLAT { return map<Lane<T>>(F{}, x...); };
  return Raw<T, N>(issue<Kind, sizeof a>(apply, a.lanes, more.lanes...));
}

#define STEEL_AIE_FUNCTOR(name, result)              \
  struct name {                                      \
    template <class V>                               \
    STEEL_AIE_FLAT auto operator()(V a, V b) const { \
      return result;                                 \
    }                                                \
  };
// clang-format off
STEEL_AIE_FUNCTOR(Plus, a + b)
STEEL_AIE_FUNCTOR(Minus, a - b)
STEEL_AIE_FUNCTOR(Times, a * b)
STEEL_AIE_FUNCTOR(And, a & b)
STEEL_AIE_FUNCTOR(Or, a | b)
STEEL_AIE_FUNCTOR(Xor, a ^ b)
STEEL_AIE_FUNCTOR(Less, a < b)
STEEL_AIE_FUNCTOR(AtMost, a <= b)
STEEL_AIE_FUNCTOR(Greater, a > b)
STEEL_AIE_FUNCTOR(AtLeast, a >= b)
STEEL_AIE_FUNCTOR(Equal, a == b)
STEEL_AIE_FUNCTOR(Unequal, a != b)
// clang-format on
#undef STEEL_AIE_FUNCTOR

/// Each lane of `b` that beats `a`'s, and `a`'s otherwise.
template <class Beats, class T, unsigned N>
STEEL_AIE_INLINE Raw<T, N> extreme(const Raw<T, N>& a, const Raw<T, N>& b) {
  const auto choose = [](auto x, auto y) STEEL_AIE_FLAT {
    if constexpr (OneOf<T, bfloat16>) {
      // Sign and magnitude order like integers once a negative's magnitude is inverted.
      using Ints = decltype(x == y);
      return Beats{}(Ints(y) ^ ((Ints(y) >> 15) & 0x7fff), Ints(x) ^ ((Ints(x) >> 15) & 0x7fff)) ? y : x;
    } else if constexpr (OneOf<Beats, Less>) {  // spelled out, so that GCC sees a minimum or a maximum
      return y < x ? y : x;
    } else {
      return y > x ? y : x;
    }
  };
  return lanewise<OneOf<T, float> ? Instruction::order_floats : Instruction::move>(choose, a, b);
}

/// Wraps lanes that a fixed shuffle has moved.
template <class T, class E, unsigned N>
STEEL_AIE_INLINE Raw<T, N * sizeof(E) * 8 / bits_of<T>> moved(const Lanes<E, N>& x) {
  return Raw<T, N * sizeof(E) * 8 / bits_of<T>>(view<Lane<T>>(charged<Instruction::move, sizeof x>(x)));
}

/// `window`, as the core's shift.
template <class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> shifted(const Lanes<E, N>& a, const Lanes<E, N>& b, unsigned first) {
  const auto shift = [](const auto& x, const auto& y, unsigned by) STEEL_AIE_FLAT { return window(x, y, by); };
  return issue<Instruction::move, sizeof a>(shift, a, b, first);
}

/// `join`. Halves of one register may take a move to bring together.
template <class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, 2 * N> joined(const Lanes<E, N>& a, const Lanes<E, N>& b) {
  if constexpr (sizeof a >= 64) return join(a, b);
  return issue<Instruction::join, 2 * sizeof a>([](const auto& x, const auto& y) STEEL_AIE_FLAT { return join(x, y); },
                                                a, b);
}
/// The same for `with_part`.
template <class E, unsigned N, unsigned In>
STEEL_AIE_INLINE Lanes<E, N> inserted(const Lanes<E, N>& whole, unsigned index, const Lanes<E, In>& part) {
  if constexpr (sizeof part >= 64) return with_part(whole, index, part);
  const auto put = [](const auto& x, const auto& y, unsigned at) STEEL_AIE_FLAT { return with_part(x, at, y); };
  return issue<Instruction::join, sizeof whole>(put, whole, part, index);
}

template <class E, unsigned N, class... More>
STEEL_AIE_INLINE auto join_all(const Lanes<E, N>& first, const More&... more) {
  if constexpr (sizeof...(More) == 0) {
    return first;
  } else if constexpr (sizeof...(More) == 1) {
    return joined(first, more...);
  } else {
    const Lanes<E, N> parts[] = {first, more...};
    return [&]<unsigned... I>(Indices<I...> /*each*/) STEEL_AIE_FLAT {
      return joined(join_all(parts[I]...), join_all(parts[sizeof...(I) + I]...));
    }(UpTo<(1 + sizeof...(More)) / 2>{});
  }
}

}  // namespace steel_aie

/// Calls `X(lanes, type)` for each built-in vector type of 512 bits, and then for those of the other sizes.
#define STEEL_AIE_EACH_512(X) \
  X(64, int8) X(64, uint8) X(32, int16) X(32, uint16) X(16, int32) X(16, uint32) X(32, bfloat16) X(16, float)
// clang-format off
#define STEEL_AIE_EACH_VECTOR(X)                                                                                  \
  STEEL_AIE_EACH_512(X)                                                                                           \
  X(16, int8) X(16, uint8) X(8, int16) X(8, uint16) X(4, int32) X(4, uint32) X(8, bfloat16) X(4, float)           \
  X(32, int8) X(32, uint8) X(16, int16) X(16, uint16) X(8, int32) X(8, uint32) X(16, bfloat16) X(8, float)        \
  X(128, int8) X(128, uint8) X(64, int16) X(64, uint16) X(32, int32) X(32, uint32) X(64, bfloat16) X(32, float)   \
  X(32, int4) X(64, int4) X(128, int4) X(256, int4) X(32, uint4) X(64, uint4) X(128, uint4) X(256, uint4)         \
  X(8, acc32) X(16, acc32) X(32, acc32) X(4, acc64) X(8, acc64) X(16, acc64)                                      \
  X(8, accfloat) X(16, accfloat) X(32, accfloat) STEEL_AIE_EACH_2048(X)
// clang-format on
#if __AIE_ARCH__ == 21
#define STEEL_AIE_EACH_2048(X) X(64, acc32) X(32, acc64) X(64, accfloat)
#else
#define STEEL_AIE_EACH_2048(X)
#endif

#define STEEL_AIE_NAME(n, type) using v##n##type = steel_aie::Raw<type, n>;
STEEL_AIE_EACH_VECTOR(STEEL_AIE_NAME)
STEEL_AIE_NAME(4, int16)
STEEL_AIE_NAME(4, bfloat16)
#undef STEEL_AIE_NAME
