#include "support/running.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ops/gemm_tiling.hpp>

#include <nlohmann/json.hpp>

#include <limits>

namespace libsteel::test {
namespace {

using Chunk = Array<std::int32_t, 256>;

constexpr Machine roomy{.clock_ghz = 1, .dram_gb_per_s = 1000, .dispatch_us = 0};

/// Copies each row of `words` through a memory tile, on a channel of its own.
Timeline copied(Target target, const Machine& machine, int rows, int words) {
  const LoadedDesign run = Device::timed(target, machine).load(compile(target, [&](Program& p) {
    const auto in = object_fifos<Chunk>(p, "in", rows);
    Several<ObjectFifo<Chunk>> out;
    for (const auto& fifo : in) out.push(fifo.cons().forward());
    return Runtime{p, [&](In<Array<std::int32_t, dynamic>> x, Out<Array<std::int32_t, dynamic>> y) {
                     for (int i = 0; i < rows; ++i) {
                       in[i].fill(x, {i * words, {words}, {1}});
                       out[i].drain(y, {i * words, {words}, {1}});
                     }
                   }};
  }));
  const Words x = numbers(static_cast<std::size_t>(rows) * words);
  Words y(x.size());
  run(x, y);
  CHECK((x == y));
  return run.timeline();
}

/// Adds `turns` times to each vector, between two events.
constexpr Kernel<const Chunk, Chunk, int> toil{"toil", source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void toil(const int* x, int* y, int turns) {
    event0();
    for (int i = 0; i < 256; i += 16) {
      auto v = aie::load_v<16>(x + i);
      for (int turn = 0; turn < turns; ++turn) v = aie::add(v, 1);
      aie::store_v(y + i, v);
    }
    event1();
  })")};

/// A core has one input stream, so the terms of a sum lie side by side.
constexpr Kernel<const Array<std::int32_t, 2, 1024>, Array<std::int32_t, 1024>> add_pairs{"add_pairs", source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void add_pairs(const int* x, int* y) {
    for (int i = 0; i < 1024; i += 16) {
      const auto both = aie::load_v<32>(x + 2 * i);
      aie::store_v(y + i, aie::add(aie::filter_even(both, 1), aie::filter_odd(both, 1)));
    }
  })")};

constexpr const char* odd_name = "a\"b\\c\n</\xff";

struct Toiler {
  LoadedDesign run = Device::timed(npu1, roomy).load(compile(npu1, [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    const Parameter<std::int32_t> turns{p, "turns"};
    const auto body = [](Core& core, auto from, auto to, auto count) {
      for ([[maybe_unused]] auto object : core.loop(64)) {
        const auto x = from.acquire();
        toil(x, to.acquire(), count);
        from.release();
        to.release();
      }
    };
    Worker{p, odd_name, body, in.cons(), out.prod(), turns};
    using Whole = Array<std::int32_t, 64, Chunk::size>;
    return Runtime{p, [&](In<Whole> x, Out<Whole> y, ScalarIn<std::int32_t> count) {
                     turns.set(count);
                     in.fill(x);
                     out.drain(y);
                   }};
  }));

