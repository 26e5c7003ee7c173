// Complex vectors and accumulators. Each holds its real and imaginary parts in turn, and is worked on as those.
#pragma once

#include "arithmetic.hpp"

namespace aie {

namespace detail {

template <class T>
using Part = decltype(T::real);
template <class A>
using PartTag = If<OneOf<A, caccfloat>, accfloat, acc64>;

/// AMD's headers emulate complex floats on npu1 alone. `T` only defers the question.
template <class T>
concept HasComplexFloats = !aie2p || versal;

template <class T>
concept WideInteger = OneOf<T, int16, int32, cint16, cint32>;
template <class A, class B>
concept ComplexFactors = (Complex<A> || Complex<B>) &&
                         ((WideInteger<A> && WideInteger<B>) || (OneOf<A, float, cfloat> && OneOf<B, float, cfloat>));

template <Complex T, unsigned N>
STEEL_AIE_INLINE vector<Part<T>, 2 * N> parts_of(const vector<T, N>& v) {
  return v.template cast_to<Part<T>>();
}

/// Lane `index` of a vector, or a scalar, as a complex number with parts of type `E`.
template <class E>
struct Factor {
  template <class X>
  Factor(const X& x, [[maybe_unused]] unsigned index) {
    if constexpr (Vector<X>) {
      *this = Factor(x.get(index), 0);
    } else if constexpr (const Scalar<X> value = x; Complex<Scalar<X>>) {
      real = static_cast<E>(value.real);
      imag = static_cast<E>(value.imag);
    } else {
      real = static_cast<E>(value);
    }
  }

  E real{}, imag{};
};

template <class A, unsigned N, class Left, class Right>
accum<A, 2 * N> complex_products(const Left& left, const Right& right) {
  using E = If<OneOf<A, accfloat>, float, uint64_t>;
  E parts[2 * N];
  for (unsigned i = 0; i < N; ++i) {
    const Factor<E> a(left, i), b(right, i);
    parts[2 * i] = a.real * b.real - a.imag * b.imag;
    parts[2 * i + 1] = a.real * b.imag + a.imag * b.real;
  }
  return accum<A, 2 * N>(load<Lane<A>, 2 * N>(parts));
}

}  // namespace detail

template <detail::ComplexTag A, unsigned N>
class accum<A, N> {
 public:
  using value_type = A;
  using Parts = accum<detail::PartTag<A>, 2 * N>;

  static constexpr unsigned size() { return N; }
  static constexpr bool is_floating_point() { return Parts::is_floating_point(); }
  static constexpr bool is_complex() { return true; }

  accum() = default;
  explicit accum(const typename Parts::storage_t& both) : parts(both) {}
  template <detail::ComplexTag B>
  accum(const accum<B, N>& other) : parts(other.parts) {}
  template <detail::Complex T>
  explicit accum(const vector<T, N>& v, int shift = 0) : parts(detail::parts_of(v), shift) {}

  template <detail::Complex T>
  void from_vector(const vector<T, N>& v, int shift = 0) {
    *this = accum(v, shift);
  }
  template <detail::Complex T>
  [[nodiscard]] vector<T, N> to_vector(int shift = 0) const {
    return parts.template to_vector<detail::Part<T>>(shift).template cast_to<T>();
  }
  operator vector<cfloat, N>() const
    requires detail::OneOf<A, caccfloat>
  {
    return to_vector<cfloat>();
  }

  Parts parts;
};

template <detail::ComplexTag A, unsigned N>
accum<A, N> zeros() {
  return {};
}
template <detail::Complex T, unsigned N = native_vector_length_v<T>>
vector<T, N> broadcast(T value) {
  return detail::repeat<N>(value);
}

#define STEEL_AIE_COMPLEX(name)                                                       \
  template <detail::Complex T, unsigned N>                                            \
  vector<T, N> name(const vector<T, N>& a, const vector<T, N>& b) {                   \
    return aie::name(detail::parts_of(a), detail::parts_of(b)).template cast_to<T>(); \
  }                                                                                   \
  template <detail::ComplexTag A, unsigned N>                                         \
  accum<A, N> name(const accum<A, N>& a, const accum<A, N>& b) {                      \
    return accum<A, N>(aie::name(a.parts, b.parts));                                  \
  }
STEEL_AIE_COMPLEX(add)
STEEL_AIE_COMPLEX(sub)
#undef STEEL_AIE_COMPLEX

template <detail::Complex T, unsigned N>
vector<T, N> neg(const vector<T, N>& v) {
  return aie::neg(detail::parts_of(v)).template cast_to<T>();
}
template <detail::ComplexTag A, unsigned N>
accum<A, N> neg(const accum<A, N>& acc) {
  return accum<A, N>(aie::neg(acc.parts));
}

template <detail::Complex T, unsigned N>
vector<T, N> conj(const vector<T, N>& v) {
  const vector<T, N> negated = aie::neg(v);
  vector<T, N> result;
  for (unsigned i = 0; i < N; ++i) result.set({v.get(i).real, negated.get(i).imag}, i);
  return result;
}

}  // namespace aie
