#pragma once

#include <steel/ops/bands.hpp>
#include <steel/ops/operator.hpp>
#include <steel/ops/rows_design.hpp>
#include <steel/ops/scratch.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

/// Operators on each row of a matrix. A vector is one row. The output may be the input.
namespace libsteel::api::ops {
namespace detail {

/// Where `RowsDesign` wants the rows of a matrix.
struct RowGroups {
  std::int64_t columns;
  std::int64_t pitch = round_up(columns, columns > row_tile ? row_tile : 32);
  std::int64_t elements = pitch > row_tile ? pitch : row_tile;  ///< of a group
  std::int64_t rows = elements / pitch;                         ///< of a group

  [[nodiscard]] std::int64_t block_rows() const { return rows * Target::core_rows; }
  [[nodiscard]] std::int64_t padded_size(std::int64_t count) const {
    return round_up(count, block_rows()) / rows * elements;
  }

  /// Calls `visit(own, grouped)` on views of the same rows: those of the full groups, and then the others.
  void pair(const Matrix& matrix, const host::Argument& padded, const auto& visit) const {
    const std::int64_t full = matrix.rows() / rows, down = matrix.row_stride();
    const auto part = [&](std::int64_t first, const host::Shape& shape) {
      if (shape.count() == 0) return;
      visit(view(matrix.argument, first * rows * down, shape, {rows * down, down, matrix.column_stride()}),
            view(padded, first * elements, shape, {elements, pitch, 1}));
    };
    part(0, {full, rows, columns});
    part(full, {1, matrix.rows() % rows, columns});
  }
};

inline Matrix as_rows(std::string_view name, std::string_view what, const host::Argument& given) {
  const Matrix matrix = input<bfloat16>(name, what, given);
  return given.shape.rank == 1 ? matrix.transposed() : matrix;
}

/// Calls `run(call, x, y)` on whole blocks where they lie, if they lie as the design wants, and on a padded copy of the
/// rest. `run` passes the design's arguments to `call`. Only the copy needs `lease()`, which locks the scratch memory.
void in_groups(const LoadedDesign& sequence, const auto& lease, const Matrix& x, const Matrix& y, const auto& run) {
  const RowGroups groups{x.columns()};
  const bool gapless = groups.rows * x.columns() == groups.elements;
  const std::int64_t whole = gapless ? x.rows() - x.rows() % groups.block_rows() : 0, rest = x.rows() - whole;
  if (rest == 0) return run(sequence, x.argument, y.argument);

  Scratch::Lease memory = lease();
  const host::Argument padded_x = memory.next<bfloat16>(groups.padded_size(rest));
  const host::Argument padded_y = memory.next<bfloat16>(groups.padded_size(rest));
  const Device& device = memory.device();
  // First, since the output may overlap it.
  groups.pair(rows_of(x, {whole, rest}), padded_x, [&](const auto& own, const auto& copy) { device.copy(own, copy); });
  CallBatch parts;
  // The batch gets its own copy of each argument, as it runs when they are gone.
  const auto add = [&](auto... arguments) { parts.add(sequence, std::move(arguments)...); };
  if (whole > 0) run(add, rows_of(x, {0, whole}).argument, rows_of(y, {0, whole}).argument);
  run(add, padded_x, padded_y);
  parts();
  groups.pair(rows_of(y, {whole, rest}), padded_y,
              [&](const auto& own, const auto& result) { deliver(device, result, own); });
}

template <class Self, int Count>
class RowOperator : public Operator<Self> {  // NOLINT(bugprone-crtp-constructor-accessibility): as its base
 public:
  static constexpr int revision = rows_revision;
  static constexpr auto design(Program& p) { return RowsDesign<Count>::record(p, Self::name); }

  using Operator<Self>::Operator;

