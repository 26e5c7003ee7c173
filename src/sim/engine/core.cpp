#include "sim/engine/core.hpp"

#include "sim/clock/clock.hpp"
#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <execinfo.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace libsteel::sim {
namespace {

constexpr std::uint32_t window_bytes = hw::resources(hw::TileKind::compute).memory_bytes;
constexpr unsigned slices_per_sample = 32;

/// The capacity of a core's output stream, in words, and of a cascade, in values.
int port_depth(const Array& array) { return array.options().slack == Slack::real ? hw::cascade_depth : 1; }

/// An address within each call on the stack.
std::vector<std::uintptr_t> calls_here() {
  std::array<void*, 32> returns{};
  std::vector<std::uintptr_t> calls(backtrace(returns.data(), returns.size()));
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i] = reinterpret_cast<std::uintptr_t>(returns[i]) - 1;
  return calls;
}

}  // namespace

/// What a core's code calls. All of it runs on the core's fiber, and nothing may throw through that code.
struct Services {
  using Wait = CoreActor::Wait;

  static CoreActor& self(void* core) { return *static_cast<CoreActor*>(core); }

  [[noreturn, gnu::cold, gnu::noinline]] static void stop(CoreActor& core, auto describe) {
    core.fault_ = describe();
    core.calls_ = calls_here();
    core.fiber_->leave();
  }

  static void wait(CoreActor& core, Wait what) {
    core.wait_ = what;
    core.fiber_->suspend();
  }

  /// A core that never has to wait must still let the others move.
  static void yield_if_slice_used(CoreActor& core) {
    if (--core.calls_left_in_slice_ <= 0) wait(core, Wait::nothing);
  }

  static void use_port(CoreActor& core, Wait what) {
    for (core.wait_ = what; !core.can_go_on();) wait(core, what);
    core.used_ports_ = true;
  }

  static void* memory(void* handle, std::uint32_t address) {
    CoreActor& core = self(handle);
    if (Byte* const data = core.as_seen(address)) return data;
    stop(core,
         [=] { return spell("uses address ", hex(address), ", where it sees no memory; its own starts at 0x70000"); });
  }

  static Lock& lock(CoreActor& core, std::uint32_t id) {
    if (id < core.locks_.size() && core.locks_[id] != nullptr) return *core.locks_[id];
    stop(core, [=] { return spell("uses lock id ", id, ", where it sees no lock; its own are 48 to 63"); });
  }

  static void acquire(void* handle, std::uint32_t id, std::int32_t operand) {
    CoreActor& core = self(handle);
    Lock& wanted = lock(core, id);
    if (operand > 0 || operand < -hw::max_lock_value) {
      stop(core, [&core, &wanted, operand] {
        return spell("acquires ", core.array_.name(wanted), " with ", operand, ", but taking n is -n, down to -63");
      });
    }
    while (!wanted.try_acquire(operand, core.shares_locks_)) {
      core.awaited_lock_ = &wanted;
      core.awaited_operand_ = operand;
      wait(core, Wait::lock);
    }
    if (!wanted.waiters.empty()) core.changed_locks_ |= std::uint64_t{1} << id;
    if (core.sanitizer_) core.sanitizer_->acquired(static_cast<int>(id), -operand);
    if (operand == 0) yield_if_slice_used(core);
  }

  static void release(void* handle, std::uint32_t id, std::int32_t operand) {
    CoreActor& core = self(handle);
    Lock& given = lock(core, id);
    if (core.sanitizer_) core.sanitizer_->released(static_cast<int>(id), operand);
    const int value = given.add(operand, core.shares_locks_);
    if (!Lock::can_hold(value)) stop(core, [&core, &given, value] { return core.array_.overflow(given, value); });
    core.changed_locks_ |= std::uint64_t{1} << id;
    yield_if_slice_used(core);
  }

  static void put_stream(void* handle, std::uint32_t word, bool last) {
    use_port(self(handle), Wait::stream_out);
    self(handle).source.queue.push({word, last});
  }

  static std::uint32_t get_stream(void* handle, bool* last) {
    use_port(self(handle), Wait::stream_in);
    const Beat beat = self(handle).sink.queue.pop();
    if (last != nullptr) *last = beat.last;
    return beat.word;
  }

  static CoreActor& peer(CoreActor& core, bool output) {
    if (CoreActor* const other = core.cascade_peer(output)) return *other;
    stop(core, [=] { return spell("uses its cascade ", output ? "output" : "input", ", which leads to no core"); });
  }

  static void put_cascade(void* handle, const void* bits) {
    CoreActor::Cascade& link = peer(self(handle), true).cascade_in_;
    use_port(self(handle), Wait::cascade_out);
    const unsigned place = link.put.load(std::memory_order_relaxed);
    std::memcpy(link.values[place % hw::cascade_depth].data(), bits, hw::cascade_bytes);
    link.put.store(place + 1, std::memory_order_release);
    yield_if_slice_used(self(handle));
  }

