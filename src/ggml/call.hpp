#pragma once

#include "ggml/operand.hpp"
#include "ggml/shared_buffer.hpp"

#include <steel/expr/recording.hpp>

#include <map>
#include <tuple>
#include <vector>

namespace libsteel::ggml {

namespace expr = api::expr;
using Reals = expr::Expr<float>;
using Integer = expr::Expr<std::int32_t>;

/// The elements of a tensor, in their order, as the first rows of a matrix. The rest are padding, so that a few designs
/// serve any number of tokens.
struct Value {
  Reals all;
  std::int64_t rows, columns;

  /// The rows of the matrix that holds so many.
  static std::int64_t padded(std::int64_t rows);
};

/// Thrown where a node needs a value of the same call in a form that only memory can give it. The call must end before
/// that node.
struct NeedsMemory {};

/// The device's tensors for arguments and results, which each call uses again.
class TensorPool {
 public:
  explicit TensorPool(const api::Device& device) : device_(device) {}

  /// That of an index grows as need be, and holds anything.
  template <class T>
  api::host::View<T> matrix(std::size_t index, std::int64_t rows, std::int64_t columns) {
    auto& all = std::get<std::map<std::size_t, api::Tensor<T>>>(tensors_);
    if (const auto known = all.find(index); known != all.end() && std::ssize(known->second) < rows * columns)
      all.erase(known);
    if (!all.contains(index)) all.emplace(index, device_.tensor<T>(rows * columns));
    return all.at(index).view(0, {rows, columns});
  }

 private:
  api::Device device_;
  std::tuple<std::map<std::size_t, api::Tensor<float>>, std::map<std::size_t, api::Tensor<std::int32_t>>> tensors_;
};

/// One call of an array function, which stands for some nodes of a graph. It relates their tensors to its values.
class Call {
 public:
  explicit Call(TensorPool& pool) : pool_(pool) {}

  /// In rows of so many columns; 0 means any number. If the operand lies in memory, it is padded to `rows`, unless
  /// that is 0.
  Value read(const Operand& given, std::int64_t columns = 0, std::int64_t rows = 0);
  /// As one row, which may be a constant.
  Reals read_row(const ggml_tensor* tensor, const Reals& beside);
  /// The matrix must be one that `WeightsBuffer::can_repack`.
  [[nodiscard]] expr::Weights weights_of(const ggml_tensor* matrix) const;
  /// The elements themselves, which must not depend on the call's work.
  [[nodiscard]] std::vector<float> reals_of(Operand operand) const;
  [[nodiscard]] std::vector<std::int64_t> integers_of(const Operand& operand) const;

  /// An argument with these rows, padded with zeros.
  Value matrix(std::span<const float> elements, std::int64_t width, std::int64_t rows, std::int64_t columns);
  Integer column(std::span<const std::int64_t> numbers, std::int64_t rows);
  /// An integer argument. Those of one origin and role are one, if they are equal.
  Integer integer(const ggml_tensor* origin, int role, std::int64_t number);

  /// The value of a node that is no view.
  void define(const ggml_tensor* node, const Value& value) { values_.emplace(node, value); }
  /// The node is its source, rounded. Only attention reads such a node, and that rounds its operands anyway.
  void define_as_cast(const ggml_tensor* node);
  [[nodiscard]] bool defines(const ggml_tensor* root) const { return values_.contains(root) || casts_.contains(root); }
  /// Has the call store a value in the tensor's memory.
  void give(const Value& value, const ggml_tensor* tensor);

  /// A tensor in a `SharedBuffer`, which the call reads and writes where it lies.
  struct Cached {
    expr::Cache cache;
    std::int64_t rows, columns;
    /// If the call writes one run of rows: all up to its last, and their number.
    std::optional<std::tuple<Reals, Integer, std::int64_t>> written = {};
    int writes = 0;
  };
  Cached& cached(const ggml_tensor* root, std::int64_t columns);
  /// Says that the call writes so many of its elements.
  void note_write(const ggml_tensor* root, std::int64_t first, std::int64_t count);

  /// Whether a device takes so many tensors.
  [[nodiscard]] bool fits() const;
  void run(const expr::Executor& executor) const;

 private:
  /// Sees through a cast.
  [[nodiscard]] Operand original(const Operand& operand) const;
  [[nodiscard]] Value computed(const Operand& operand);
  void demand_unwritten(const ggml_tensor* root) const;
  void with_bytes(const ggml_tensor* root, const auto& use) const;

  TensorPool& pool_;
  expr::Recording recording_;
  std::size_t tensors_ = 0;

  std::map<const ggml_tensor*, Value> values_;
  std::map<const ggml_tensor*, Operand> casts_;
  std::map<std::tuple<Operand, std::int64_t, std::int64_t>, Value> arguments_;
  std::map<std::tuple<const ggml_tensor*, int, std::int64_t>, Integer> integers_;
  std::map<const ggml_tensor*, Cached> caches_;

  std::vector<std::pair<const ggml_tensor*, const float*>> results_;
  std::vector<std::pair<const SharedBuffer*, std::span<const std::byte>>> written_;
};

}  // namespace libsteel::ggml