  Timeline operator()(int turns) const {
    const Words x = numbers(std::size_t{64} * Chunk::size);
    Words y(x.size());
    run(x, y, turns);
    CHECK(y.back() == x.back() + turns);
    return run.timeline();
  }
};

}  // namespace

TEST_CASE("a stream carries a word a cycle on npu1, and two on npu2") {
  constexpr int words = 1 << 16;
  for (const Target target : {npu1, npu2}) {
    const double more = copied(target, roomy, 1, 2 * words).cycles - copied(target, roomy, 1, words).cycles;
    const double ideal = words / cost::width(target.generation);
    CHECK(more > 1.05 * ideal);
    CHECK(more < 1.2 * ideal);  // each object of 1 KiB has its start-up
  }
  CHECK_CONTAINS(copied(npu1, roomy, 1, words).bottleneck, "the stream from MM2S");
}

TEST_CASE("channels share DRAM, whose bandwidth does not depend on the clock") {
  constexpr int rows = 4, words = 1 << 18;
  for (const double clock : {1.0, 1.8}) {
    for (const bool each_way : {true, false}) {
      const Timeline timeline = copied(npu1, {clock, 2, each_way, false, 0}, rows, words);
      CHECK(timeline.seconds() / (4.0 * rows * words / 2e9) == doctest::Approx(each_way ? 1 : 2).epsilon(0.02));
      CHECK_CONTAINS(timeline.bottleneck, "DRAM takes");
    }
  }
}

TEST_CASE("short runs waste DRAM, and most when they lie a multiple of 4 KiB apart") {
  using Data = Array<std::int32_t, dynamic>;
  static constexpr int runs = 1024;
  const auto bytes_per_run = [](int words, int stride) {
    const LoadedDesign run = Device::timed(npu1, {1, 0.1, true, false, 0}).load(compile(npu1, [&](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"};
      const ObjectFifo<Chunk> out = in.cons().forward();
      return Runtime{p, [&](In<Data> x, Out<Data> y) {
                       in.fill(x, {0, {runs, words}, {stride, 1}});
                       out.drain(y);
                     }};
    }));
    Words y(static_cast<std::size_t>(runs) * words);
    run(Words(static_cast<std::size_t>(runs) * stride), y);
    return run.timeline().seconds() * 0.1e9 / runs;
  };
  CHECK(bytes_per_run(4, 1040) == doctest::Approx(cost::dram_run_bytes).epsilon(0.05));
  CHECK(bytes_per_run(4, 1024) == doctest::Approx(cost::aliased_run_bytes).epsilon(0.05));
  CHECK(bytes_per_run(128, 1024) == doctest::Approx(512).epsilon(0.05));
}

TEST_CASE("a small call is all dispatch") {
  const Timeline timeline = copied(npu2, typical_machine(Generation::npu2), 1, 256);
  CHECK_CONTAINS(timeline.report(), "predicted at 1.8 GHz");
  CHECK_CONTAINS(timeline.report(), "bottleneck: dispatch takes");
  CHECK(timeline.first_input > cost::shim_start[1]);
  CHECK(timeline.inputs_flowing == timeline.first_input);
  CHECK(timeline.first_output > timeline.first_input + 128);
  CHECK(timeline.first_output < timeline.cycles);
}

TEST_CASE("the report puts alike workers and fifos on one line, and keeps the odd ones apart") {
  Timeline timeline;
  timeline.bottleneck = "none";
  for (int i = 0; i < 12; ++i) {
    const std::string number = std::to_string(i);
    const double busy = i == 7 ? 0.3 : 0.9 + 0.02 * (i % 3);
    timeline.workers.push_back({"worker 'w" + number + "'", busy, 1 - busy, i == 5 ? "space" : "data in " + number});
    timeline.fifos.push_back({"fifo 'a" + number + "'", {i / 4, i == 3 ? 1 : 2}, 2, 1 + i % 2, i == 9 ? 1.9 : 0.5});
  }
  CHECK(timeline.report() ==
        "predicted at 1 GHz: 0.00 us, of which 0.00 us is dispatch\n"
        "worker 'w0' and 9 like it: 90 to 94% busy, 6 to 10% stalled, most for data in 0\n"
        "worker 'w5': 94% busy, 6% stalled, most for space\n"
        "worker 'w7': 30% busy, 70% stalled, most for data in 7\n"
        "fifo 'a0' on tile (0,2) and 9 like it: 0.50 of 2 objects wait on average, and 2 at most\n"
        "fifo 'a3' on tile (0,1): 0.50 of 2 objects wait on average, and 2 at most\n"
        "fifo 'a9' on tile (2,2): 1.90 of 2 objects wait on average, and 2 at most\n"
        "bottleneck: none\n");
  timeline.workers.resize(2);
  CHECK_CONTAINS(timeline.report(), "worker 'w1': 92% busy");
}

TEST_CASE_FIXTURE(Toiler, "a core's time follows the work that its kernel does") {
  CHECK_ERROR(run.timeline(), "there is no timeline until a call");
  const Timeline heavy = (*this)(200);
  const std::vector<Timeline::Span> regions = heavy.spans(Timeline::region);
  REQUIRE(regions.size() == 64);
  CHECK(regions[5].cycles == doctest::Approx(16 * 200 * 2).epsilon(0.1));  // each sum waits for the one before
  CHECK(heavy.workers.at(0).busy > 0.95);
  CHECK_CONTAINS(heavy.bottleneck, "spread its work over more cores");
  CHECK(heavy.fifos.size() == 2);
  for (const Timeline::Fifo& fifo : heavy.fifos) {
    CHECK(fifo.depth == 2);
    CHECK((fifo.name == "data in fifo 'in'" ? fifo.mean > 0.85 : fifo.mean < 0.05));
  }

  const Timeline light = (*this)(0);
  CHECK(light.workers.at(0).stalled > 0.2);
  CHECK_CONTAINS(light.workers.at(0).waits_for, "data in fifo 'in'");
  CHECK((*this)(0).cycles == doctest::Approx(light.cycles));
}

TEST_CASE_FIXTURE(Toiler, "the JSON keeps names as text, and a track's spans apart") {
  const nlohmann::json events = nlohmann::json::parse((*this)(3).json()).at("traceEvents");
  int named = 0, regions = 0, overlaps = 0;
  double end = 0;
  for (const nlohmann::json& event : events) {
    if (event.at("ph") == "M") {
      named += event.at("args").at("name").get<std::string>().starts_with("worker 'a\"b\\c") ? 1 : 0;
      end = 0;
      continue;
    }
    regions += event.at("name").get<std::string>() == Timeline::region ? 1 : 0;
    overlaps += event.at("ts").get<double>() < end - 1e-6 ? 1 : 0;
    end = event.at("ts").get<double>() + event.at("dur").get<double>();
  }
  CHECK(named == 2);
  CHECK(regions == 64);
  CHECK(overlaps == 0);
}

TEST_CASE("a core's ports take time, and deliver before an object would be full") {
  const LoadedDesign run = Device::timed(npu1, roomy).load(compile(npu1, [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    Worker{p, "pass", [](Core&, auto from, auto to) { to.put(from.get()); }, in.cons().stream(), out.prod().stream()};
    fill_and_drain<1024>(p, in, out);
  }));
  const Words x = numbers(1024);
  Words y(x.size());
  run(x, y);
  CHECK((x == y));
  const Timeline timeline = run.timeline();
  CHECK(timeline.first_output - timeline.first_input < Chunk::size);
  CHECK(timeline.workers.at(0).busy * timeline.cycles == doctest::Approx(2 * 1024).epsilon(0.01));
}

TEST_CASE("of two vector additions, that on streams delivers its first sum much earlier than that on buffers") {
  using Vector = Array<std::int32_t, 1024>;
  using Pair = Array<std::int32_t, 2, Vector::size>;
  const auto latency = [](bool streams) {
    const LoadedDesign run = Device::timed(npu1).load(compile(npu1, [&](Program& p) {
      const ObjectFifo<Pair> terms{p, "terms"};
      const ObjectFifo<Vector> sums{p, "sums"};
      const auto on_streams = [](Core&, auto from, auto to) {
        const auto first = from.get();
        to.put(first + from.get());
      };
      const auto on_buffers = [](Core&, auto from, auto to) {
        const auto both = from.acquire();
        add_pairs(both, to.acquire());
        from.release();
        to.release();
      };
      if (streams) Worker{p, "add", on_streams, terms.cons().stream(), sums.prod().stream()};
      if (!streams) Worker{p, "add", on_buffers, terms.cons(), sums.prod()};
      return Runtime{p, [&](In<Pair> x, Out<Vector> y) {
                       sums.drain(y);
                       terms.fill(x);
                     }};
    }));
    const Words x = numbers(Pair::size);
    Words y(Vector::size);
    run(x, y);
    CHECK(y.back() == x.back() + x[Pair::size - 2]);
    return run.timeline().first_output - run.timeline().first_input;
  };
  const double on_streams = latency(true), on_buffers = latency(false);
  MESSAGE("the first sum arrives after ", on_streams, " cycles on streams, and ", on_buffers, " on buffers");
  CHECK(on_buffers > Pair::size);
  CHECK(on_streams < on_buffers / 20);
}

TEST_CASE("only a timed device has a timeline, and only a real machine is timed") {
  const Image image = compile(npu1, [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"};
    fill_and_drain<256>(p, in, in.cons().forward());
  });
  CHECK_ERROR(Device::simulator(npu1).load(image).timeline(), "only a design on a timed or a traced device");
  CHECK_ERROR(Device::timed(npu1, {}), "the clock must be");
  CHECK_ERROR(Device::timed(npu1, {1, std::numeric_limits<double>::quiet_NaN()}), "the bandwidth of DRAM must be");
  CHECK_ERROR(Device::timed(npu1, {.clock_ghz = 1, .dram_gb_per_s = 1, .dispatch_us = -1}), "dispatch must take");
}

TEST_CASE("gemm's tiles grow where DRAM is slow, and deepen where it is fast") {
  constexpr auto int8 = steel_kernels::Factors::int8;
  constexpr ops::GemmTiling starved = ops::gemm_tiling(npu2, int8, {1.8, 10}),
                            fed = ops::gemm_tiling(npu2, int8, {1.8, 500});
  CHECK(starved.m * starved.n > 2 * fed.m * fed.n);
  CHECK(starved.k < fed.k);
  // Without its strips, the tile of int8 on npu1 would leave its cores waiting for their sums to go.
  ops::GemmTiling tiling = ops::gemm_tiling(npu1, int8, {1, 15});
  CHECK(2e-3 * ops::gemm_rate(tiling, int8, npu1, {1, 15}) > 4.65);
  tiling.hands_over_strips = false;
  CHECK(2e-3 * ops::gemm_rate(tiling, int8, npu1, {1, 15}) < 4.57);
  // The tile that Taka et al. ran at 4.42 TOPS.
  CHECK(2e-3 * ops::gemm_rate({80, 88, 96, 80, 352}, int8, npu1, {1, 15, true, true}) ==
        doctest::Approx(4.42).epsilon(0.15));
}

}  // namespace libsteel::test
