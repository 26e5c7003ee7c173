#include "sim/clock/clock.hpp"
#include "sim/engine/core.hpp"
#include "sim/model/array.hpp"

#include <steel/target/cost.hpp>

#include <utility>

namespace libsteel::sim {

/// Each waits until the work since the last one would be done, and then calls the untimed service.
struct TimedServices {
  static CoreActor& spend(void* handle, double stall = 0) {
    CoreActor& core = *static_cast<CoreActor*>(handle);
    Clock& clock = *core.array_.clock;
    const double done = core.work_ != nullptr ? core.work_->cycles : 0;
    core.busy_until_ = clock.now() + stall + (done - std::exchange(core.paid_, done));
    clock.journal->worked(core, clock.now(), core.busy_until_);
    clock.wake_at(core.busy_until_, core);
    core.wait_ = CoreActor::Wait::nothing;
    core.fiber_->suspend();
    return core;
  }

  static void acquire(void* handle, std::uint32_t id, std::int32_t operand) {
    CoreActor& core = spend(handle, cost::lock_stall);
    core.untimed_.acquire(handle, id, operand);
    core.array_.clock->journal->waited(core, core.locks_[id], core.busy_until_, core.array_.clock->now());
  }

  static void release(void* handle, std::uint32_t id, std::int32_t operand) {
    spend(handle, cost::lock_stall).untimed_.release(handle, id, operand);
  }

  template <auto Service, class Result, class... Arguments>
  static Result port(void* handle, Arguments... arguments) {
    CoreActor& core = spend(handle);
    const auto note = [&] {
      core.array_.clock->journal->waited(core, nullptr, core.busy_until_, core.array_.clock->now());
    };
    if constexpr (std::is_void_v<Result>) {
      (core.untimed_.*Service)(handle, arguments...);
      note();
    } else {
      const Result result = (core.untimed_.*Service)(handle, arguments...);
      note();
      return result;
    }
  }

  static void event(void* handle, std::uint32_t number) {
    const CoreActor& core = spend(handle);
    core.array_.clock->journal->event(core, number, core.busy_until_);
  }
};

void CoreActor::time_services() {
  if (services_.work != nullptr) return;
  using Table = SteelCoreServices;
  untimed_ = services_;
  services_.acquire = TimedServices::acquire;
  services_.release = TimedServices::release;
  services_.put_stream = TimedServices::port<&Table::put_stream>;
  services_.get_stream = TimedServices::port<&Table::get_stream>;
  services_.put_cascade = TimedServices::port<&Table::put_cascade>;
  services_.get_cascade = TimedServices::port<&Table::get_cascade>;
  services_.event = TimedServices::event;
  services_.work = &work_;
}

}  // namespace libsteel::sim
