#pragma once

#include <steel/ops/bands.hpp>
#include <steel/ops/gemm_design.hpp>
#include <steel/ops/operator.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>

namespace libsteel::api::ops {

/// `gemm(a, b, c)` sets c to a times b, for any shapes and layouts, on one configuration.
template <kernels::Factor T, std::same_as<kernels::SumOf<T>> Sum = kernels::SumOf<T>, Precision P = Precision::full>
  requires(P == Precision::full || std::same_as<T, bfloat16>)
class Gemm : public Operator<Gemm<T, Sum, P>> {
 public:
  static constexpr std::string_view name = "gemm";
  static constexpr int revision = detail::gemm_revision;

  static constexpr auto design(Program& p) {
    if (p.target().generation == Generation::npu1)
      return detail::GemmDesign<T, P, chosen_tiling<T, P, Generation::npu1>>::record(p);
    return detail::GemmDesign<T, P, chosen_tiling<T, P, Generation::npu2>>::record(p);
  }

  using Operator<Gemm>::Operator;

  /// `m`, `n` and `run` are those of the loaded image, which another steel may have compiled.
  [[nodiscard]] GemmTiling tiling() const { return tiling_; }

  /// A right factor in the device's memory, in the order in which the array reads it. If that would be mostly
  /// padding, it stays a matrix.
  struct Weights {
    Tensor<const T> panels;
    std::int64_t rows, columns;
  };

  template <host::CallArgument B>
  [[nodiscard]] Weights keep(const B& b) const {
    return detail::with_arguments(
        this->device(),
        [&](const host::Argument& given) {
          const detail::Matrix right = detail::input<T>(name, "b", given);
          if (panel_bytes(depth_cut(right.rows()), column_cut(right.columns())) >
              detail::room_for(detail::bytes_in(right)))
            return Weights{this->device().template constant<T>(right.argument), right.rows(), right.columns()};
          const detail::Scratch once;
          detail::Scratch::Lease memory{once, this->device()};
          return Weights{this->device().template constant<T>(pack(memory, right)), right.rows(), right.columns()};
        },
        b);
  }

  template <host::CallArgument A, host::CallArgument B, host::CallArgument C>
  void operator()(A&& a, B&& b, C&& c) const {
    detail::with_arguments(this->device(), [&](const auto&... given) { call(given...); }, a, b, c);
  }

  template <host::CallArgument A, host::CallArgument C>
  void operator()(A&& a, const Weights& b, C&& c) const {
    detail::with_arguments(
        this->device(),
        [&](const host::Argument& given_a, const host::Argument& given_c) {
          const detail::Matrix left = left_factor(given_a, {b.rows, b.columns});
          const detail::Matrix sums = detail::output<Sum>(name, "c", given_c, {left.rows(), b.columns});
          in_bands(left, host::row_major(b.panels.data(), b.panels.shape()), sums);
        },
        a, c);
  }

 private:
  static GemmTiling tiling_of(const LoadedDesign& design) {
    GemmTiling tiling = design.target().generation == Generation::npu1 ? chosen_tiling<T, P, Generation::npu1>
                                                                       : chosen_tiling<T, P, Generation::npu2>;
    tiling.m = static_cast<int>(design.metadata("m"));
    tiling.n = static_cast<int>(design.metadata("n"));
    tiling.run = static_cast<int>(design.metadata("run"));
    if (tiling.m <= 0 || tiling.n <= 0 || tiling.run <= 0) base::throw_error(name, ": the image is of another design");
    return tiling;
  }

  [[nodiscard]] std::int64_t padded_depth(std::int64_t depth) const { return depth_cut(depth).band; }
  [[nodiscard]] detail::Cut depth_cut(std::int64_t depth) const { return {depth, tiling().run}; }
  [[nodiscard]] detail::Cut column_cut(std::int64_t columns) const {
    return {columns, std::int64_t{this->loaded().target().columns} * tiling().n};
  }
  static double panel_bytes(const detail::Cut& depth, const detail::Cut& columns) {
    return depth.padded() * columns.padded() * sizeof(T);
  }

  /// A vector on the left is a row, unless b has one row.
  static detail::Matrix left_factor(const host::Argument& given, const host::Shape& b) {
    const detail::Matrix a = detail::input<T>(name, "a", given);
    if (a.columns() == b.extents[0]) return a;
    if (given.shape.rank == 1 && a.rows() == b.extents[0]) return a.transposed();
    base::throw_error(name, " cannot multiply ", given.shape, " by ", b);
  }

