// The symmetric sliding products of Versal's first generation, which ADF graphs use and the NPUs lack.
#pragma once

#include "multiply.hpp"

namespace aie {

/// Each of `Points / 2` coefficients multiplies a datum of the left run, which goes forward, and one of the right run,
/// which goes backward.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY, class Coeff, class Data,
          class Tag = accauto>
struct sliding_mul_sym_ops {
  static_assert(Points % 2 == 0, "a symmetric product has an even number of points");
  /// One instruction takes this many integer coefficients, and AMD's headers round `Points / 2` up to a multiple.
  static constexpr unsigned columns = [] {
    const unsigned fewest = detail::Complex<Coeff> || detail::Complex<Data> ? 4 : 8;
    const unsigned products = 8192 / (detail::bits_of<Coeff> * detail::bits_of<Data>),
                   lanes = Lanes > fewest ? 2 * fewest : fewest;
    return vector<Data>::is_floating_point() || products < lanes ? 1 : products / lanes;
  }();
  template <int Step>
  using Run = sliding_mul_ops<Lanes, (Points / 2 + columns - 1) / columns * columns, CoeffStep, Step, DataStepY, Coeff,
                              Data, Tag>;
  using accum_type = typename Run<DataStepX>::accum_type;

  template <Vector C, Vector D>
  static accum_type mac_sym(const accum_type& acc, const C& coefficients, unsigned first, const D& left,
                            unsigned left_first, const D& right, unsigned right_first) {
    const accum_type half = Run<DataStepX>::mac(acc, coefficients, first, left, left_first);
    return Run<-DataStepX>::mac(half, coefficients, first, right, right_first);
  }
  template <Vector C, Vector D>
  static accum_type mac_sym(const accum_type& acc, const C& coefficients, unsigned first, const D& data,
                            unsigned left_first, unsigned right_first) {
    return mac_sym(acc, coefficients, first, data, left_first, data, right_first);
  }
  template <Vector C, Vector D>
  static accum_type mac_sym(const accum_type& acc, const C& coefficients, unsigned first, const D& data,
                            unsigned left_first) {
    static_assert(Points / 2 % columns == 0, "a symmetric product of so few points needs both of its starts");
    return mac_sym(acc, coefficients, first, data, left_first, left_first + (Points - 1) * DataStepX);
  }
  static accum_type mul_sym(const auto&... operands) { return mac_sym(accum_type(), operands...); }
};

template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_sym_x_ops = sliding_mul_sym_ops<Lanes, Points, CoeffStep, Step, 1, Coeff, Data, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_sym_y_ops = sliding_mul_sym_ops<Lanes, Points, CoeffStep, 1, Step, Coeff, Data, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data, class Tag = accauto>
using sliding_mul_sym_xy_ops = sliding_mul_sym_ops<Lanes, Points, CoeffStep, Step, Step, Coeff, Data, Tag>;

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX,
          class Tag = accauto, class Coeff, unsigned C, class Data, unsigned D>
auto sliding_mul_sym(const vector<Coeff, C>& coefficients, unsigned first, const vector<Data, D>& data,
                     const auto&... rest) {
  using Ops = sliding_mul_sym_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, Coeff, Data, Tag>;
  return Ops::mul_sym(coefficients, first, data, rest...);
}
template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX, class Tag,
          class Coeff, unsigned C, class Data, unsigned D>
auto sliding_mac_sym(const accum<Tag, Lanes>& acc, const vector<Coeff, C>& coefficients, unsigned first,
                     const vector<Data, D>& data, const auto&... rest) {
  using Ops = sliding_mul_sym_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, Coeff, Data, Tag>;
  return Ops::mac_sym(acc, coefficients, first, data, rest...);
}

}  // namespace aie