  static void get_cascade(void* handle, void* bits) {
    peer(self(handle), false);  // stops the core if nothing is connected
    CoreActor::Cascade& link = self(handle).cascade_in_;
    use_port(self(handle), Wait::cascade_in);
    const unsigned place = link.taken.load(std::memory_order_relaxed);
    std::memcpy(bits, link.values[place % hw::cascade_depth].data(), hw::cascade_bytes);
    link.taken.store(place + 1, std::memory_order_release);
    yield_if_slice_used(self(handle));
  }

  static void event(void* /*handle*/, std::uint32_t /*number*/) {}

  static void fault(void* handle, const char* message) {
    stop(self(handle), [=] { return spell("stopped: ", message); });
  }

  static void main(void* handle) {
    CoreActor& core = self(handle);
    try {
      core.program_.entry()(&core.services_, core.stand_in_.table);
      core.fault_ = "returned from its main loop, so a later run would hang";
    } catch (const std::exception& error) {
      core.fault_ = spell("threw an exception: ", error.what());
    } catch (...) {
      core.fault_ = "threw an exception";
    }
  }

  static SteelCoreServices of(CoreActor& core) {
    return {&core, memory, acquire, release, put_stream, get_stream, put_cascade, get_cascade, event, fault};
  }
};

CoreActor::CoreActor(Array& array, Tile& at, const CoreStandIn& stand_in)
    : tile(at),
      source(array, at, {hw::Bundle::core, 0}),
      array_(array),
      stand_in_(stand_in),
      program_(*stand_in.shared_object, name()),
      services_(Services::of(*this)) {
  source.core = this;
  sink.core = this;
  for (std::size_t window = 0; window < windows; ++window) {
    const Coord other = hw::tile_of_window(tile.at, static_cast<int>(window));
    if (!hw::reaches(array.target(), tile.at, other)) continue;
    memories_[window] = array.memories.reach(other, 0, window_bytes);
    for (std::size_t id = 0; id < locks_per_window; ++id)
      locks_[window * locks_per_window + id] = &array.tile(other).locks[id];
  }
}

std::string CoreActor::name() const {
  for (const Labels::CoreLabel& label : array_.labels().cores)
    if (label.tile == tile.at) return spell(label.text, " on tile ", tile.at);
  return spell("the core of ", tile_name(tile.at));
}

Byte* CoreActor::find(std::uint32_t address, std::uint32_t bytes) const {
  const std::uint32_t window = (address - hw::core_windows.first_address) / window_bytes;
  const std::uint32_t offset = address % window_bytes;
  if (window >= windows || memories_[window] == nullptr || bytes > window_bytes - offset) return nullptr;
  Byte* const object = array_.guarded.find(hw::tile_of_window(tile.at, static_cast<int>(window)), offset, bytes);
  return object != nullptr ? object : memories_[window] + offset;
}

Byte* CoreActor::as_seen(std::uint32_t address) const {
  Byte* const copy = sanitizer_ ? sanitizer_->find(address) : nullptr;
  return copy != nullptr ? copy : find(address, 1);
}

void CoreActor::control_changed() {
  const bool reset = hw::core_control::reset.get(tile.core_control) != 0;
  enabled_ = !reset && hw::core_control::enable.get(tile.core_control) != 0;
  if (reset) fiber_.reset();
  if (enabled_ && !fiber_) start();
  if (enabled_) array_.agenda.wake(*this);
  if (!enabled_ && std::exchange(ready_, false)) std::erase(array_.ready_cores, this);
}

void CoreActor::start() {
  fiber_ = std::make_unique<Fiber>(Services::main, this);
  wait_ = Wait::nothing;
  if (array_.clock != nullptr) time_services();
  if (array_.options().check_objects) start_sanitizer();
}

void CoreActor::start_sanitizer() {
  std::vector<Byte*> object_addresses;
  for (const Slot& slot : stand_in_.slots) {
    for (const Slot::Object object : slot.objects) {
      object_addresses.push_back(find(object.address, object.bytes));
      if (object_addresses.back() == nullptr)
        fail("{} cannot reach the object of {} at {}", name(), slot.text, hex(object.address));
    }
  }
  sanitizer_ = std::make_unique<ObjectSanitizer>(stand_in_.slots, object_addresses, array_.options().seed,
                                                 array_.options().samples_objects);
}

CoreActor* CoreActor::cascade_peer(bool output) const {
  namespace bits = hw::cascade_control;
  const bool along_row = (output ? bits::to_east : bits::from_west).get(tile.cascade_control) != 0;
  const hw::Bundle downstream = along_row ? hw::Bundle::east : hw::Bundle::south;
  const Coord at = hw::neighbour(tile.at, output ? downstream : hw::opposite(downstream));
  if (!array_.target().contains(at)) return nullptr;
  const Tile& other = array_.tile(at);
  const bool meets = ((output ? bits::from_west : bits::to_east).get(other.cascade_control) != 0) == along_row;
  return meets ? other.core.get() : nullptr;
}

