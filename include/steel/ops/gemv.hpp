#pragma once

#include <steel/ops/bands.hpp>
#include <steel/ops/gemv_design.hpp>
#include <steel/ops/operator.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>

namespace libsteel::api::ops {

using kernels::Q4Block;
using kernels::Q8Block;

/// `gemv(w, x, y)` sets y to w times x, for any shape. With `Q4Block` or `Q8Block` weights, x is bfloat16. A float sum
/// can be rounded to bfloat16 on its way out.
template <class Weight, class Result = kernels::SumOf<Weight>>
  requires(kernels::Factor<Weight> || kernels::Quantized<Weight>) &&
          (std::same_as<Result, kernels::SumOf<Weight>> || (std::same_as<Result, bfloat16> && !std::integral<Weight>))
class Gemv : public Operator<Gemv<Weight, Result>> {
  using Design = detail::GemvDesign<Weight, Result>;
  using Input = typename Design::Input;

 public:
  static constexpr std::string_view name = "gemv";

  /// Adds it to a design, as the sequence of that name. A lane has 4 cores, a fill and a drain; x takes one more fill.
  static constexpr auto part(Program& p, const Name& sequence, int lanes) { return Design::record(p, sequence, lanes); }
  static constexpr auto design(Program& p) { return part(p, "main", p.target().columns); }

  using Operator<Gemv>::Operator;

  /// A matrix in the device's memory, with its padding, unless that would be most of it.
  struct Weights {
    Tensor<const Weight> padded;
    std::int64_t rows, columns;
  };

  /// Flat weights need `columns`, which counts weights and not blocks.
  template <host::CallArgument W>
  [[nodiscard]] Weights keep(const W& w, std::int64_t columns = -1) const {
    return detail::with_arguments(
        this->device(),
        [&](const host::Argument& given) {
          const detail::Matrix matrix = rows_of(given, columns);
          const host::Shape shape = padded_shape(matrix);
          const bool pads =
              static_cast<double>(shape.count()) * sizeof(Weight) <= detail::room_for(detail::bytes_in(matrix));
          const auto padded = this->device().template tensor<Weight>(pads ? shape : matrix.shape());
          this->device().copy(matrix.argument, detail::matrix_of(padded).corner(matrix.shape()).argument);
          return Weights{this->device().template constant<Weight>(padded), matrix.rows(),
                         matrix.columns() * Design::weights};
        },
        w);
  }

  template <host::CallArgument W, host::CallArgument X, host::CallArgument Y>
  void operator()(W&& w, X&& x, Y&& y) const {
    detail::with_arguments(
        this->device(),
        [&](const host::Argument& given_w, const host::Argument& given_x, const host::Argument& given_y) {
          const detail::Matrix matrix = rows_of(given_w, given_w.shape.rank == 1 ? given_x.shape.count() : -1);
          in_bands(matrix, matrix.rows(), matrix.columns() * Design::weights, given_x, given_y);
        },
        w, x, y);
  }

  template <host::CallArgument X, host::CallArgument Y>
  void operator()(const Weights& w, X&& x, Y&& y) const {
    detail::with_arguments(
        this->device(),
        [&](const auto&... given) { in_bands(detail::matrix_of(w.padded), w.rows, w.columns, given...); }, x, y);
  }

 private:
  static detail::Matrix rows_of(const host::Argument& given, std::int64_t columns) {
    const detail::Matrix matrix = detail::input<Weight>(name, "w", given);
    if (columns < 0 && given.shape.rank == 1) base::throw_error(name, " needs the number of columns of flat weights");
    if (columns < 0) return matrix;
    const std::int64_t count = given.shape.count(), width = columns / Design::weights;
    if (width == 0 || columns % Design::weights != 0 || count % width != 0)
      base::throw_error(name, " cannot cut ", count * Design::weights, " weights into rows of ", columns,
                        Design::weights > 1 ? " in whole blocks of 32" : "");
    return detail::input<Weight>(name, "w", given, {count / width, width});
  }

  static host::Shape padded_shape(const detail::Matrix& w) {
    return {detail::round_up(w.rows(), Design::block),
            detail::round_up(w.columns() > 0 ? w.columns() : 1, Design::depth / Design::weights)};
  }

  /// `w` may have its padding already.
  void in_bands(const detail::Matrix& w, std::int64_t rows, std::int64_t columns, const host::Argument& given_x,
                const host::Argument& given_y) const {
    const detail::Matrix x = detail::input<Input>(name, "x", given_x, {1, columns});
    const detail::Matrix y = detail::output<Result>(name, "y", given_y, {1, rows});
    if (rows == 0) return;
    detail::Cut down{w.rows(), Design::block}, depth{w.columns(), Design::depth / Design::weights};
    if (!detail::narrow({&down, &depth}, detail::room_for(detail::bytes_in(w)),
                        [&] { return down.padded() * depth.padded() * sizeof(Weight); }))
      return multiply(w, x, y);
    const detail::Preserved<Weight> matrix{this->device(), w, y, true};
    const detail::Preserved<Input> vector{this->device(), x, y, true};
    down.for_each([&](detail::Band band) {
      detail::sum_over<Result>(this->device(), depth, part_of(y, {0, 1}, band), [&](detail::Band in, const auto& sums) {
        multiply(part_of(matrix.matrix(), band, in),
                 part_of(vector.matrix(), {0, 1}, {in.first * Design::weights, in.count * Design::weights}), sums);
      });
    });
  }

  void multiply(const detail::Matrix& given, const detail::Matrix& x, const detail::Matrix& y) const {
    auto memory = this->scratch();
    const detail::Matrix w{detail::Padded<Weight>::input(memory, given, padded_shape(given)).argument()};
    constexpr std::int64_t parts = Design::stored;
    host::Argument stored = detail::view(w.argument, 0, {w.rows(), w.columns() * parts}, {w.row_stride() * parts, 1});
    stored.element = element_of<typename Design::Stored>;
    const auto vector = detail::Padded<Input>::input(memory, x, {1, w.columns() * Design::weights});
    const auto results = detail::Padded<Result>::output(memory, y, {1, w.rows()});
    this->loaded()(stored, vector.argument(), results.argument());
    results.deliver();
  }
};

}  // namespace libsteel::api::ops
