// Lane-by-lane products, and the sums of them: mul, mac, accumulate and the sliding forms.
#pragma once

#include "complex.hpp"
#include "shuffle.hpp"

namespace aie {

namespace detail {

template <class X>
struct ElementOfOperand : Is<Scalar<X>> {};
template <class T, unsigned N>
struct ElementOfOperand<vector<T, N>> : Is<T> {};
template <class X>
using ElementOf = typename ElementOfOperand<X>::Type;

/// Floats multiply by their own type, and integers by those of their own or a neighbouring width.
template <class A, class B>
concept RealFactors =
    Element<A> && Element<B> && !Complex<A> && !Complex<B> &&
    (Floating<A> || Floating<B> ? OneOf<A, B> : bits_of<A> <= 2 * bits_of<B> && bits_of<B> <= 2 * bits_of<A>);
template <class A, class B>
concept Multipliable = RealFactors<A, B> || ComplexFactors<A, B>;

template <class A, class B>
concept Factors = (Vector<A> || Vector<B>) && Multipliable<ElementOf<A>, ElementOf<B>> &&
                  (!Vector<A> || !Vector<B> || A::size() == B::size());

template <class A, class B>
using NarrowestTag = If<Floating<A>, accfloat, If<(bits_of<A> + bits_of<B> > 32), acc64, acc32>>;
/// Kernels for Versal's first generation count on its wider sums.
template <class A, class B>
using VersalTag =
    If<bits_of<A> + bits_of<B> == 32, acc48, If<bits_of<A> + bits_of<B> == 64, acc80, NarrowestTag<A, B>>>;
template <class A, class B>
using DefaultTag = If<ComplexFactors<A, B>, If<OneOf<cfloat, A, B>, caccfloat, cacc64>,
                      If<versal && Integer<A>, VersalTag<A, B>, NarrowestTag<A, B>>>;
template <class Asked, class A, class B>
using ProductTag = If<OneOf<Asked, accauto>, DefaultTag<A, B>, Asked>;

template <class Acc, class A, class B>
concept HoldsProduct = OneOf<Acc, accfloat> == Floating<A> && bits_of<Acc> >= bits_of<NarrowestTag<A, B>>;

/// `sums` plus or minus the products.
template <class Combine, Tag Acc, class A, class B, unsigned N>
STEEL_AIE_INLINE LanesOf<Acc, N> add_products(const LanesOf<Acc, N>& sums, const Raw<A, N>& a, const Raw<B, N>& b) {
  using E = If<OneOf<Acc, accfloat>, float, Unsigned<sizeof(Lane<Acc>)>>;
  const auto step = [](auto sum, auto x, auto y) STEEL_AIE_FLAT {
    // A product of two bfloat16 is exact, so fusing it changes nothing.
    constexpr bool fused = OneOf<A, bfloat16> || (OneOf<A, float> && fast_floats<A>);
    if constexpr (fused && OneOf<Combine, Plus, Minus>) {
      return AddProduct{}(sum, OneOf<Combine, Plus> ? x : -x, y);
    } else {
      return Combine{}(sum, x * y);
    }
  };
  const auto left = convert<Lane<Acc>>(values(a)), right = convert<Lane<Acc>>(values(b));
  const auto result = map<Lane<Acc>>(step, view<E>(sums), view<E>(left), view<E>(right));
  if constexpr (OneOf<Acc, acc80>) {
    const auto exact = map<double>(step, convert<double>(sums), convert<double>(left), convert<double>(right));
    for (unsigned i = 0; i < N; ++i)
      if (__builtin_fabs(lane_at(exact, i) - static_cast<double>(lane_at(result, i))) > 0x1p62)
        fault("a sum of products needs more than 64 bits, which is all that acc80 has here");
  }
  if constexpr (OneOf<Acc, accfloat>) {
    return flush(result);
  } else {
    return result;
  }
}

template <class Combine, Tag Acc, unsigned N, class A, class B>
STEEL_AIE_INLINE accum<Acc, N> multiply_into(const accum<Acc, N>& acc, const A& a, const B& b) {
  using X = ElementOf<A>;
  using Y = ElementOf<B>;
  static_assert(HoldsProduct<Acc, X, Y>, "this accumulator cannot hold these products");
  static_assert(VectorOf<A, B>::size() == N, "the accumulator and the factors differ in length");
  const auto factor = []<class Operand>(const Operand& x) STEEL_AIE_FLAT {
    if constexpr (Vector<Operand>) {
      return x.to_native();
    } else {
      return repeat<N, Scalar<Operand>>(x);
    }
  };
  using enum Instruction;
  constexpr unsigned bits = bits_of<X> + bits_of<Y>;
  constexpr Instruction kind = OneOf<X, float> ? multiply_floats
                               : Floating<X>   ? multiply_bfloat16
                               : bits == 64    ? multiply_words
                                               : multiply_integers;
  const auto add = [](const auto& sums, const auto& x, const auto& y)
                       STEEL_AIE_FLAT { return add_products<Combine, Acc, X, Y, N>(sums, x, y); };
  return accum<Acc, N>(issue < kind, bits == 48 ? 2 * N : N > (add, acc.lanes, factor(a), factor(b)));
}

template <class Combine, ComplexTag Acc, unsigned N, class A, class B>
accum<Acc, N> multiply_into(const accum<Acc, N>& acc, const A& a, const B& b) {
  static_assert(OneOf<Acc, caccfloat> == OneOf<cfloat, ElementOf<A>, ElementOf<B>>,
                "this accumulator cannot hold these products");
  static_assert(VectorOf<A, B>::size() == N, "the accumulator and the factors differ in length");

  const auto multiply = [](const auto& x, const auto& y) { return complex_products<PartTag<Acc>, N>(x, y); };
  constexpr Instruction kind = OneOf<Acc, caccfloat> ? Instruction::multiply_floats : Instruction::multiply_integers;
  const auto products = issue<kind, 4 * N>(multiply, If<Vector<A>, A, Scalar<A>>(a), If<Vector<B>, B, Scalar<B>>(b));
  return accum<Acc, N>(arithmetic(Combine{}, acc.parts, products));
}

template <class Out, Complex T, unsigned N>
vector<Out, N> squared_magnitudes(const vector<T, N>& v, int shift) {
  constexpr unsigned lanes = N < 8 ? 8 : N;
  const auto parts = parts_of(v.template grow<lanes>());
  const auto real = aie::filter_even(parts), imag = aie::filter_odd(parts);
  const accum<NarrowestTag<Part<T>, Part<T>>, lanes> zero;
  const auto sums = multiply_into<Plus>(multiply_into<Plus>(zero, real, real), imag, imag);
  return sums.template to_vector<Out>(shift).template extract<N>(0);
}

struct Second {
  template <class V>
  STEEL_AIE_FLAT V operator()(V /*sum*/, V product) const {
    return product;
  }
};

}  // namespace detail

template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
STEEL_AIE_INLINE auto mul(const A& a, const B& b) {
  using namespace detail;
  return multiply_into<Second>(accum<ProductTag<Tag, ElementOf<A>, ElementOf<B>>, VectorOf<A, B>::size()>(), a, b);
}
template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
STEEL_AIE_INLINE auto negmul(const A& a, const B& b) {
  return aie::neg(aie::mul<Tag>(a, b));
}
template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
STEEL_AIE_INLINE Acc mac(const Acc& acc, const A& a, const B& b) {
  return detail::multiply_into<detail::Plus>(acc, a, b);
}
template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
STEEL_AIE_INLINE Acc msc(const Acc& acc, const A& a, const B& b) {
  return detail::multiply_into<detail::Minus>(acc, a, b);
}

template <class Tag = accauto, Vector V>
STEEL_AIE_INLINE auto mul_square(const V& v) {
  return aie::mul<Tag>(v, v);
}
template <Accum Acc, Vector V>
STEEL_AIE_INLINE Acc mac_square(const Acc& acc, const V& v) {
  return aie::mac(acc, v, v);
}
template <Accum Acc, Vector V>
STEEL_AIE_INLINE Acc msc_square(const Acc& acc, const V& v) {
  return aie::msc(acc, v, v);
}

/// The squared magnitudes, shifted right.
template <detail::OneOf<int16, int32> Out = int32, detail::OneOf<cint16, cint32> T, unsigned N>
vector<Out, N> abs_square(const vector<T, N>& v, int shift = 0) {
  return detail::squared_magnitudes<Out>(v, shift);
}
template <detail::OneOf<float> Out = float, unsigned N>
  requires detail::HasComplexFloats<Out>
vector<Out, N> abs_square(const vector<cfloat, N>& v) {
  return detail::squared_magnitudes<Out>(v, 0);
}
template <class E>
  requires detail::Complex<detail::Scalar<E>>
auto abs_square(E number) {
  const detail::Scalar<E> z = number;
  return static_cast<decltype(z.real)>(z.real * z.real + z.imag * z.imag);
}

/// Integers of 8 and 16 bits go through 32-bit accumulators by halves, and so saturate by the core's mode, up to 512
/// bits at a time. Anything else is multiplied as scalars, in order.
template <class Tag = accauto, detail::Number T, unsigned N>
  requires(detail::Tag<Tag> || detail::OneOf<Tag, accauto>)
STEEL_AIE_INLINE T reduce_mul(const vector<T, N>& v) {
  using namespace detail;
  using Product = If<Integer<T>, uint32, T>;
  if constexpr (Floating<T> || sizeof(T) == 4 || !OneOf<NativeTag<Tag>, accauto, acc32>) {
    auto product = static_cast<Product>(v[0]);
    for (unsigned i = 1; i < N; ++i) product *= static_cast<Product>(v[i]);
    return static_cast<T>(product);
  } else if constexpr (sizeof v > 64) {
    return static_cast<T>(static_cast<Product>(aie::reduce_mul(v.template extract<N / 2>(0))) *
                          static_cast<Product>(aie::reduce_mul(v.template extract<N / 2>(1))));
  } else {
    vector<T, N> products = v;
    for (unsigned half = N / 2; half > 0; half /= 2)
      products = aie::mul<acc32>(products, aie::shuffle_down(products, half)).template to_vector<T>();
    return products.get(0);
  }
}

/// Adds each data vector times the next coefficient.
template <unsigned Lanes, class A, Vector Coefficients, Vector Data, detail::OneOf<Data>... More>
STEEL_AIE_INLINE accum<A, Lanes> accumulate(const accum<A, Lanes>& acc, const Coefficients& coefficients,
                                            unsigned first, const Data& data, const More&... more) {
  accum<A, Lanes> sum = aie::mac(acc, coefficients.get(first), data.template extract<Lanes>(0));
  ((sum = aie::mac(sum, coefficients.get(++first), more.template extract<Lanes>(0))), ...);
  return sum;
}
template <unsigned Lanes, class Tag = accauto, Vector Coefficients, Vector Data, detail::OneOf<Data>... More>
STEEL_AIE_INLINE auto accumulate(const Coefficients& coefficients, unsigned first, const Data& data,
                                 const More&... more) {
  using A = detail::ProductTag<Tag, typename Coefficients::value_type, typename Data::value_type>;
  return aie::accumulate<Lanes>(accum<A, Lanes>(), coefficients, first, data, more...);
}

/// Lane i is the sum over p of coefficient p * CoeffStep times datum i * DataStepY + p * DataStepX. Indices wrap.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY, class Coeff, class Data,
          class Tag = detail::DefaultTag<Coeff, Data>>
  requires detail::Multipliable<Coeff, Data>
struct sliding_mul_ops {
  static_assert(DataStepY == 1 || DataStepY == 2, "the device slides by one or two elements from lane to lane");
  using accum_type = accum<detail::ProductTag<Tag, Coeff, Data>, Lanes>;
  static constexpr unsigned lanes = Lanes;
  static constexpr unsigned points = Points;

