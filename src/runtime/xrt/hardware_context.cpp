#include "runtime/xrt/hardware_context.hpp"

#include <xrt/experimental/xrt_kernel.h>

#include <algorithm>
#include <csignal>

namespace libsteel::npu {
namespace {

constexpr int opcode_argument = 0, instructions_argument = 1, count_argument = 2, first_buffer_argument = 3;
constexpr std::uint64_t instruction_stream_opcode = 3;
/// Each takes at least 32 KiB of the 64 MiB that all contexts of a process share.
constexpr std::size_t max_loaded = 64;
static_assert(max_loaded >= host::max_chain);
/// Flushing so many bytes between two edits costs about what one more sync would.
constexpr std::size_t flushed_gap = 4096;

void require_completed(ert_cmd_state state) {
  if (state == ERT_CMD_STATE_COMPLETED) return;
  if (state == ERT_CMD_STATE_TIMEOUT)
    fail("the call timed out on the NPU: it hangs, or takes longer than the driver's watchdog allows");
  fail("the NPU {} the call (state {}); the kernel's log may say why",
       state == ERT_CMD_STATE_ABORT ? "aborted" : "failed", static_cast<int>(state));
}

/// Keeps signals from this thread, as the plug-in takes a wait that one interrupts for the end of the command. The
/// driver's watchdog ends every wait. A limit of our own would not help, as a live command cannot be withdrawn.
class Undisturbed {
 public:
  Undisturbed() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

HardwareContext::HardwareContext(const xrt::device& device, const xrt::xclbin& xclbin, Generation generation)
    : device_(device),
      context_(device_, device_.register_xclbin(xclbin)),
      kernel_(context_, xclbin.get_kernels().at(0).get_name()),
      generation_(generation) {}

HardwareContext::Loaded& HardwareContext::load(const host::Run& run) {
  const std::shared_ptr<const host::InstructionBuffer>& instruction_buffer = run.instruction_buffer;
  const auto known = std::ranges::find_if(loaded_, [&](const Loaded& each) {
    return each.instruction_buffer.lock() == instruction_buffer && (run.edits.empty() || each.taken == 0);
  });
  if (known != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, known);
    return *known;
  }
  loaded_.remove_if([](const Loaded& each) { return each.instruction_buffer.expired(); });
  if (loaded_.size() == max_loaded) loaded_.pop_back();

  const std::vector<std::uint8_t>& bytes = static_cast<const Instructions&>(*instruction_buffer).bytes;
  xrt::bo instructions(device_, bytes.size(), xrt::bo::flags::cacheable, kernel_.group_id(instructions_argument));
  instructions.write(bytes.data());
  instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  return loaded_.emplace_front(Loaded{instruction_buffer, std::move(instructions)});
}

void HardwareContext::edit(Loaded& loaded, const host::Run& run) {
  const auto& original = static_cast<const Instructions&>(*run.instruction_buffer);
  if (loaded.ends.empty()) loaded.ends = formats::instruction_ends(original.bytes);
  const std::span bytes(loaded.instructions.map<std::uint8_t*>(), original.bytes.size());
  std::size_t from = 0, to = 0;  // changed, and not yet flushed
  const auto flush = [&] {
    if (from < to) loaded.instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE, to - from, from);
  };
  for (const auto [instruction, value] : run.edits) {
    const std::span changed = formats::apply_edit(bytes, loaded.ends, {original.first + instruction, value});
    if (changed.empty()) continue;
    const auto at = static_cast<std::size_t>(changed.data() - bytes.data());
    if (from == to || at < from || at > to + flushed_gap) flush(), from = to = at;
    to = std::max(to, at + changed.size());
  }
  flush();
}

void HardwareContext::upload_instructions(std::span<const host::Run> runs) {
  chain_.clear();
  for (Loaded& each : loaded_) each.taken = 0;
  for (const host::Run& run : runs) {
    Loaded& loaded = load(run);
    if (!run.edits.empty()) edit(loaded, run);
    if (loaded.taken == loaded.commands.size()) {
      xrt::run command(kernel_);
      command.set_arg(opcode_argument, std::uint64_t{instruction_stream_opcode});
      command.set_arg(instructions_argument, loaded.instructions);
      command.set_arg(count_argument, static_cast<std::uint32_t>(loaded.instructions.size() / hw::word_bytes));
      loaded.commands.push_back(command);
    }
    chain_.push_back(loaded.commands[loaded.taken++]);
  }
}

void HardwareContext::run_singly() {
  for (xrt::run& command : chain_) {
    command.start();
    const Undisturbed waiting;
    require_completed(command.wait());
  }
}

void HardwareContext::run_chained() {
  xrt::runlist list(context_);
  for (const xrt::run& command : chain_) list.add(command);
  list.execute();
  try {
    const Undisturbed waiting;
    list.wait();
  } catch (const xrt::runlist::command_error& error) {
    require_completed(error.get_command_state());
    throw;
  }
}

void HardwareContext::run(std::span<const host::Run> runs, const Buffers& buffers) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    int argument = first_buffer_argument;
    for (const host::Memory memory : runs[index].buffers) {
      auto& [object, frozen] = parts_.emplace_back(buffers.part(memory));
      // On every call, as nothing tells when the host writes. Outputs too, or old lines would overwrite the results.
      if (!frozen) object.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      chain_[index].set_arg(argument++, object);
    }
  }

  const auto fetch_outputs = [&] {
    auto part = parts_.begin();
    for (const host::Run& run : runs)
      for (const ir::Access access : run.accesses) {
        if (host::is_output(access) && !part->frozen) part->object.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
        ++part;
      }
  };
  try {
    runs.size() > 1 && host::has_chains(generation_) ? run_chained() : run_singly();
  } catch (...) {
    fetch_outputs();  // of the runs before the one that failed
    throw;
  }
  fetch_outputs();
  parts_.clear();
}

}  // namespace libsteel::npu
