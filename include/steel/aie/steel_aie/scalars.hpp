// The device's scalar types and accumulator tags, and how each is held in a lane.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "bfloat16.hpp"

using int8 = int8_t;
using uint8 = uint8_t;
using int16 = int16_t;
using uint16 = uint16_t;
using int32 = int32_t;
using uint32 = uint32_t;

/// Two to a byte, the earlier in the low half. A pointer to one steps by bytes.
struct int4 {
  uint8_t pair;
};
struct uint4 {
  uint8_t pair;
};

struct acc16 {};
struct acc24 {};
struct acc32 {};
struct acc40 {};
struct acc48 {};
struct acc56 {};
struct acc64 {};
struct acc80 {};
struct accfloat {};
struct accauto {};
struct cacc48 {};
struct cacc64 {};
struct caccfloat {};

struct cint16 {
  int16 real, imag;
};
struct cint32 {
  int32 real, imag;
};
struct cfloat {
  float real, imag;
};
using cint16_t = cint16;
using cint32_t = cint32;

namespace steel_aie {

template <class T, class... Choices>
concept OneOf = (__is_same(T, Choices) || ...);

template <class T>
concept Integer = OneOf<T, int8, uint8, int16, uint16, int32, uint32>;
template <class T>
concept Nibble = OneOf<T, int4, uint4>;
template <class T>
concept Floating = OneOf<T, bfloat16, float>;
template <class T>
concept Number = Integer<T> || Floating<T>;
template <class T>
concept Complex = OneOf<T, cint16, cint32, cfloat>;
/// What has a lane to itself.
template <class T>
concept Whole = Number<T> || Complex<T>;
template <class T>
concept Element = Whole<T> || Nibble<T>;
template <class T>
concept Tag = OneOf<T, acc16, acc24, acc32, acc40, acc48, acc56, acc64, acc80, accfloat>;
template <class T>
concept ComplexTag = OneOf<T, cacc48, cacc64, caccfloat>;
template <class T>
concept AnyTag = Tag<T> || ComplexTag<T>;

template <class T>
struct Is {
  using Type = T;
};
/// Keeps a parameter out of deduction.
template <class T>
using Same = typename Is<T>::Type;

template <bool Condition, class Then, class Else>
struct Choose : Is<Then> {};
template <class Then, class Else>
struct Choose<false, Then, Else> : Is<Else> {};
template <bool Condition, class Then, class Else>
using If = typename Choose<Condition, Then, Else>::Type;

template <size_t Bytes>
using Unsigned = If<Bytes == 1, uint8, If<Bytes == 2, uint16, If<Bytes == 4, uint32, uint64_t>>>;
template <size_t Bytes>
using Signed = If<Bytes == 1, int8, If<Bytes == 2, int16, If<Bytes == 4, int32, int64_t>>>;

/// The hardware has three kinds of accumulator lane; every tag names one of them.
template <class T>
using NativeTag = If<OneOf<T, acc16, acc24>, acc32, If<OneOf<T, acc40, acc48, acc56, acc80>, acc64, T>>;

/// The built-in type whose bits hold an element, or two 4-bit ones.
template <class T>
using Lane =
    If<OneOf<T, bfloat16> || Complex<T>, Unsigned<sizeof(T)>,
       If<Nibble<T>, uint8, If<OneOf<T, accfloat>, float, If<Tag<T>, Signed<OneOf<NativeTag<T>, acc32> ? 4 : 8>, T>>>>;

template <class T>
inline constexpr unsigned bits_of = Nibble<T> ? 4 : 8 * sizeof(Lane<T>);
template <class T>
inline constexpr bool is_signed = !OneOf<T, uint4, uint8, uint16, uint32, uint64_t>;
template <class T>
inline constexpr int64_t highest = static_cast<int64_t>(~uint64_t{0} >> (64 - bits_of<T> + (is_signed<T> ? 1 : 0)));
template <class T>
inline constexpr int64_t lowest = is_signed<T> ? -highest<T> - 1 : 0;

constexpr bool power_of_two(unsigned n) { return n != 0 && (n & (n - 1)) == 0; }

}  // namespace steel_aie
