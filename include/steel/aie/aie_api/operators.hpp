// Operators on vectors, for `using namespace aie::operators`.
#pragma once

#include "mask.hpp"

namespace aie::operators {

#define STEEL_AIE_OPERATOR(op, name)                                                     \
  template <class A, class B>                                                            \
    requires(Vector<A> || Vector<B> || Accum<A>)                                         \
  STEEL_AIE_INLINE auto operator op(const A& a, const B& b)->decltype(aie::name(a, b)) { \
    return aie::name(a, b);                                                              \
  }
#define STEEL_AIE_ASSIGNING(op, name)                      \
  STEEL_AIE_OPERATOR(op, name)                             \
  template <class A, class B>                              \
    requires(Vector<A> || Accum<A>)                        \
  STEEL_AIE_INLINE A& operator op##=(A & a, const B & b) { \
    return a = aie::name(a, b);                            \
  }
STEEL_AIE_ASSIGNING(+, add)
STEEL_AIE_ASSIGNING(-, sub)
STEEL_AIE_OPERATOR(&, bit_and)
STEEL_AIE_OPERATOR(|, bit_or)
STEEL_AIE_OPERATOR(^, bit_xor)
STEEL_AIE_OPERATOR(<<, upshift)
STEEL_AIE_OPERATOR(>>, downshift)
STEEL_AIE_OPERATOR(<, lt)
STEEL_AIE_OPERATOR(<=, le)
STEEL_AIE_OPERATOR(>, gt)
STEEL_AIE_OPERATOR(>=, ge)
STEEL_AIE_OPERATOR(==, eq)
STEEL_AIE_OPERATOR(!=, neq)
#undef STEEL_AIE_ASSIGNING
#undef STEEL_AIE_OPERATOR

template <Vector V>
STEEL_AIE_INLINE V operator-(const V& v) {
  return aie::neg(v);
}
template <Vector V>
STEEL_AIE_INLINE V operator~(const V& v) {
  return aie::bit_not(v);
}

}  // namespace aie::operators