 protected:
  /// `run(call, x, y, columns)` passes the arguments of one run of the design to `call`.
  template <class X, class Y>
  void each_row(X& x, Y& y, const auto& run) const {
    const auto call = [&](const host::Argument& given_x, const host::Argument& given_y) {
      const Matrix from = as_rows(Self::name, "its input", given_x);
      const Matrix to = output<bfloat16>(Self::name, "its output", given_y, from.shape());
      if (from.shape().count() == 0) return;
      const RowGroups groups{from.columns()};
      Cut rows{from.rows(), groups.block_rows()};
      const bool is_cut = narrow({&rows}, room_for(2 * bytes_in(from)), [&] {
        return 2 * sizeof(bfloat16) * static_cast<double>(groups.padded_size(rows.band));
      });
      const Preserved<bfloat16> source{this->device(), from, to, is_cut};
      rows.for_each([&](Band band) {
        in_groups(
            this->loaded()[Self::name], [&] { return this->scratch(); }, rows_of(source.matrix(), band),
            rows_of(to, band),
            [&](const auto& once, const auto& a, const auto& b) { run(once, a, b, from.columns()); });
      });
    };
    with_arguments(this->device(), call, x, y);
  }
};

template <int Count>
class Norm : public RowOperator<Norm<Count>, Count> {
 public:
  static constexpr std::string_view name = Count == 1 ? "rms_norm" : "layer_norm";

  using RowOperator<Norm, Count>::RowOperator;

  /// In the device's memory, in the order in which the array reads them.
  struct Weights {
    Tensor<const bfloat16> tiles;
    std::int64_t columns;
  };

  /// From the gain, and for layer norm the bias: vectors as long as a row.
  template <host::CallArgument... Vectors>
    requires(sizeof...(Vectors) == Count)
  [[nodiscard]] Weights keep(const Vectors&... vectors) const {
    return with_arguments(
        this->device(), [&](const auto&... given) { return pack({as_rows(name, "its weights", given)...}); },
        vectors...);
  }

  template <host::CallArgument X, host::CallArgument Y>
  void operator()(X&& x, const Weights& weights, Y&& y, float epsilon = 1e-5F) const {
    this->each_row(x, y, [&](const auto& run, const auto& from, const auto& to, std::int64_t columns) {
      if (columns != weights.columns)
        base::throw_error(name, " has weights for rows of ", weights.columns, ", not of ", columns);
      run(from, weights.tiles, to, columns, epsilon);
    });
  }

 private:
  [[nodiscard]] Weights pack(const Matrix (&vectors)[Count]) const {
    const std::int64_t columns = vectors[0].shape().count();
    Tensor<bfloat16> tiles = this->device().template tensor<bfloat16>(Count * round_up(columns, row_tile));
    for (int which = 0; which < Count; ++which) {
      const Matrix row = vectors[which].columns() == 1 ? vectors[which].transposed() : vectors[which];
      if (row.shape() != host::Shape{1, columns})
        base::throw_error(name, " needs weights that are vectors of one length, not ", row.shape());
      for (std::int64_t first = 0; first < columns; first += row_tile) {
        const std::int64_t count = base::smaller<std::int64_t>(row_tile, columns - first);
        this->device().copy(view(row.argument, first * row.column_stride(), count, {row.column_stride()}),
                            host::row_major(&tiles[first * Count + which * row_tile], count));
      }
    }
    return {this->device().template constant<bfloat16>(tiles), columns};
  }
};

template <int Count = 0>
struct Softmax : RowOperator<Softmax<Count>, Count> {
  static constexpr std::string_view name = "softmax";

  using RowOperator<Softmax, Count>::RowOperator;

  template <host::CallArgument X, host::CallArgument Y>
  void operator()(X&& x, Y&& y) const {
    this->each_row(x, y, [](const auto& run, const auto&... arguments) { run(arguments...); });
  }
};

}  // namespace detail

/// `softmax(x, y)`.
using Softmax = detail::Softmax<>;
/// `norm(x, norm.keep(gain), y, epsilon = 1e-5)`.
using RmsNorm = detail::Norm<1>;
/// `norm(x, norm.keep(gain, bias), y, epsilon = 1e-5)`.
using LayerNorm = detail::Norm<2>;

}  // namespace libsteel::api::ops
