#include "runtime/xrt/contexts.hpp"

#include "base/process_local.hpp"
#include "runtime/xrt/hardware_context.hpp"

#include <algorithm>

namespace libsteel::npu {
namespace {

/// Runs `action`, and turns what XRT throws into an `Error`.
auto explained(const char* doing, const auto& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail("{}: {}", doing, error.what());
  }
}

/// A call's instructions, and a variant that first starts the array, for the first run on a new hardware context.
struct CallInstructions final : Instructions {
  std::shared_ptr<const Instructions> with_startup;
};

constexpr const char* state_is_lost =
    "the state that the design carries from call to call is lost, and the next call starts from its initial state; "
    "if no call depends on an earlier one, declare its workers stateless()";

}  // namespace

/// A design, which has a hardware context while it runs and until another needs it.
class Contexts::VirtualContext final : public host::Context {
 public:
  VirtualContext(Contexts& all, xrt::xclbin xclbin, formats::Configuration startup_writes)
      : all_(all), xclbin_(std::move(xclbin)), startup_writes_(std::move(startup_writes)) {
    const Lease trial(*this, {});  // so that a refusal comes from loading, not from the first call
  }
  ~VirtualContext() override { restart(); }

  [[nodiscard]] std::unique_ptr<host::InstructionBuffer> prepare(formats::InstructionStream stream) const override {
    auto instruction_buffer = std::make_unique<CallInstructions>();
    instruction_buffer->bytes = formats::write_instructions(stream);
    if (!carries_state()) return instruction_buffer;
    stream.instructions.insert(stream.instructions.begin(), startup_writes_.begin(), startup_writes_.end());
    auto with_startup = std::make_shared<Instructions>();
    with_startup->first = startup_writes_.size();
    with_startup->bytes = formats::write_instructions(stream);
    instruction_buffer->with_startup = std::move(with_startup);
    return instruction_buffer;
  }

  void run(std::span<const host::Run> runs) override {
    require_own_process(fork_depth_ != base::fork_depth());
    const bool had_state = std::exchange(holds_state_, false);
    bool evicted = false;
    try {
      explained("the NPU failed the call", [&] {
        const Lease lease(*this, runs);
        evicted = had_state && is_fresh_;
        if (evicted) return;
        is_fresh_ = false;
        hardware_context_->run(runs, all_.buffers_);
      });
    } catch (const Error& error) {
      if (!had_state) throw;
      fail("{}. This also happens when the driver has reset the array, as after a few idle seconds. Either way, {}",
           error.what(), state_is_lost);
    }
    if (evicted) fail("another design needed this one's context on the NPU: {}", state_is_lost);
    holds_state_ = carries_state();
  }

  /// Gives up the hardware context, so that the next run starts from the initial state.
  void restart() override {
    const std::scoped_lock lock(all_.mutex_);
    all_.idle_.remove(this);
    hardware_context_.reset();
  }

  [[nodiscard]] bool carries_state() const override { return !startup_writes_.empty(); }

 private:
  /// Holds a hardware context that is ready for some runs. A failure gives the hardware context up, so the next run
  /// starts afresh. That must happen while the stack unwinds: at any other time XRT aborts the process over a command
  /// whose end it has not seen.
  class Lease {
   public:
    Lease(VirtualContext& virtual_context, std::span<const host::Run> runs) : virtual_context_(virtual_context) {
      virtual_context_.acquire_context(runs);
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { virtual_context_.release_context(std::uncaught_exceptions() > exceptions_); }

   private:
    VirtualContext& virtual_context_;
    int exceptions_ = std::uncaught_exceptions();
  };

  /// The driver does not say why it refuses a context or a piece of its heap, so any refusal is taken for a lack of
  /// room.
  void acquire_context(std::span<const host::Run> runs) {
    std::unique_lock lock(all_.mutex_);
    all_.idle_.remove(this);
    while (true) {
      try {
        if (!hardware_context_) {
          hardware_context_.emplace(all_.device_, xclbin_, all_.generation_);
          is_fresh_ = true;
        }
        if (is_fresh_ && carries_state() && !runs.empty()) {
          std::vector with_startup(runs.begin(), runs.end());
          with_startup[0].instruction_buffer =
              static_cast<const CallInstructions&>(*runs[0].instruction_buffer).with_startup;
          hardware_context_->upload_instructions(with_startup);
        } else {
          hardware_context_->upload_instructions(runs);
        }
        ++all_.running_;
        return;
      } catch (const std::exception& error) {
        hardware_context_.reset();
        if (all_.idle_.empty() && all_.running_ == 0)
          fail(
              "the NPU's driver refuses the design, perhaps as other programs hold all of its "
              "contexts: {}",
              error.what());
      }
      all_.released_.wait(lock, [&] { return !all_.idle_.empty() || all_.running_ == 0; });
      if (all_.idle_.empty()) continue;
      auto victim = std::ranges::find(all_.idle_, false, &VirtualContext::carries_state);
      if (victim == all_.idle_.end()) victim = all_.idle_.begin();
      (*victim)->hardware_context_.reset();
      all_.idle_.erase(victim);
    }
  }

  void release_context(bool failed) {
    const std::scoped_lock lock(all_.mutex_);
    if (failed)
      hardware_context_.reset();
    else
      all_.idle_.push_back(this);
    --all_.running_;
    all_.released_.notify_all();
  }

  Contexts& all_;
  xrt::xclbin xclbin_;
  formats::Configuration startup_writes_;
  base::ProcessLocal<HardwareContext> hardware_context_;  ///< guarded by the mutex, unless it is leased
  bool is_fresh_ = true;                                  ///< nothing has run on the hardware context
  bool holds_state_ = false;                              ///< the last run left state that the next must find
  unsigned fork_depth_ = base::fork_depth();
};

std::unique_ptr<host::Context> Contexts::configure(Bytes xclbin, formats::Configuration startup_writes) {
  return explained("XRT cannot read the xclbin", [&] {
    return std::make_unique<VirtualContext>(*this, xrt::xclbin(std::vector<char>(xclbin.begin(), xclbin.end())),
                                            std::move(startup_writes));
  });
}

}  // namespace libsteel::npu
