#include "ggml/call.hpp"

#include "ggml/weights_buffer.hpp"

#include <steel/expr/arrange.hpp>

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

namespace libsteel::ggml {
namespace {

Value reshaped(const Value& value, std::int64_t columns) {
  if (columns == 0 || columns == value.columns) return value;
  if (value.rows * value.columns % columns != 0) throw NeedsMemory{};
  return {expr::reshape(value.all, columns), value.rows * value.columns / columns, columns};
}

SharedBuffer& shared_buffer_of(const ggml_tensor* tensor) {
  SharedBuffer* const buffer = SharedBuffer::of(tensor);
  if (buffer == nullptr)
    throw api::Error(std::string("the tensor '") + tensor->name + "' lies in no buffer of STEEL's");
  return *buffer;
}

}  // namespace

std::int64_t Value::padded(std::int64_t rows) {
  constexpr std::int64_t step = SharedBuffer::padding_rows;
  return rows < step ? static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(rows)))
                     : (rows + step - 1) / step * step;
}

void Call::define_as_cast(const ggml_tensor* node) {
  const Operand source{node->src[0]};
  // The cast of a mask takes no work at all, so that the mask's size is no part of the design.
  if (const auto runs = source.runs(); runs && runs->count == 1 && !defines(source.root))
    casts_.emplace(node, source);
  else
    define(node, read(source));
}

Operand Call::original(const Operand& operand) const {
  const auto cast = casts_.find(operand.root);
  if (cast == casts_.end()) return operand;
  const Operand& source = cast->second;
  Operand same = operand;
  same.root = source.root;
  same.offset += source.offset;
  return same;
}

void Call::demand_unwritten(const ggml_tensor* root) const {
  if (const auto known = caches_.find(root); defines(root) || (known != caches_.end() && known->second.writes > 0))
    throw NeedsMemory{};
}

void Call::with_bytes(const ggml_tensor* root, const auto& use) const {
  demand_unwritten(root);
  WeightsBuffer* const buffer = WeightsBuffer::of(root);
  use(buffer != nullptr ? buffer->bytes_of(root).data() : static_cast<const std::byte*>(root->data));
}

Value Call::computed(const Operand& operand) {
  const Value& whole = values_.at(operand.root);
  const std::int64_t size = ggml_nelements(operand.root);
  const auto runs = operand.runs();
  if (runs && runs->count == 1 && runs->length == size) return whole;
  // Some columns of each row, as where one product makes queries, keys and values.
  const std::int64_t pitch = runs && runs->count > 1 ? runs->stride : size;
  if (!runs || runs->count * pitch != size || operand.offset + runs->length > pitch) throw NeedsMemory{};
  const Value rows = reshaped(whole, pitch);
  return {expr::slice_columns(rows.all, operand.offset, runs->length), rows.rows, runs->length};
}

Value Call::read(const Operand& given, std::int64_t columns, std::int64_t rows) {
  const Operand operand = original(given);
  if (values_.contains(operand.root)) {
    const Value value = reshaped(computed(operand), columns);
    if (rows != 0 && rows != value.rows) throw NeedsMemory{};
    return value;
  }
  if (columns == 0) columns = operand.extents[0];
  if (rows == 0) rows = Value::padded(operand.count() / columns);
  const std::tuple key{operand, columns, rows};
  demand_unwritten(operand.root);
  if (!arguments_.contains(key)) {
    const auto view = pool_.matrix<float>(tensors_++, rows, columns);
    with_bytes(operand.root, [&](const std::byte* bytes) { gather(operand, bytes, view.data()); });
    std::fill(view.data() + operand.count(), view.data() + rows * columns, 0.0F);
    arguments_.emplace(key, Value{recording_.argument(view), rows, columns});
  }
  return arguments_.at(key);
}

Reals Call::read_row(const ggml_tensor* tensor, const Reals& beside) {
  if (ggml_nrows(tensor) == 1 && WeightsBuffer::can_repack(tensor) && lies_in_weights(tensor))
    return {beside.body(), weights_of(tensor).record(beside.body())};
  return read(Operand{tensor}, ggml_nelements(tensor), 1).all;
}

