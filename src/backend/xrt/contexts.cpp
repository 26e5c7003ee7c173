#include "backend/xrt/contexts.hpp"

#include "backend/xrt/seat.hpp"

#include <fmt/core.h>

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

}  // namespace

/// A design, which has a seat while it runs and until another needs it.
class Contexts::Tenant final : public host::Context {
 public:
  Tenant(Contexts& all, xrt::xclbin xclbin) : all_(all), xclbin_(std::move(xclbin)) {
    const Turn first(*this, {});  // so that a refusal comes from loading, not from the first call
  }
  ~Tenant() override {
    const std::scoped_lock lock(all_.mutex_);
    all_.idle_.remove(this);
    seat_.reset();
  }

  [[nodiscard]] std::unique_ptr<host::Script> prepare(formats::InstructionStream stream) const override {
    auto script = std::make_unique<Instructions>();
    script->bytes = formats::write_instructions(stream);
    return script;
  }

  void run(std::span<const host::Run> runs) override {
    explained("the NPU failed the call", [&] {
      const Turn turn(*this, runs);
      seat_->run(runs, all_.buffers_);
    });
  }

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
        if (!seat_) seat_.emplace(all_.device_, xclbin_, all_.generation_);
        seat_->provide(runs);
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
      all_.idle_.front()->seat_.reset();
      all_.idle_.pop_front();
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
  std::optional<Seat> seat_;  ///< under the mutex, but during a turn
};

std::unique_ptr<host::Context> Contexts::configure(Bytes xclbin) {
  return explained("XRT cannot read the xclbin", [&] {
    return std::make_unique<Tenant>(*this, xrt::xclbin(std::vector<char>(xclbin.begin(), xclbin.end())));
  });
}

}  // namespace steel::npu
