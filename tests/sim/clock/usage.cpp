// What a timed device charges beyond one run: switches, batches, and operators that run twice.
#include "support/running.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ops/elementwise.hpp>
#include <steel/ops/rows.hpp>

#include <algorithm>

namespace libsteel::test {
namespace {

constexpr Machine machine{.clock_ghz = 1, .dram_gb_per_s = 50, .dispatch_us = 100, .chained_us = 30, .switch_us = 2000};

Image forwarder(Target target) {
  return compile(target, [](Program& p) {
    const ObjectFifo<Array<std::int32_t, 256>> in{p, "in"};
    fill_and_drain<256>(p, in, in.cons().forward());
  });
}

double microseconds(const Device& device, const auto& action) {
  const double before = device.usage().seconds;
  action();
  return 1e6 * (device.usage().seconds - before);
}

doctest::Approx about(double value) { return doctest::Approx(value).epsilon(1e-6); }

TEST_CASE("a timed device charges each dispatch and each switch, and less for a chained call on npu2") {
  for (const Target target : {npu1, npu2}) {
    const Device device = Device::timed(target, machine);
    const LoadedDesign a = device.load(forwarder(target)), b = device.load(forwarder(target));
    Words x(256), y(256);
    const auto on_array = [](const LoadedDesign& run) { return run.timeline().cycles / 1e3; };
    const double first = microseconds(device, [&] { a(x, y); });
    CHECK(first == about(100 + on_array(a)));
    const double switched = microseconds(device, [&] { b(x, y); });
    CHECK(switched == about(2100 + on_array(b)));

    // A chain holds 16 calls, so these are two.
    CallBatch batch;
    for (int call = 0; call < 18; ++call) batch.add(b, x, y);
    const double batched = microseconds(device, batch);
    CHECK(batched == about((target == npu1 ? 18 * 100 : 2 * 100 + 16 * 30) + on_array(b)));
    CHECK(batched == about(1e6 * b.timeline().seconds()));
    CHECK(on_array(b) > 9 * on_array(a));
  }
  CHECK_ERROR(Device::timed(npu2, {.clock_ghz = 1, .dram_gb_per_s = 1, .switch_us = -1}), "a switch or a dispatch");
}

/// `call(rows)` has whole blocks at 64 rows, and a ragged rest at 65.
void check_ragged_call(const Device& device, const LoadedDesign& design, const auto& call) {
  call(64);
  const Timeline whole = design.timeline();
  const Usage before = device.usage();
  const double charged = microseconds(device, [&] { call(65); });
  const Timeline ragged = design.timeline();
  CHECK(device.usage().dispatches == before.dispatches + 2);
  CHECK(device.usage().copied_bytes >= before.copied_bytes + 2 * 2048 * 2);
  CHECK(ragged.cycles > whole.cycles);
  CHECK(1e6 * ragged.seconds() == about(charged));
  CHECK(ragged.workers.size() == whole.workers.size());

  // A worker's spans cover both runs in order, and add up to its share.
  const Timeline::Worker& worker = ragged.workers.at(0);
  double busy = 0, end = 0;
  for (const Timeline::Span& span : std::ranges::find(ragged.tracks, worker.name, &Timeline::Track::name)->spans) {
    CHECK(span.start >= end - 1e-6);
    end = span.start + span.cycles;
    if (ragged.names[span.name] == "busy") busy += span.cycles;
  }
  CHECK(end > whole.cycles);
  CHECK(busy == doctest::Approx(worker.busy * ragged.cycles).epsilon(0.02));
}

TEST_CASE("the timeline of an operator covers both runs of a ragged call, whose padding counts as copied") {
  const Device device = Device::timed(npu2);
  auto x = device.tensor<bfloat16>({65, 2048}), y = device.tensor<bfloat16>({65, 2048});
  const ops::Softmax softmax{device};
  check_ragged_call(device, softmax.loaded(),
                    [&](int rows) { softmax(x.view(0, {rows, 2048}), y.view(0, {rows, 2048})); });
  const ops::Gelu gelu{device};
  check_ragged_call(device, gelu.loaded(), [&](int rows) { gelu(x.view(0, {rows, 2048}), y.view(0, {rows, 2048})); });

  const std::int64_t copied = device.usage().copied_bytes;
  gelu(x.view(0, {64, 2048}), y.view(0, {64, 2048}));
  CHECK(device.usage().copied_bytes == copied);
}

}  // namespace
}  // namespace libsteel::test
