#include "tools/cli/run_package.hpp"

#include "backend/binaries.hpp"
#include "runtime/layout.hpp"
#include "runtime/signature.hpp"
#include "tools/cli/choices.hpp"

#include <steel/package.hpp>

#include <algorithm>

namespace libsteel::cli {
namespace {

/// Without a shape, the buffer's size decides its one dynamic extent.
host::Argument tensor_in(std::string& buffer, std::size_t index, ir::Element element,
                         const ir::Vec<std::int64_t>* extents) {
  const host::Shape shape = extents != nullptr ? host::Shape(std::span(extents->begin(), extents->end()))
                                               : host::Shape(buffer.size() / element.bytes);
  if (std::cmp_not_equal(host::checked_count(shape, element.bytes) * element.bytes, buffer.size()))
    fail<UsageError>("buffer {} has {} bytes, which are not {} of {}", index, buffer.size(), shape, element);
  return host::packed_at(buffer.data(), element, shape);
}

host::Argument number_in(const std::int64_t& word, ir::Element declared) {
  host::Argument argument = host::row_major(&word, {});
  if (ir::traits(declared.scalar).is_float) argument.element = element_of<float>;  // its bits are the low half
  return argument;
}

Device choose_device(const backend::Contents& contents, const Arguments& options) {
  Device device = Device::open();
  const bool npu2_runs = std::ranges::any_of(
      contents.designs, [](const ir::Design& design) { return design.target.generation == Generation::npu2; });
  const Target target = device.is_simulator() && !npu2_runs ? npu1 : device.target();
  const std::optional<Machine> machine = machine_to_time(options, target.generation);
  if (!machine) return device;
  return device.is_simulator() ? Device::timed(target, *machine) : device.traced({.clock_ghz = machine->clock_ghz});
}

}  // namespace

void check_role(std::size_t index, const Buffer& buffer, bool needs_content, bool is_written) {
  if ((!needs_content || !buffer.from.empty()) && is_written == !buffer.to.empty()) return;
  const char* const role = !is_written     ? "is only read, so give it as in:FILE"
                           : needs_content ? "is read and written, so give it as inout:INDEX:FILE"
                                           : "is written, so give it as out:INDEX:BYTES or inout:INDEX:FILE";
  fail<UsageError>("buffer {} {}", index, role);
}

std::optional<Timeline> run_package(const std::string& path, const Arguments& options, std::span<Buffer> buffers) {
  const Package package = load_package(path);
  const backend::Contents contents(package.bytes());
  const LoadedDesign loaded = choose_device(contents, options).load(package);
  const ir::Design& design = *std::ranges::find(contents.designs, loaded.target(), &ir::Design::target);
  const ir::Sequence& sequence = design.sequences[choose_sequence(design, options.at("--sequence"))];

  const int tensors = sequence.tensors_before(sequence.passed());
  if (std::ssize(buffers) != tensors)
    fail<UsageError>("the design takes {}, not {}", base::counted(tensors, "buffer"), buffers.size());

  const bool shaped = tensors < sequence.passed() || !options.at("--extents").empty();
  const ir::Shapes shapes = shaped ? fill_shapes(sequence, options.at("--extents")) : ir::Shapes();

  std::vector<host::Argument> arguments;
  for (int index = 0; index < sequence.passed(); ++index) {
    const ir::Argument& declared = sequence.arguments[index];
    if (declared.access == ir::Access::scalar) {
      arguments.push_back(number_in(shapes[index][0], declared.element));
    } else {
      const int next = sequence.tensors_before(index);
      check_role(next, buffers[next], declared.access != ir::Access::out, declared.access != ir::Access::in);
      arguments.push_back(tensor_in(buffers[next].content, next, declared.element, shaped ? &shapes[index] : nullptr));
    }
  }
  loaded[sequence.name.view()].call_with(arguments);
  return options.at("--trace").empty() ? std::nullopt : std::optional(loaded.timeline());
}

}  // namespace libsteel::cli
