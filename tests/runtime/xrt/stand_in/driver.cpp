// The ioctls, and the firmware's part in a command. A command runs when something waits for it, and no sooner.
#include "runtime/xrt/stand_in/kernel.hpp"
#include "runtime/xrt/stand_in/objects.hpp"

#include <steel/base/error.hpp>

#include <xrt/detail/ert.h>

#include <csignal>
#include <deque>
#include <mutex>
#include <utility>

namespace libsteel::stand_in {
namespace {

/// The words of a command after its mask of compute units.
struct [[gnu::packed]] Arguments {
  std::uint64_t opcode, instructions;
  std::uint32_t words;
};
constexpr std::size_t chain_bytes = 4096, chain_slot_bytes = 52;

struct Submission {
  std::uint64_t number;
  std::uint64_t command;
  std::vector<std::uint32_t> pinned;
};

struct HardwareContext {
  Target target;
  std::unique_ptr<sim::Simulator> array{};
  std::deque<Submission> queue{};
  std::uint64_t submitted = 0;
};

/// The NPU's own copy of the buffers of one command.
struct Reached {
  std::vector<std::uint8_t> before, after;
};

class Driver {
 public:
  void answer(unsigned long request, void* argument) {
    const auto as = [&]<class T>(void (Driver::*handler)(T&)) { (this->*handler)(*static_cast<T*>(argument)); };
    switch (request) {
      case DRM_IOCTL_AMDXDNA_CREATE_BO:
        return as(&Driver::create_object);
      case DRM_IOCTL_AMDXDNA_GET_BO_INFO:
        return objects.describe(*static_cast<amdxdna_drm_get_bo_info*>(argument));
      case DRM_IOCTL_GEM_CLOSE:
        return objects.close(static_cast<drm_gem_close*>(argument)->handle);
      case DRM_IOCTL_AMDXDNA_SYNC_BO:
        return as(&Driver::sync);
      case DRM_IOCTL_AMDXDNA_GET_INFO:
        return as(&Driver::describe);
      case DRM_IOCTL_AMDXDNA_CREATE_HWCTX:
        return as(&Driver::create_context);
      case DRM_IOCTL_AMDXDNA_CONFIG_HWCTX:
        return as(&Driver::configure);
      case DRM_IOCTL_AMDXDNA_DESTROY_HWCTX:
        return as(&Driver::destroy_context);
      case DRM_IOCTL_AMDXDNA_EXEC_CMD:
        return as(&Driver::submit);
      case DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT:
        return as(&Driver::wait);
      case DRM_IOCTL_SYNCOBJ_DESTROY:
        return;
      default:
        throw Refusal{ENOTTY, fmt::format("ioctl {:#x} is not modelled", request)};
    }
  }

  std::mutex mutex;
  Objects objects;

 private:
  HardwareContext& context(std::uint32_t handle) {
    require(contexts_.contains(handle), "a handle names a context");
    return contexts_.at(handle);
  }

  void create_object(amdxdna_drm_create_bo& asked) {
    if (asked.vaddr != 0 && controls().refuses_user_memory) throw Refusal{EINVAL, {}};
    if (controls().refuses_memory) throw Refusal{ENOMEM, {}};
    asked.handle = objects.create(asked);
    ++controls().objects_made;
  }

  void sync(amdxdna_drm_sync_bo& asked) {
    const Caches::Range whole = objects[asked.handle].bytes();
    require(asked.offset + asked.size <= whole.size(), "a sync lies in its buffer");
    if (std::cmp_equal(asked.direction, controls().dropped_syncs)) return;
    objects.caches.flush(whole.subspan(asked.offset, asked.size));
    controls().bytes_synced += asked.size;
  }

  void describe(amdxdna_drm_get_info& asked) {
    if (asked.param != DRM_AMDXDNA_QUERY_AIE_METADATA) throw Refusal{EOPNOTSUPP, {}};
    auto& metadata = *user_pointer<amdxdna_drm_query_aie_metadata>(asked.buffer);
    metadata.cols = machine().is_npu1() ? 5 : 8;
    metadata.rows = Target::rows;
    metadata.core.row_count = Target::core_rows;
  }

