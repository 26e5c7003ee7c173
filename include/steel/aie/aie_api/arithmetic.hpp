// Lane-by-lane sums, extremes, bit operations and shifts, and the reductions of them.
#pragma once

#include "accum.hpp"

namespace aie {

namespace detail {

/// Two vectors of one type, or a vector and a scalar of exactly its element type, in either order.
template <class A, class B>
concept Alike = (Vector<A> && OneOf<Scalar<B>, A, typename A::value_type>) ||
                (Vector<B> && OneOf<Scalar<A>, typename B::value_type>);
template <class A, class B>
using VectorOf = If<Vector<A>, A, B>;
template <class A, class B>
concept AlikeNumbers = Alike<A, B> && Number<typename VectorOf<A, B>::value_type>;
template <class A, class B>
concept AlikeIntegers = Alike<A, B> && Integer<typename VectorOf<A, B>::value_type>;

/// An operand as a vector as long as `Model`.
template <class Model, class X>
STEEL_AIE_INLINE auto spread(const X& operand) {
  if constexpr (Vector<X>) {
    return operand;
  } else {
    return broadcast<Scalar<X>, Model::size()>(operand);
  }
}

template <class F, class T, unsigned N>
STEEL_AIE_INLINE vector<T, N> saturating(F /*f*/, const vector<T, N>& a, const vector<T, N>& b) {
  const auto apply = [](const auto& x, const auto& y) STEEL_AIE_FLAT {
    using Wide = Signed<2 * sizeof(T)>;
    return convert<T>(clamp_lanes(map<Wide>(F{}, convert<Wide>(x), convert<Wide>(y)), lowest<T>, highest<T>));
  };
  constexpr unsigned steps = 3;  // into an accumulator, the sum, and back
  return vector<T, N>(issue<Instruction::move, steps * sizeof a>(apply, a.lanes, b.lanes));
}

/// Folds halves together, as the device does. The order shows in sums of floats.
template <class T, unsigned N, class F>
STEEL_AIE_INLINE T fold(const Raw<T, N>& v, F f) {
  if constexpr (N == 2) {
    return f(v, repeat<2>(v[1]))[0];
  } else {
    return fold(f(Raw<T, N / 2>(low(v.lanes)), Raw<T, N / 2>(high(v.lanes))), f);
  }
}

template <bool InFloats, class T, unsigned N, class F>
STEEL_AIE_INLINE T reduce(const Raw<T, N>& v, F /*f*/) {
  constexpr Instruction kind = InFloats ? Instruction::reduce_floats : Instruction::reduce_integers;
  return issue<kind, N>([](const Raw<T, N>& all) STEEL_AIE_FLAT { return fold(all, F{}); }, v);
}

}  // namespace detail

#define STEEL_AIE_BINARY(name, Operands, ...)                 \
  template <class A, class B>                                 \
    requires detail::Operands<A, B>                           \
  STEEL_AIE_INLINE auto name(const A& left, const B& right) { \
    using namespace detail;                                   \
    using V = VectorOf<A, B>;                                 \
    const V a = spread<V>(left);                              \
    const V b = spread<V>(right);                             \
    return V(__VA_ARGS__);                                    \
  }
STEEL_AIE_BINARY(add, AlikeNumbers, arithmetic(Plus{}, a, b))
STEEL_AIE_BINARY(sub, AlikeNumbers, arithmetic(Minus{}, a, b))
STEEL_AIE_BINARY(max, AlikeNumbers, extreme<Greater>(a, b))
STEEL_AIE_BINARY(min, AlikeNumbers, extreme<Less>(a, b))
STEEL_AIE_BINARY(maxdiff, AlikeIntegers, arithmetic(Minus{}, extreme<Greater>(a, b), b))
STEEL_AIE_BINARY(saturating_add, AlikeIntegers, saturating(Plus{}, a, b))
STEEL_AIE_BINARY(saturating_sub, AlikeIntegers, saturating(Minus{}, a, b))
#undef STEEL_AIE_BINARY

/// A scalar may only come first.
#define STEEL_AIE_BITWISE(name, Functor)                                 \
  template <class A, Vector V>                                           \
    requires detail::AlikeIntegers<A, V>                                 \
  STEEL_AIE_INLINE V name(const A& a, const V& b) {                      \
    return detail::lanewise(detail::Functor{}, detail::spread<V>(a), b); \
  }
STEEL_AIE_BITWISE(bit_and, And)
STEEL_AIE_BITWISE(bit_or, Or)
STEEL_AIE_BITWISE(bit_xor, Xor)
#undef STEEL_AIE_BITWISE

template <detail::Integer T, unsigned N>
STEEL_AIE_INLINE vector<T, N> bit_not(const vector<T, N>& v) {
  return detail::lanewise([](auto x) STEEL_AIE_FLAT { return ~x; }, v);
}

#define STEEL_AIE_ACCUMULATE(name, Functor)                                       \
  template <class A, unsigned N>                                                  \
  STEEL_AIE_INLINE accum<A, N> name(const accum<A, N>& a, const accum<A, N>& b) { \
    return detail::arithmetic(detail::Functor{}, a, b);                           \
  }                                                                               \
  template <class A, unsigned N, class B>                                         \
    requires(Vector<B> || Elem<B>)                                                \
  STEEL_AIE_INLINE accum<A, N> name(const accum<A, N>& a, const B& b) {           \
    return name(a, accum<A, N>(detail::spread<accum<A, N>>(b)));                  \
  }
STEEL_AIE_ACCUMULATE(add, Plus)
STEEL_AIE_ACCUMULATE(sub, Minus)
#undef STEEL_AIE_ACCUMULATE

template <class V>
  requires(Vector<V> || Accum<V>)
STEEL_AIE_INLINE V neg(const V& v) {
  using namespace detail;
  using E = Lane<typename V::value_type>;
  if constexpr (V::is_floating_point()) {
    constexpr auto sign = static_cast<Unsigned<sizeof(E)>>(lowest<Signed<sizeof(E)>>);
    const auto flip = [](const auto& x)
                          STEEL_AIE_FLAT { return map<E>(Xor{}, x, splat<V::size()>(Unsigned<sizeof(E)>{sign})); };
    constexpr Instruction kind = Accum<V> ? Instruction::add_floats : Instruction::move;
    return V(issue<kind, sizeof v>(flip, view<Unsigned<sizeof(E)>>(v.lanes)));
  } else {
    return aie::sub(V(), v);
  }
}

template <detail::Number T, unsigned N>
STEEL_AIE_INLINE vector<T, N> abs(const vector<T, N>& v) {
  if constexpr (detail::Floating<T>) {
    using Bits = detail::Signed<sizeof(T)>;
    return aie::bit_and(static_cast<Bits>(detail::highest<Bits>), v.template cast_to<Bits>()).template cast_to<T>();
  } else if constexpr (detail::is_signed<T>) {
    return aie::max(v, aie::neg(v));
  } else {
    return v;
  }
}

template <Vector V, class Bound>
  requires detail::AlikeNumbers<V, Bound>
STEEL_AIE_INLINE V clamp(const V& v, const Bound& least, const Bound& most) {
  return aie::min(aie::max(v, least), most);
}

/// Shifts go through an accumulator, and so round and saturate by the core's modes.
template <detail::Integer T, unsigned N>
STEEL_AIE_INLINE vector<T, N> upshift(const vector<T, N>& v, unsigned shift) {
  return accum<detail::If<sizeof(T) == 4, acc64, acc32>, N>(v, static_cast<int>(shift)).template to_vector<T>();
}
template <detail::Integer T, unsigned N>
STEEL_AIE_INLINE vector<T, N> downshift(const vector<T, N>& v, unsigned shift) {
  return accum<detail::If<sizeof(T) == 4, acc64, acc32>, N>(v).template to_vector<T>(static_cast<int>(shift));
}
template <detail::Integer T, unsigned N>
STEEL_AIE_INLINE vector<T, N> logical_downshift(const vector<T, N>& v, unsigned shift) {
  return aie::downshift(v.template cast_to<detail::Unsigned<sizeof(T)>>(), shift).template cast_to<T>();
}

template <detail::Number T, unsigned N>
STEEL_AIE_INLINE T reduce_add(const vector<T, N>& v) {
  using namespace detail;
  if constexpr (OneOf<T, bfloat16>) {
    // The sum is of floats, and is rounded once.
    const float total = aie::reduce_add(accum<accfloat, N>(v).template to_vector<float>());
    return accum<accfloat, 16>(broadcast<float, 16>(total)).template to_vector<T>().get(0);
  } else {
    return reduce<Floating<T>>(v, [](const auto& a, const auto& b) STEEL_AIE_FLAT { return arithmetic(Plus{}, a, b); });
  }
}
/// Lane i is the sum of operand i.
template <detail::Number T, unsigned N, detail::OneOf<vector<T, N>>... More>
  requires(sizeof...(More) < 4)
STEEL_AIE_INLINE vector<T, N> reduce_add_v(const vector<T, N>& first, const More&... more) {
  return vector<T, N>(aie::reduce_add(first), aie::reduce_add(more)...);
}
template <detail::Number T, unsigned N>
STEEL_AIE_INLINE T reduce_max(const vector<T, N>& v) {
  using namespace detail;
  return reduce<OneOf<T, float>>(v, [](const auto& a, const auto& b) STEEL_AIE_FLAT { return extreme<Greater>(a, b); });
}
template <detail::Number T, unsigned N>
STEEL_AIE_INLINE T reduce_min(const vector<T, N>& v) {
  using namespace detail;
  return reduce<OneOf<T, float>>(v, [](const auto& a, const auto& b) STEEL_AIE_FLAT { return extreme<Less>(a, b); });
}

}  // namespace aie
