// Prints the cycles of one call of each stock kernel: as the model predicts them, and as `Device::open()` traces them.
#include "stock_designs.hpp"

#include <steel/format.hpp>
#include <steel/host/device.hpp>
#include <steel/host/timeline.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

using namespace libsteel;

namespace {

/// The median of the regions, since a trace may lack its last events. Nothing if it has no region at all.
std::optional<double> cycles_on(const Device& device, const Image& image) {
  const LoadedDesign run = device.load(image);
  std::int32_t sent[] = {7}, received[] = {0};
  run(sent, received);
  if (received[0] != sent[0]) throw Error{"the core did not return its token"};
  std::vector<Timeline::Span> regions = run.timeline().spans(Timeline::region);
  if (regions.empty()) return std::nullopt;
  std::ranges::sort(regions, {}, &Timeline::Span::cycles);
  return regions[regions.size() / 2].cycles;
}

std::string row_of(const Device& device, const bench::StockDesign& design) {
  const Image image = design.compile(device.target());
  const std::optional<double> predicted = cycles_on(Device::timed(device.target()), image);
  if (!predicted) throw Error{"the model timed no call of the kernel"};
  const std::optional<double> traced = cycles_on(device.traced(), image);
  if (!traced) return fmt::format("{:9.0f} {:>9}", *predicted, "no trace");
  return fmt::format("{:9.0f} {:9.0f} {:9.2f}", *predicted, *traced, *traced / *predicted);
}

}  // namespace

int main() try {
  const Device device = Device::open();
  fmt::print("cycles of one call on {}\n{:40} {:>9} {:>9} {:>9}\n", device, "kernel", "predicted", "traced", "ratio");
  int status = 0;
  for (const bench::StockDesign& design : bench::stock_kernels(device.target())) {
    if (!bench::is_chosen(design)) continue;
    try {
      fmt::print("{:40} {}\n", design.name, row_of(device, design));
    } catch (const Error& error) {
      fmt::print("{:40} FAILED: {}\n", design.name, error.what());
      status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "kernel_cycles: %s\n", error.what());
  return 1;
}