 private:
  static constexpr bool wide = detail::OneOf<typename accum_type::value_type, acc64>;
  static constexpr bool halves = detail::bits_of<Coeff> == 16 && detail::bits_of<Data> == 16;
  static constexpr bool by_rows = !detail::aie2p && wide && halves && DataStepX == 16 && DataStepY == 1;
  static_assert(detail::versal || ((CoeffStep == 1 || CoeffStep == 2) && (DataStepX == DataStepY || by_rows)),
                "the NPUs step by one or two coefficients, and by as many data within a lane as between lanes");
  static_assert(detail::versal || !wide || DataStepX != 1 || (detail::aie2p && !halves) || Points % 4 == 0,
                "with these types, the points of a sliding product into 64 bits come in fours");

 public:
  template <unsigned C, unsigned D>
  STEEL_AIE_FLAT static accum_type mac(const accum_type& start, const vector<Coeff, C>& coefficients,
                                       unsigned first_coefficient, const vector<Data, D>& data, unsigned first_datum) {
    static_assert(detail::versal || sizeof coefficients <= 64,
                  "a sliding product takes at most 512 bits of coefficients");
    static_assert(sizeof data <= 128, "a sliding product takes at most 1024 bits of data");
    const auto slide = [](accum_type acc, const vector<Coeff, C>& weights, unsigned first_weight,
                          const vector<Data, D>& samples, unsigned first_sample) STEEL_AIE_FLAT {
      constexpr unsigned span = Lanes * DataStepY;
      constexpr unsigned copies = 1 + (span + D - 1) / D;
      Data ring[copies * D];
      for (unsigned i = 0; i < copies; ++i) detail::store(ring + i * D, samples.lanes);
      for (unsigned p = 0; p < Points; ++p) {
        const auto run = detail::load<detail::Lane<Data>, span>(ring + (first_sample + p * DataStepX) % D);
        const vector<Data, Lanes> factors(detail::permute<Lanes, detail::Transposed<Lanes, DataStepY>>(run));
        acc = aie::mac(acc, weights.get((first_weight + p * CoeffStep) % C), factors);
      }
      return acc;
    };
    if constexpr (detail::Integer<Coeff> && detail::Integer<Data>) {
      // A core has convolution instructions for integers, on the multipliers of its matrix products.
      constexpr unsigned size = Lanes * Points * detail::bits_of<Coeff> * detail::bits_of<Data> / 64;
      using enum detail::Instruction;
      return detail::issue<(detail::aie2p && sizeof data < 128 ? convolve_short : matrix_integers), size>(
          slide, start, coefficients, first_coefficient, data, first_datum);
    } else {
      return slide(start, coefficients, first_coefficient, data, first_datum);
    }
  }
  template <unsigned C, unsigned D>
  STEEL_AIE_FLAT static accum_type mul(const vector<Coeff, C>& coefficients, unsigned first_coefficient,
                                       const vector<Data, D>& data, unsigned first_datum) {
    return mac({}, coefficients, first_coefficient, data, first_datum);
  }
};

template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_x_ops = sliding_mul_ops<Lanes, Points, CoeffStep, Step, 1, Coeff, Data, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_y_ops = sliding_mul_ops<Lanes, Points, CoeffStep, 1, Step, Coeff, Data, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_xy_ops = sliding_mul_ops<Lanes, Points, CoeffStep, Step, Step, Coeff, Data, Tag>;

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX,
          class Tag = accauto, class Coeff, unsigned C, class Data, unsigned D>
STEEL_AIE_INLINE auto sliding_mul(const vector<Coeff, C>& coefficients, unsigned first_coefficient,
                                  const vector<Data, D>& data, unsigned first_datum) {
  using Ops = sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, Coeff, Data, Tag>;
  return Ops::mul(coefficients, first_coefficient, data, first_datum);
}
template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX, class Tag,
          class Coeff, unsigned C, class Data, unsigned D>
STEEL_AIE_INLINE auto sliding_mac(const accum<Tag, Lanes>& acc, const vector<Coeff, C>& coefficients,
                                  unsigned first_coefficient, const vector<Data, D>& data, unsigned first_datum) {
  using Ops = sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, Coeff, Data, Tag>;
  return Ops::mac(acc, coefficients, first_coefficient, data, first_datum);
}

}  // namespace aie
