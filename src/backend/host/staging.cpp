#include "backend/host/staging.hpp"

#include "backend/host/layout.hpp"

#include <fmt/core.h>

namespace steel::host {
namespace {

bool is_output(const ir::Argument& declared) {
  return declared.access == ir::Access::out || declared.access == ir::Access::in_out;
}

bool is_overwritten(const ir::Sequence& sequence, std::span<const Argument> arguments, int input) {
  for (int other = 0; other < sequence.arguments.size(); ++other)
    if (is_output(sequence.arguments[other]) && may_overlap(arguments[input], arguments[other])) return true;
  return false;
}

}  // namespace

void check_outputs_apart(const ir::Sequence& sequence, std::span<const Argument> arguments) {
  for (int second = 1; second < sequence.arguments.size(); ++second) {
    if (!is_output(sequence.arguments[second])) continue;
    for (int first = 0; first < second; ++first)
      if (is_output(sequence.arguments[first]) && overlap(arguments[first], arguments[second]))
        throw Error{fmt::format("arguments {} and {} are both outputs, but share memory", first + 1, second + 1)};
  }
}

Memory Staging::copy_of(Engine& engine, const Argument& tensor, std::size_t bytes) {
  if (copies_.size() <= buffers_.size()) copies_.resize(buffers_.size() + 1);
  std::unique_ptr<Allocation>& copy = copies_[buffers_.size()];
  if (!copy || copy->bytes.size() < bytes) {
    copy.reset();
    copy = engine.allocate(bytes);
  }
  pack(tensor, copy->bytes.data());
  return copy->bytes.first(bytes);
}

void Staging::gather(Engine& engine, const ir::Sequence& sequence, std::span<const Argument> arguments) {
  buffers_.clear();
  accesses_.clear();
  for (int index = 0; index < sequence.arguments.size(); ++index) {
    const ir::Access access = sequence.arguments[index].access;
    if (access == ir::Access::scalar) continue;
    const Argument& tensor = arguments[index];
    const Memory own{static_cast<std::uint8_t*>(const_cast<void*>(tensor.data)),
                     static_cast<std::size_t>(tensor.shape.count() * tensor.element.bytes)};
    const bool in_place = is_packed(tensor) && engine.reaches(own) &&
                          !(access == ir::Access::in && is_overwritten(sequence, arguments, index));
    buffers_.push_back(in_place ? own : copy_of(engine, tensor, own.size()));
    accesses_.push_back(access);
  }
}

void Staging::scatter(const ir::Sequence& sequence, std::span<const Argument> arguments) const {
  auto next = buffers_.begin();
  for (int index = 0; index < sequence.arguments.size(); ++index) {
    if (sequence.arguments[index].access == ir::Access::scalar) continue;
    const Memory buffer = *next++;
    const Argument& tensor = arguments[index];
    if (!is_output(sequence.arguments[index])) continue;
    if (buffer.data() != tensor.data) unpack(buffer.data(), tensor);
    if (tensor.write_back != nullptr) tensor.write_back(tensor.adapter);
  }
}

}  // namespace steel::host