  void call(const host::Argument& given_a, const host::Argument& given_b, const host::Argument& given_c) const {
    const detail::Matrix b = detail::input<T>(name, "b", given_b), a = left_factor(given_a, b.shape());
    const detail::Matrix c = detail::output<Sum>(name, "c", given_c, {a.rows(), b.columns()});
    // Column-major matrices are the row-major ones of the transposed product, so that nothing has to be turned.
    if (c.row_stride() < c.column_stride()) return in_bands(b.transposed(), a.transposed().argument, c.transposed());
    in_bands(a, b.argument, c);
  }

  /// `b` is a matrix, or its panels.
  void in_bands(const detail::Matrix& a, const host::Argument& b, const detail::Matrix& c) const {
    if (c.shape().count() == 0) return;
    detail::Cut rows{c.rows(), Target::core_rows * tiling().m};
    detail::Cut depth = depth_cut(a.columns()), columns = column_cut(c.columns());
    const double own = detail::bytes_in(a) + detail::bytes_in(c) +
                       static_cast<double>(a.columns()) * static_cast<double>(c.columns()) * sizeof(T);
    const bool is_packed = b.shape.rank == 3;
    const bool is_cut = detail::narrow({&rows, &depth, &columns}, detail::room_for(own), [&] {
      return rows.padded() * (depth.padded() * sizeof(T) + columns.padded() * sizeof(Sum)) +
             (is_packed ? 0 : panel_bytes(depth, columns));
    });
    const detail::Preserved<T> left{this->device(), a, c, is_cut}, right{this->device(), {b}, c, is_cut && !is_packed};
    const auto block = [&](detail::Band down, detail::Band across) {
      detail::sum_over<Sum>(this->device(), depth, part_of(c, down, across), [&](detail::Band in, const auto& sums) {
        auto memory = this->scratch();
        multiply(memory, part_of(left.matrix(), down, in),
                 is_packed ? panels_of(b, in, across) : pack(memory, part_of(right.matrix(), in, across)), sums);
      });
    };
    rows.for_each([&](detail::Band down) { columns.for_each([&](detail::Band across) { block(down, across); }); });
  }

  [[nodiscard]] host::Argument panels_of(const host::Argument& all, detail::Band rows, detail::Band columns) const {
    const std::int64_t n = tiling().n;
    return detail::view(all, columns.first / n * all.strides[0] + rows.first * n,
                        {column_cut(columns.count).band / n, padded_depth(rows.count), n}, {});
  }

  /// Only the padding below must be zeros: what lies to the right reaches only the padding of C.
  [[nodiscard]] host::Argument pack(detail::Scratch::Lease& memory, const detail::Matrix& b) const {
    const std::int64_t n = tiling().n, depth = padded_depth(b.rows()), whole = b.columns() / n;
    const std::int64_t count = detail::round_up(base::divide_up(b.columns(), n), this->loaded().target().columns);
    const host::Argument panels = memory.next<T>({count, depth, n});
    const auto copy = [&](std::int64_t first, const host::Shape& shape) {
      if (shape.count() == 0) return;
      this->device().copy(detail::view(b.argument, first * n * b.column_stride(), shape,
                                       {n * b.column_stride(), b.row_stride(), b.column_stride()}),
                          detail::view(panels, first * depth * n, shape, {}));
    };
    copy(0, {whole, b.rows(), n});
    copy(whole, {1, b.rows(), b.columns() % n});
    for (std::int64_t panel = 0; panel < count; ++panel)
      detail::clear(panels, (panel * depth + b.rows()) * n, (depth - b.rows()) * n);
    return panels;
  }

  void multiply(detail::Scratch::Lease& memory, const detail::Matrix& a, const host::Argument& panels,
                const detail::Matrix& c) const {
    const std::int64_t rows = detail::round_up(a.rows(), Target::core_rows * tiling().m);
    const auto left = detail::Padded<T>::input(memory, a, {rows, padded_depth(a.columns())});
    const auto sums = detail::Padded<Sum>::output(memory, c, {rows, panels.shape.extents[0] * tiling().n});
    this->loaded()(left.argument(), panels, sums.argument(), a.rows(), a.columns(), c.columns());
    sums.deliver();
  }

  GemmTiling tiling_ = tiling_of(this->loaded());
};

}  // namespace libsteel::api::ops