  void create_context(amdxdna_drm_create_hwctx& asked) {
    const Target target = (machine().is_npu1() ? npu1 : npu2).narrowed(asked.num_tiles / Target::core_rows);
    require(target.valid(), "a partition fits the array");
    if (std::ssize(contexts_) + controls().foreign_contexts >= (machine().is_npu1() ? 6 : 16))
      throw Refusal{EINVAL, {}};
    asked.handle = asked.syncobj_handle = next_context_++;
    contexts_.emplace(asked.handle, HardwareContext{target});
    ++controls().contexts_made;
    controls().contexts = static_cast<int>(contexts_.size());
  }

  void configure(amdxdna_drm_config_hwctx& asked) {
    if (asked.param_type != DRM_AMDXDNA_HWCTX_CONFIG_CU) throw Refusal{EINVAL, {}};  // XRT does without its log buffer
    const auto& units = *user_pointer<amdxdna_hwctx_param_config_cu>(asked.param_val);
    require(units.num_cus == 1, "a context has one PDI");
    const Objects::Object& pdi = objects[units.cu_configs[0].cu_bo];
    require(pdi.type == AMDXDNA_BO_DEV, "a PDI lies in the heap");
    HardwareContext& configured = context(asked.handle);
    configured.array = std::make_unique<sim::Simulator>(setup_of(objects.caches.read(pdi.bytes()), configured.target));
  }

  void destroy_context(amdxdna_drm_destroy_hwctx& asked) {
    require(contexts_.erase(asked.handle) == 1, "a handle names a context");
    controls().contexts = static_cast<int>(contexts_.size());
  }

  void submit(amdxdna_drm_exec_cmd& asked) {
    if (const int error = std::exchange(controls().submit_error, 0)) throw Refusal{error, {}};
    HardwareContext& on = context(asked.hwctx);
    require(on.array && asked.type == AMDXDNA_CMD_SUBMIT_EXEC_BUF && asked.cmd_count == 1, "one command follows a PDI");
    const auto* pinned = user_pointer<std::uint32_t>(asked.args);
    asked.seq = on.submitted++;
    on.queue.push_back({asked.seq, asked.cmd_handles, {pinned, pinned + asked.arg_count}});
    ++controls().submissions;
  }

  void wait(drm_syncobj_timeline_wait& asked) {
    if (const int error = std::exchange(controls().wait_error, 0)) throw Refusal{error, {}};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    if (controls().signals && sigismember(&blocked, SIGALRM) == 0) throw Refusal{EINTR, {}};
    HardwareContext& on = context(*user_pointer<std::uint32_t>(asked.handles));
    for (; !on.queue.empty() && on.queue.front().number <= *user_pointer<std::uint64_t>(asked.points);
         on.queue.pop_front())
      complete(on, on.queue.front());
  }

  ert_packet& packet(std::uint64_t handle) {
    require(objects[handle].type == AMDXDNA_BO_CMD, "a command lies in a command buffer");
    return *reinterpret_cast<ert_packet*>(objects[handle].host);
  }

  void complete(HardwareContext& on, const Submission& submission) {
    ert_packet& head = packet(submission.command);
    ert_cmd_chain_data* chain = get_ert_cmd_chain_data(&head);
    const std::span<const std::uint64_t> commands(chain != nullptr ? chain->data : &submission.command,
                                                  chain != nullptr ? chain->command_count : 1);
    require(chain == nullptr || !machine().is_npu1(), "an npu1 is given no chain");
    std::size_t bytes = 0;
    for (const std::uint64_t command : commands) bytes += chain_slot_bytes + (packet(command).count - 1) * 4;
    require(bytes <= chain_bytes, "a chain fits 4 KiB");

    for (std::uint32_t index = 0; index < commands.size(); ++index) {
      head.state = execute(on, packet(commands[index]), submission.pinned);
      if (head.state == ERT_CMD_STATE_COMPLETED) continue;
      if (chain != nullptr) chain->error_index = index;
      // The driver fills the first command with ones, so its run object is spoilt.
      const Caches::Range first = objects[commands[0]].bytes().subspan(sizeof head.header);
      std::ranges::fill(first, 0xFF);
      return;
    }
  }

