#include "backend/lower.hpp"
#include "base/process_local.hpp"
#include "runtime/xrt/contexts.hpp"
#include "runtime/xrt/npu.hpp"

namespace libsteel::npu {
namespace {

xrt::device first_device() {
  try {
    return xrt::device(0);
  } catch (const std::exception& error) {
    fail(
        "this machine has an NPU, but XRT cannot open it; that needs XRT's XDNA plug-in, access to "
        "/dev/accel and 64 MiB of locked memory (ulimit -l): {}",
        error.what());
  }
}

Target target_of(const std::string& name) {
  if (const std::optional<Target> target = target_named(name)) return *target;
  fail("XRT's first device is '{}', which is no NPU that steel knows", name);
}

/// What all engines of a process share, as they share the driver's contexts.
struct Card {
  xrt::device device = first_device();
  std::string name = device.get_info<xrt::info::device::name>();
  Target target = target_of(name);
  Buffers buffers{device};
  Contexts contexts{device, buffers, target.generation};
};

std::shared_ptr<Card> shared_card() {
  static std::mutex mutex;
  static std::weak_ptr<Card> latest;
  static unsigned fork_depth = 0;
  const std::scoped_lock lock(mutex);
  if (std::exchange(fork_depth, base::fork_depth()) != base::fork_depth()) latest.reset();
  std::shared_ptr<Card> card = latest.lock();
  if (!card) latest = card = std::make_shared<Card>();
  return card;
}

class XrtEngine final : public Engine {
 public:
  [[nodiscard]] std::string_view name() const override { return card_->name; }
  [[nodiscard]] bool is_simulator() const override { return false; }
  [[nodiscard]] std::span<const Target> targets() const override { return {&card_->target, 1}; }

  std::unique_ptr<host::Allocation> allocate(std::size_t bytes) override { return card().buffers.allocate(bytes); }
  std::unique_ptr<host::Allocation> pin(host::Memory memory) override { return card().buffers.pin(memory); }
  [[nodiscard]] bool reaches(host::Memory memory, bool written) const override {
    return card().buffers.reach(memory, written);
  }
  void synchronize(host::Memory memory) const override { card().buffers.synchronize(memory); }

  std::unique_ptr<host::Context> configure(const ir::Design& design, const backend::Binaries& binaries) override {
    const backend::WholeXclbin whole = binaries.xclbin();
    if (!whole.keeps_state && !backend::carries_state(design)) return configure_xclbin(whole.bytes);
    formats::Xclbin xclbin = formats::read_xclbin(whole.bytes);
    formats::Configuration starts = backend::withhold_starts(design, xclbin.configuration);
    return card().contexts.configure(formats::write_xclbin(xclbin), std::move(starts));
  }
  std::unique_ptr<host::Context> configure_xclbin(Bytes xclbin) override {
    return card().contexts.configure(xclbin, {});
  }

 private:
  [[nodiscard]] Card& card() const {
    require_own_process(kept_.is_inherited());
    return *card_;
  }

  base::ProcessLocal<std::shared_ptr<Card>> kept_;
  Card* card_ = kept_.emplace(shared_card()).get();
};

}  // namespace

host::Handle open() {
  require_driver();
  try {
    return host::Handle{new XrtEngine};
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail("XRT cannot tell which NPU this is: {}", error.what());
  }
}

}  // namespace libsteel::npu
