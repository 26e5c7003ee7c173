#pragma once

#include "expr/compiler/program.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The calls of <steel/kernels/primitive_products.hpp>, for factors of one type.
struct Matrices {
  Scalar type = Scalar::bf16;  ///< `bf16`, `i8`, `i16` or `i32`
  bool bfp16 = false;
  bool whole_sets = false;  ///< it pads even a few rows to 8, which spares the code of a second product

  [[nodiscard]] int size() const { return bytes_of(type); }
  /// The rows that a product computes for so many.
  [[nodiscard]] int padded(std::int64_t rows) const {
    return static_cast<int>(base::round_up(rows, bfp16 || type == Scalar::i8                        ? 16
                                                 : rows <= 4 && type == Scalar::bf16 && !whole_sets ? 4
                                                                                                    : 8));
  }
  /// Of a matrix, in whole sets of rows.
  [[nodiscard]] std::int64_t bytes(std::int64_t rows, std::int64_t columns) const {
    return base::round_up(rows, 8) * columns * size();
  }

  /// Of so many columns of one set of rows, in the blocks that a product takes.
  [[nodiscard]] std::int64_t set_bytes(std::int64_t columns) const {
    return bfp16 ? 9 * columns : 8 * columns * size();
  }

  /// Zeros all but the first `kept` columns of a row-major matrix.
  void clear_tails(Step& step, int at, std::int64_t rows, std::int64_t columns, std::int64_t kept) const {
    const std::int64_t pitch = columns * size(), start = kept * size() / line * line;
    if (kept < columns)
      step.run("fill_tails", at + start, rows, (pitch - start) / line, pitch, kept * size() - start, Wide{0});
  }

  /// Puts a row-major matrix into blocks: those of a left operand, or `as_right` one.
  void tile(Step& step, int to, int from, std::int64_t rows, std::int64_t columns, bool as_right) const {
    const std::int64_t block = 64 * std::int64_t{size()}, sets = (rows + 7) / 8, pitch = columns * size();
    step.run(base::text("tile<", ir::traits(type).cpp, ">"), to, from, sets, pitch / line, rows == 1 ? 0 : pitch,
             as_right ? block : columns / 8 * block, as_right ? sets * block : block);
  }

  static void to_bfp16(Step& step, int to, int from, std::int64_t elements, bool transposed) {
    step.run(transposed ? "to_bfp16<true>" : "to_bfp16<false>", to, from, elements / 256);
  }

  /// Each turn of the step adds to the next `rows` rows of the sums.
  void multiply(Step& step, int sums, int a, int b, int rows, int columns, int depth) const {
    const int next = rows * columns * 4;
    if (type == Scalar::i32) return step.run("add_word_product", sums, a, b, rows, columns / 16, depth, next);
    if (bfp16) return step.run("add_bfp16_product", sums, a, b, rows / 16, columns / 16, depth / 32, next);
    if (type == Scalar::i8)
      return step.run("add_product<int8_t, int32_t, 8, 2, 1, 4>", sums, a, b, rows / 16, columns / 16, depth / 32,
                      next);
    if (type == Scalar::i16)
      return step.run("add_product<int16_t, int32_t, 4, 2, 1, 1>", sums, a, b, rows / 8, columns / 16, depth / 8, next);
    if (rows == 4)
      return step.run("add_product<bfloat16, float, 4, 1, 2, 2>", sums, a, b, 1, columns / 16, depth / 16, next);
    step.run("add_product<bfloat16, float, 4, 2, 1, 1>", sums, a, b, rows / 8, columns / 16, depth / 8, next);
  }

  /// Roughly, on one core.
  [[nodiscard]] double cycles(Generation generation, double rows, double columns, double depth) const {
    const bool npu1 = generation == Generation::npu1;
    const double rate = type == Scalar::i32   ? 3
                        : bfp16               ? 430
                        : type == Scalar::i8  ? (npu1 ? 180 : 400)
                        : type == Scalar::i16 ? (npu1 ? 50 : 100)
                        : npu1                ? 90
                                              : 26;
    return rows * columns * (depth / rate + 0.18);
  }
};

}  // namespace libsteel::arrays
