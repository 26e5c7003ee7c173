#include "runtime/staging.hpp"

#include "runtime/layout.hpp"
#include "runtime/schedule/planner.hpp"

#include <algorithm>

namespace libsteel::api::host {
namespace {

bool is_output(const ir::Argument& declared) { return host::is_output(declared.access); }

Memory packed_memory(const Argument& tensor) {
  return {static_cast<std::uint8_t*>(const_cast<void*>(tensor.data)), static_cast<std::size_t>(bytes_of(tensor))};
}

bool is_overwritten(const ir::Sequence& sequence, std::span<const Argument> arguments, int input) {
  for (int other = 0; other < sequence.passed(); ++other)
    if (is_output(sequence.arguments[other]) && may_overlap(arguments[input], arguments[other])) return true;
  return false;
}

}  // namespace

void check_outputs_apart(const ir::Sequence& sequence, std::span<const Argument> arguments) {
  for (int second = 0; second < sequence.passed(); ++second) {
    if (!is_output(sequence.arguments[second])) continue;
    if (repeats_elements(arguments[second]))
      fail("argument {} is an output, but its strides name an element twice", second + 1);
    for (int first = 0; first < second; ++first)
      if (is_output(sequence.arguments[first]) && overlap(arguments[first], arguments[second]))
        fail("arguments {} and {} are both outputs, but share memory", first + 1, second + 1);
  }
}

bool lies_in_reach(const Engine& engine, const Argument& tensor, bool written) {
  return is_packed(tensor) && engine.reaches(packed_memory(tensor), written);
}

void Staging::place(const Engine& engine, const ir::Sequence& sequence, std::span<const Argument> arguments,
                    std::uint64_t snapshots) {
  placed_.clear();
  accesses_.clear();
  for (int index = 0; index < sequence.passed(); ++index) {
    const ir::Access access = sequence.arguments[index].access;
    if (access == ir::Access::scalar) continue;
    const bool output = is_output(sequence.arguments[index]);
    const bool in_place =
        lies_in_reach(engine, arguments[index], output) && (output || !is_overwritten(sequence, arguments, index));
    const bool snapshot = (snapshots >> placed_.size() & 1) != 0;
    placed_.push_back({&arguments[index], output, !in_place || snapshot, snapshot});
    accesses_.push_back(access);
  }
  if (sequence.has_scratch()) accesses_.push_back(ir::Access::scratch);
}

bool Staging::waits_for(const Staging& earlier) const {
  if (std::ranges::any_of(placed_, [](const Placed& own) { return own.tensor->write_back != nullptr; })) return true;
  for (const Placed& result : earlier.placed_) {
    if (!result.output) continue;
    if (result.tensor->write_back != nullptr) return true;
    for (const Placed& own : placed_)
      if ((result.copied || own.copied) && may_overlap(*result.tensor, *own.tensor)) return true;
  }
  return false;
}

Memory Staging::copy_of(Engine& engine, const Placed& argument) {
  const Argument& tensor = *argument.tensor;
  const std::size_t own = packed_memory(tensor).size();
  const std::size_t bytes = own + (argument.snapshot ? snapshot_offset(static_cast<std::int64_t>(own)) : 0);
  if (copies_.size() <= buffers_.size()) copies_.resize(buffers_.size() + 1);
  std::unique_ptr<Allocation>& copy = copies_[buffers_.size()];
  if (!copy || copy->bytes.size() < bytes) {
    copy.reset();
    copy = engine.allocate(bytes);
  }
  if (tensor.writable) engine.synchronize(addresses_of(tensor));
  pack(tensor, copy->bytes.data());
  if (argument.snapshot) pack(tensor, copy->bytes.data() + bytes - own);
  engine.meter.count_copy((argument.snapshot ? 2 : 1) * bytes_of(tensor));
  return copy->bytes.first(bytes);
}

void Staging::gather(Engine& engine, Memory scratch) {
  buffers_.clear();
  for (const Placed& each : placed_) {
    if (each.output && each.tensor->read_again != nullptr) each.tensor->read_again(each.tensor->adapter);
    // The elements of an expression are themselves a copy, which its adapter has made.
    if (each.tensor->depends_on != nullptr) engine.meter.count_copy(bytes_of(*each.tensor));
    buffers_.push_back(each.copied ? copy_of(engine, each) : packed_memory(*each.tensor));
  }
  if (buffers_.size() < accesses_.size()) buffers_.push_back(scratch);
}

void Staging::scatter(Engine& engine) const {
  for (std::size_t index = 0; index < placed_.size(); ++index) {
    const auto [tensor, output, copied, snapshot] = placed_[index];
    if (!output) continue;
    if (copied) {
      unpack(buffers_[index].data(), *tensor);
      engine.synchronize(addresses_of(*tensor));
      engine.meter.count_copy(bytes_of(*tensor));
    }
    if (tensor->write_back != nullptr) tensor->write_back(tensor->adapter);
  }
}

}  // namespace libsteel::api::host