expr::Weights Call::weights_of(const ggml_tensor* matrix) const {
  if (WeightsBuffer* const buffer = WeightsBuffer::of(matrix)) return buffer->weights_of(matrix);
  demand_unwritten(matrix);
  return shared_buffer_of(matrix).weights_of(matrix);
}

std::vector<float> Call::reals_of(Operand operand) const {
  operand = original(operand);
  std::vector<float> all(operand.count());
  with_bytes(operand.root, [&](const std::byte* bytes) { gather(operand, bytes, all.data()); });
  return all;
}

std::vector<std::int64_t> Call::integers_of(const Operand& operand) const {
  std::vector<std::int64_t> all;
  with_bytes(operand.root, [&](const std::byte* bytes) { all = gather_integers(operand, bytes); });
  return all;
}

Value Call::matrix(std::span<const float> elements, std::int64_t width, std::int64_t rows, std::int64_t columns) {
  const auto view = pool_.matrix<float>(tensors_++, rows, columns);
  std::fill_n(view.data(), rows * columns, 0.0F);
  for (std::int64_t row = 0; row < std::ssize(elements) / width; ++row)
    std::copy_n(&elements[row * width], width, view.data() + row * columns);
  return {recording_.argument(view), rows, columns};
}

Integer Call::column(std::span<const std::int64_t> numbers, std::int64_t rows) {
  const auto view = pool_.matrix<std::int32_t>(tensors_++, rows, 1);
  std::fill(std::ranges::copy(numbers, view.data()).out, view.data() + rows, 0);
  return recording_.argument(view);
}

Integer Call::integer(const ggml_tensor* origin, int role, std::int64_t number) {
  const std::tuple key{root_of(origin), role, number};
  if (!integers_.contains(key)) integers_.emplace(key, recording_.integer(number));
  return integers_.at(key);
}

void Call::give(const Value& value, const ggml_tensor* tensor) {
  const auto view = pool_.matrix<float>(tensors_++, value.rows, value.columns);
  recording_.result(value.all, view);
  results_.emplace_back(tensor, view.data());
}

Call::Cached& Call::cached(const ggml_tensor* root, std::int64_t columns) {
  if (defines(root)) throw NeedsMemory{};
  if (!caches_.contains(root)) {
    const auto [cache, rows] = shared_buffer_of(root).rows_of(root, columns);
    caches_.emplace(root, Cached{cache, rows, columns});
  }
  if (caches_.at(root).columns != columns) throw NeedsMemory{};
  return caches_.at(root);
}

void Call::note_write(const ggml_tensor* root, std::int64_t first, std::int64_t count) {
  const std::size_t size = ggml_type_size(root->type);
  written_.emplace_back(SharedBuffer::of(root),
                        std::span{static_cast<const std::byte*>(root->data) + first * size, count * size});
  ++caches_.at(root).writes;
}

bool Call::fits() const {
  // Of a call's 16, one is for scratch, and the weights may need several.
  constexpr std::size_t most = 12;
  std::set<const SharedBuffer*> buffers;
  for (const auto& [root, cache] : caches_) buffers.insert(SharedBuffer::of(root));
  return tensors_ + buffers.size() <= most;
}

void Call::run(const expr::Executor& executor) const {
  if (results_.empty() && written_.empty()) return;
  executor(recording_);
  for (const auto& [buffer, bytes] : written_) buffer->fetch(bytes);
  // The first may be that of a node which changes a part of another in place.
  for (const auto& [tensor, elements] : std::views::reverse(results_)) {
    scatter(elements, Operand{tensor}, static_cast<std::byte*>(root_of(tensor)->data));
    if (SharedBuffer* const buffer = SharedBuffer::of(tensor)) buffer->publish(tensor->data, ggml_nbytes(tensor));
  }
}

}  // namespace libsteel::ggml
