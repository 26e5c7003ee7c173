// The built-in comparisons of raw vectors, which give a bit for each lane, and the functions that choose by them.
#pragma once

#include "intrinsics.hpp"

namespace steel_aie {

template <unsigned N>
using LaneBits = If<N == 64, unsigned long long, unsigned>;

template <class F, class T, unsigned N>
STEEL_AIE_INLINE LaneBits<N> compare(const Raw<T, N>& a, const Raw<T, N>& b) {
  const auto gather = [](const Raw<T, N>& x, const Raw<T, N>& y) STEEL_AIE_FLAT {
    const auto holds = map<Signed<sizeof(values(x)) / N>>(F{}, values(x), values(y));
    LaneBits<N> bits = 0;
    for (unsigned i = 0; i < N; ++i) bits |= LaneBits<N>{lane_at(holds, i) != 0} << i;
    return bits;
  };
  return issue<OneOf<T, float> ? Instruction::order_floats : Instruction::to_word, sizeof a>(gather, a, b);
}

}  // namespace steel_aie

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_COMPARISON(name, Operands, Functor)                                                          \
  template <class T, unsigned N>                                                                               \
    requires steel_aie::Operands<T, N>                                                                         \
  STEEL_AIE_INLINE steel_aie::LaneBits<N> name(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b) { \
    return steel_aie::compare<steel_aie::Functor>(a, b);                                                       \
  }
STEEL_AIE_COMPARISON(lt, FullVector, Less)
STEEL_AIE_COMPARISON(gt, FullVector, Greater)
STEEL_AIE_COMPARISON(ge, FullVector, AtLeast)
STEEL_AIE_COMPARISON(le, FullOrdered, AtMost)
STEEL_AIE_COMPARISON(eq, FullOrdered, Equal)
STEEL_AIE_COMPARISON(ne, FullOrdered, Unequal)
#undef STEEL_AIE_COMPARISON
// NOLINTEND(bugprone-macro-parentheses)

/// `b` in the lanes whose bit is set, and `a` in the others.
template <class T, unsigned N>
  requires steel_aie::FullVector<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> sel(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b,
                                          steel_aie::LaneBits<N> chosen) {
  using namespace steel_aie;
  const auto choose = [](auto first, const auto& second, LaneBits<N> bits) STEEL_AIE_FLAT {
    for (unsigned i = 0; i < N; ++i)
      if ((bits >> i & 1U) != 0) set_lane(first, i, lane_at(second, i));
    return first;
  };
  return Raw<T, N>(issue<Instruction::move, sizeof a>(choose, a.lanes, b.lanes, chosen));
}

template <class T, unsigned N>
  requires steel_aie::FullOrdered<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> abs(const steel_aie::Raw<T, N>& v) {
  using namespace steel_aie;
  if constexpr (OneOf<T, bfloat16>) {
    return lanewise([](auto bits) STEEL_AIE_FLAT { return bits & 0x7fff; }, v);
  } else if constexpr (is_signed<T>) {
    return extreme<Greater>(v, arithmetic(Minus{}, Raw<T, N>{}, v));
  } else {
    return v;
  }
}