  /// The handle of the buffer that reaches furthest from `address`, among those that the submission pins.
  std::uint32_t holder(std::uint64_t address, std::span<const std::uint32_t> pinned) {
    std::uint32_t best = 0;
    std::uint64_t end = address;
    for (const std::uint32_t handle : pinned) {
      const Objects::Object& object = objects[handle];
      if (object.address() > address || object.address() + object.size <= end) continue;
      best = handle;
      end = object.address() + object.size;
    }
    require(best != 0, "a command pins each buffer that it uses");
    return best;
  }

  formats::InstructionStream instructions_of(const Arguments& arguments, std::span<const std::uint32_t> pinned) {
    const Objects::Object& object = objects[holder(arguments.instructions, pinned)];
    require(arguments.opcode == 3 && object.type == AMDXDNA_BO_DEV, "opcode 3 comes with instructions in the heap");
    require(arguments.instructions == object.address() && arguments.words * std::size_t{4} <= object.size,
            "the count of instructions is in words");
    const std::vector<std::uint8_t> bytes = objects.caches.read(object.bytes().first(arguments.words * 4));
    keep(bytes, ".bin");
    return formats::read_instructions(bytes);
  }

  unsigned execute(HardwareContext& on, const ert_packet& command, std::span<const std::uint32_t> pinned) {
    ++controls().commands;
    if (controls().commands_before_failure >= 0) {
      if (controls().commands_before_failure-- == 0) return controls().failure;
    }
    const auto* words = reinterpret_cast<const std::uint8_t*>(&command) + sizeof command.header;
    require(command.opcode == ERT_START_CU && command.data[0] == 1, "a command starts the first compute unit");
    Arguments arguments{};
    std::memcpy(&arguments, words + 4, sizeof arguments);
    std::vector<std::uint64_t> addresses(((command.count - 1) * 4 - sizeof arguments) / 8);
    std::memcpy(addresses.data(), words + 4 + sizeof arguments, addresses.size() * 8);

    std::map<std::uint32_t, Reached> reached;
    std::vector<std::span<std::uint8_t>> buffers;
    try {
      const formats::InstructionStream stream = instructions_of(arguments, pinned);
      if (stream.target != on.target) throw Error{"the instructions are for another partition"};
      for (const formats::Instruction& instruction : stream.instructions) {
        const auto* patch = std::get_if<formats::Patch>(&instruction);
        if (patch == nullptr) continue;
        require(patch->buffer < addresses.size(), "the kernel declares each buffer");
        buffers.resize(std::max<std::size_t>(buffers.size(), patch->buffer + 1));
        const std::uint32_t handle = holder(addresses[patch->buffer], pinned);
        Reached& copy = reached[handle];
        if (copy.after.empty()) copy.after = copy.before = objects.caches.read(objects[handle].bytes());
        buffers[patch->buffer] = std::span(copy.after).subspan(addresses[patch->buffer] - objects[handle].address());
      }
      if (controls().suspends) on.array->reset();
      on.array->run(stream, buffers);
    } catch (const Error& error) {
      // On silicon, nearly all that the simulator reports is a hang.
      fmt::print(stderr, "stand-in: {}\n", error.what());
      return ERT_CMD_STATE_TIMEOUT;
    }
    for (const auto& [handle, copy] : reached) objects.caches.write(objects[handle].bytes(), copy.before, copy.after);
    return ERT_CMD_STATE_COMPLETED;
  }

  std::map<std::uint32_t, HardwareContext> contexts_;
  std::uint32_t next_context_ = 1;
};

/// It outlasts XRT's own globals.
Driver& driver() {
  static auto* const only = new Driver;
  return *only;
}

}  // namespace

Controls& controls() {
  static Controls only;
  return only;
}

int answer_ioctl(unsigned long request, void* argument) {
  const std::scoped_lock lock(driver().mutex);
  try {
    driver().answer(request, argument);
    return 0;
  } catch (const Refusal& refusal) {
    if (!refusal.reason.empty()) fmt::print(stderr, "stand-in: {}\n", refusal.reason);
    return refusal.error;
  } catch (const Error& error) {
    fmt::print(stderr, "stand-in: {}\n", error.what());
    return EINVAL;
  }
}

void note_mapping(std::uint64_t offset, void* address) {
  const std::scoped_lock lock(driver().mutex);
  driver().objects.map(offset, address);
}

}  // namespace libsteel::stand_in