bool CoreActor::may_release(const Lock& lock) const {
  const auto id = std::ranges::find(locks_, &lock) - locks_.begin();
  if (id == std::ssize(locks_)) return false;
  // A slot without objects is a user's lock, which the core both takes and gives. With no slots, nothing is known.
  const auto uses = [&](const Slot& slot) {
    return slot.release == id || (slot.acquire == id && slot.objects.empty());
  };
  return stand_in_.slots.empty() || std::ranges::any_of(stand_in_.slots, uses);
}

bool CoreActor::can_go_on() const {
  const auto held = [](const Cascade& link) { return static_cast<int>(link.put - link.taken); };
  switch (wait_) {
    case Wait::lock:
      return awaited_lock_->available(awaited_operand_);
    case Wait::stream_in:
      return !sink.queue.empty();
    case Wait::stream_out:
      return source.queue.size() < port_depth(array_) + array_.port_slack();
    case Wait::cascade_in:
      return held(cascade_in_) > 0;
    case Wait::cascade_out:
      return cascade_peer(true) != nullptr && held(cascade_peer(true)->cascade_in_) < port_depth(array_);
    default:
      return array_.clock == nullptr || array_.clock->now() >= busy_until_;
  }
}

void CoreActor::step() {
  if (!enabled_ || ready_) return;
  ready_ = wait_ == Wait::lock ? awaited_lock_->available(awaited_operand_) : can_go_on();
  if (ready_) {
    array_.ready_cores.push_back(this);
  } else if (wait_ == Wait::lock) {
    awaited_lock_->waiters.add(*this);
  }
}

void CoreActor::work(Runner& runner) noexcept {
  using Wall = std::chrono::steady_clock;
  // The first slice is start-up. The next three are timed, and then a sample, to decide whether threads are worthwhile.
  const bool timed = time_slices_ != 0 && (time_slices_ < 4 || time_slices_ % slices_per_sample == 0);
  const Wall::time_point start = timed ? Wall::now() : Wall::time_point{};
  ++time_slices_;
  calls_left_in_slice_ = array_.burst;
  shares_locks_ = array_.cores_run_together;
  if (sanitizer_) sanitizer_->copy_in();
  crash_ = runner.run(*fiber_, program_);
  if (sanitizer_) sanitizer_->copy_out();
  if (timed) typical_time_slice_ = (typical_time_slice_ + (Wall::now() - start)) / 2;
}

void CoreActor::finish_time_slice() {
  if (crash_.signal != 0 || !fault_.empty() || (sanitizer_ && !sanitizer_->breach().empty())) throw_fault();
  for (; changed_locks_ != 0; changed_locks_ &= changed_locks_ - 1)
    locks_[static_cast<std::size_t>(std::countr_zero(changed_locks_))]->waiters.wake_all(array_.agenda);
  if (std::exchange(used_ports_, false)) {
    for (Actor* const other : std::array<Actor*, 4>{&source, sink.feeder, cascade_peer(false), cascade_peer(true)})
      if (other != nullptr) array_.agenda.wake(*other);
  }
  ready_ = false;
  step();
}

[[gnu::noinline]] void CoreActor::throw_fault() const {
  const bool crashed = crash_.signal != 0;
  const auto addresses = program_.in_file(crashed ? std::span(&crash_.instruction, 1) : std::span(calls_));
  const std::string place = stand_in_.place_of ? stand_in_.place_of(addresses) : "";
  const std::string what = crashed ? explain_crash() : fault_.empty() ? sanitizer_->breach() : fault_;
  fail("{} {}{}{}", name(), what, place.empty() ? "" : ", ", place);
}

std::string CoreActor::explain_crash() const {
  switch (crash_.signal) {
    case overtime_signal:
      return spell("ran for more than the time limit of ", array_.options().time_limit.count(), " ms without waiting");
    case SIGFPE:
      return "crashed on an arithmetic fault, such as a division by zero (SIGFPE)";
    case SIGABRT:
      return "aborted (SIGABRT)";
    case SIGBUS:
      return "crashed on a bad memory access (SIGBUS)";
    case SIGSEGV:
      break;
    default:
      return "crashed on a trap or an illegal instruction (SIGILL)";
  }
  if (fiber_->in_guard(crash_.address))
    return spell("overflowed its stack of ", Fiber::stack_bytes / 1024, " KiB in the simulator");
  const std::string breach = sanitizer_ ? sanitizer_->explain(crash_.address, "reads or writes")
                                        : array_.guarded.explain(crash_.address, "reads or writes");
  return breach.empty() ? "crashed on a bad memory access (SIGSEGV)" : breach;
}

}  // namespace libsteel::sim
