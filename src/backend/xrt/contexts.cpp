#include "backend/xrt/contexts.hpp"

#include "backend/xrt/seat.hpp"
#include "base/process_local.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace steel::npu {
namespace {

/// Runs `action`, and turns what XRT throws into an `Error`.
auto explained(const char* doing, const auto& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error{fmt::format("{}: {}", doing, error.what())};
  }
}

/// With the form that it has as the first run on an array that stands still.
struct CallScript final : Instructions {
  std::shared_ptr<const Instructions> starting;
};

constexpr const char* state_is_lost =
    "the state that the design carries from call to call is lost, and the next call starts from its initial state; if "
    "no "
    "call depends on an earlier one, declare its workers stateless()";

}  // namespace

/// A design, which has a seat while it runs and until another needs it.
class Contexts::Tenant final : public host::Context {
 public:
  Tenant(Contexts& all, xrt::xclbin xclbin, formats::Configuration starts)
      : all_(all), xclbin_(std::move(xclbin)), starts_(std::move(starts)) {
    const Turn first(*this, {});  // so that a refusal comes from loading, not from the first call
  }
  ~Tenant() override { restart(); }

  [[nodiscard]] std::unique_ptr<host::Script> prepare(formats::InstructionStream stream) const override {
    auto script = std::make_unique<CallScript>();
    script->bytes = formats::write_instructions(stream);
    if (!carries_state()) return script;
    stream.instructions.insert(stream.instructions.begin(), starts_.begin(), starts_.end());
    auto starting = std::make_shared<Instructions>();
    starting->bytes = formats::write_instructions(stream);
    script->starting = std::move(starting);
    return script;
  }

  void run(std::span<const host::Run> runs) override {
    require_own_process(fork_depth_ != base::fork_depth());
    const bool had_state = std::exchange(holds_state_, false);
    bool evicted = false;
    try {
      explained("the NPU failed the call", [&] {
        const Turn turn(*this, runs);
        evicted = had_state && is_fresh_;
        if (evicted) return;
        is_fresh_ = false;
        seat_->run(runs, all_.buffers_);
      });
    } catch (const Error& error) {
      if (!had_state) throw;
      throw Error{
          fmt::format("{}; so does a call that finds the array reset by the driver, as after a few idle seconds: {}",
                      error.what(), state_is_lost)};
    }
    if (evicted) throw Error{fmt::format("another design needed this one's context on the NPU: {}", state_is_lost)};
    holds_state_ = carries_state();
  }

  void restart() override {
    const std::scoped_lock lock(all_.mutex_);
    all_.idle_.remove(this);
    seat_.reset();
  }

  [[nodiscard]] bool carries_state() const override { return !starts_.empty(); }

 private:
  /// Holds a seat that is ready for some runs. A failure gives the seat up, so the next run starts afresh. That must
  /// happen while the stack unwinds: at any other time XRT aborts the process over a command whose end it has not seen.
  class Turn {
   public:
    Turn(Tenant& tenant, std::span<const host::Run> runs) : tenant_(tenant) { tenant_.sit(runs); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { tenant_.rise(std::uncaught_exceptions() > exceptions_); }

   private:
    Tenant& tenant_;
    int exceptions_ = std::uncaught_exceptions();
  };

  /// The driver does not say why it refuses a context or a piece of its heap, so any refusal is taken for a lack of
  /// room.
  void sit(std::span<const host::Run> runs) {
    std::unique_lock lock(all_.mutex_);
    all_.idle_.remove(this);
    while (true) {
      try {
        if (!seat_) {
          seat_.emplace(all_.device_, xclbin_, all_.generation_);
          is_fresh_ = true;
        }
        if (is_fresh_ && carries_state() && !runs.empty()) {
          std::vector starting(runs.begin(), runs.end());
          starting[0].script = static_cast<const CallScript&>(*runs[0].script).starting;
          seat_->provide(starting);
        } else {
          seat_->provide(runs);
        }
        ++all_.running_;
        return;
      } catch (const std::exception& error) {
        seat_.reset();
        if (all_.idle_.empty() && all_.running_ == 0)
          throw Error{
              fmt::format("the NPU's driver refuses the design, perhaps as other programs hold all of its "
                          "contexts: {}",
                          error.what())};
      }
      all_.released_.wait(lock, [&] { return !all_.idle_.empty() || all_.running_ == 0; });
      if (all_.idle_.empty()) continue;
      auto victim = std::ranges::find(all_.idle_, false, &Tenant::carries_state);
      if (victim == all_.idle_.end()) victim = all_.idle_.begin();
      (*victim)->seat_.reset();
      all_.idle_.erase(victim);
    }
  }

  void rise(bool failed) {
    const std::scoped_lock lock(all_.mutex_);
    if (failed)
      seat_.reset();
    else
      all_.idle_.push_back(this);
    --all_.running_;
    all_.released_.notify_all();
  }

  Contexts& all_;
  xrt::xclbin xclbin_;
  formats::Configuration starts_;
  base::ProcessLocal<Seat> seat_;  ///< under the mutex, but during a turn
  bool is_fresh_ = true;           ///< nothing has run on the seat
  bool holds_state_ = false;       ///< the last run left state that the next must find
  unsigned fork_depth_ = base::fork_depth();
};

std::unique_ptr<host::Context> Contexts::configure(Bytes xclbin, formats::Configuration starts) {
  return explained("XRT cannot read the xclbin", [&] {
    return std::make_unique<Tenant>(*this, xrt::xclbin(std::vector<char>(xclbin.begin(), xclbin.end())),
                                    std::move(starts));
  });
}

}  // namespace steel::npu
