#include "adf/front_end.hpp"

#include <steel/dsl/initial_values.hpp>

#include <algorithm>

namespace steel_adf {
namespace {

using libsteel::base::text;
using std::uint32_t;

constexpr ir::Element words{ir::Scalar::u32, 4};
/// Far more than a core has, so that the compiler refuses it and no sum overflows.
constexpr unsigned max_stack_bytes = 1U << 20;

/// A graph's kernels set their own modes, and are written for Versal, whose libraries and memories are larger. So the
/// record's defaults hold: the rounding mode is inherited, and the fit on an NPU is not checked in the simulator.
ir::Kernel kernel_record(std::string_view symbol, std::initializer_list<ir::KernelArgument> parameters) {
  return {text(symbol), 0, parameters};
}

}  // namespace

FrontEnd::Fifo FrontEnd::add_fifo(const std::string& name, const CoreAssignment& core, uint32_t bytes) {
  return builder_.add_fifo(label(name, core), words, bytes / 4, 1);
}

ir::Id<ir::Buffer> FrontEnd::add_memory(const CoreAssignment& core, const std::vector<uint32_t>& content) {
  const auto memory = builder_.add_buffer(label("ports of " + core.name, core), words, std::ssize(content));
  builder_.set_initial(memory, libsteel::detail::bytes_of<uint32_t>(content));
  return memory;
}

ir::Id<ir::Worker> FrontEnd::add_worker(const CoreAssignment& core, const std::vector<End>& ends,
                                        ir::Id<ir::Buffer> memory, const std::function<void(ir::Ref)>& body) {
  const auto worker = builder_.add_worker(label(core.name, core), [&] {
    for (const End end : ends) builder_.bind(end);
    body(builder_.bind(memory));
  });
  if (core.tile) builder_.pin(worker, *core.tile);
  unsigned stack = 0;
  for (const int node : core.nodes) stack = std::max(stack, network_.nodes[node].record->stack_bytes);
  builder_.set_stack(worker, static_cast<int>(std::min(stack, max_stack_bytes)));
  return worker;
}

void FrontEnd::forever(const std::function<void()>& body) {
  builder_.open_forever({});
  body();
  builder_.close();
}

ir::Ref FrontEnd::acquire(End end) {
  ir::Ref object;
  builder_.acquire(end, 1, &object);
  return object;
}

ir::Id<ir::Kernel> FrontEnd::add_kernel(std::string_view symbol, std::string_view source,
                                        std::initializer_list<ir::KernelArgument> parameters) {
  ir::Source record;
  record.content = text(source);
  return builder_.add_kernel(kernel_record(symbol, parameters), record);
}

void FrontEnd::install(int node, uint32_t task) {
  const Unit& unit = sources_.units[sources_.unit_of[node]];
  ir::Source source;
  source.content = text(std::string_view(unit.text));
  source.declared_in = text(unit.where.file_name());
  source.line = static_cast<int>(unit.where.line());
  for (const std::string& folder : unit.folders) source.include_folders.push(text(std::string_view(folder)));
  builder_.call(builder_.add_kernel(kernel_record(sources_.installers[node], {word}), source), {{number(task)}});
}

void FrontEnd::add_runtime(uint32_t bytes_in, uint32_t bytes_out, const std::vector<Transfer>& transfers) {
  builder_.add_sequence({"main"}, [&] {
    const ir::ArgumentId in = builder_.add_tensor(ir::Access::in, words, {{static_cast<int>(bytes_in / 4)}});
    const ir::ArgumentId out = builder_.add_tensor(ir::Access::out, words, {{static_cast<int>(bytes_out / 4)}});
    for (const Transfer& transfer : transfers) {
      ir::TracedPattern run;
      run.offset.constant = transfer.offset / 4;
      run.add_outer_extent({{}, transfer.bytes / 4});
      builder_.transfer(transfer.fifo, {transfer.fills, transfer.fills ? in : out, run});
    }
  });
}

}  // namespace steel_adf
