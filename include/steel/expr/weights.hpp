#pragma once

#include <steel/eigen.hpp>
#include <steel/expr/value.hpp>
#include <steel/host/handle.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

/// What an array function captures: its constants, and its state.
namespace libsteel::api::expr {

using RealMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A constant matrix, which a device reads in place. For `linear` it has a row for each output. Copies share it.
class Weights {
 public:
  /// Keeps `int8` values as they are, and any others as `bfloat16`.
  template <host::EigenDense Matrix>
  explicit Weights(const Matrix& values)
      : Weights(values, std::same_as<typename Matrix::Scalar, std::int8_t> ? Format::int8 : Format::bf16) {}

  /// Rounds the values to the format.
  template <host::EigenDense Matrix>
  Weights(const Matrix& values, Format format)
      : state_(
            rounded(RealMatrix(values.template cast<float>().matrix()).data(), values.rows(), values.cols(), format)) {}

  /// Copies rows of numbers, or of ggml's blocks, and rounds nothing.
  Weights(Format format, std::int64_t rows, std::int64_t columns, std::span<const std::byte> bytes);

  [[nodiscard]] std::int64_t rows() const { return outline().rows; }
  [[nodiscard]] std::int64_t columns() const { return outline().columns; }
  [[nodiscard]] Format format() const { return outline().format; }

  /// The numbers that it stands for.
  [[nodiscard]] RealMatrix values() const {
    RealMatrix all(rows(), columns());
    decode(all.data());
    return all;
  }

  /// Rows of numbers, or of ggml's blocks, as the constructor takes them. Throws `Error` unless a row is whole blocks.
  [[nodiscard]] std::vector<std::byte> bytes() const;

  /// Its index in the module that is being traced.
  [[nodiscard]] int slot_in(Module& module) const;
  int record(detail::Body& body) const {
    return body.emit({.code = ir::Opcode::weights, .type = ir::Scalar::f32, .slot = slot_in(body.module)});
  }

 private:
  static host::Handle rounded(const float* values, std::int64_t rows, std::int64_t columns, Format format);
  [[nodiscard]] detail::Outline outline() const;
  void decode(float* to) const;

  host::Handle state_;
};

/// Where the caller keeps the rows of a `Cache`, one after the other.
struct CacheMemory {
  /// So many `spare_rows` are always enough.
  static constexpr std::int64_t ample = 1024;

  Tensor<std::uint8_t> tensor;
  std::int64_t offset = 0;       ///< in bytes
  Format format = Format::bf16;  ///< or `f16`
  /// The rows behind the last that may be read, and are ignored. With too few, attention first copies its keys.
  std::int64_t spare_rows = 0;
};

/// Rows that last from call to call. Copies share them.
class Cache {
 public:
  /// Of `bfloat16`. Each device has its own rows, and so has `evaluate`; all start as zeros.
  Cache(std::int64_t rows, std::int64_t columns);
  /// Calls read and write the rows where they lie. Those must be whole 4-byte words.
  Cache(std::int64_t rows, std::int64_t columns, const CacheMemory& memory);

  /// Puts `rows` at row `position`, and gives all rows up to the last of them. A call that would pass the end is
  /// refused, and writes nothing.
  template <Stored T, class Position>
    requires detail::Whole<Position>
  Expr<bfloat16> write(Expr<T> rows, const Position& position) const {
    detail::Body& body = rows.body();
    return {body, body.emit({.code = ir::Opcode::write_cache,
                             .type = ir::Scalar::f32,
                             .a = detail::operand<float>(body, rows),
                             .b = detail::operand<std::int32_t>(body, position),
                             .slot = slot_in(body.module)})};
  }

  /// The first `count` rows.
  [[nodiscard]] Expr<bfloat16> read(Expr<std::int32_t> count) const {
    detail::Body& body = count.body();
    return {
        body,
        body.emit(
            {.code = ir::Opcode::read_cache, .type = ir::Scalar::f32, .a = count.id(), .slot = slot_in(body.module)})};
  }

 private:
  [[nodiscard]] int slot_in(Module& module) const;

  host::Handle state_;
};

namespace detail {

/// The states of a module's weights and caches, by slot.
struct Captures {
  std::vector<host::Handle> weights, caches;

  friend bool operator==(const Captures&, const Captures&) = default;
};

}  // namespace detail
}  // namespace libsteel::api::expr
