// How much each call of a graph's design moves, where the rates are known and where they are not.
#include "adf/bench.hpp"
#include "support/support.hpp"

#include <steel/host/timeline.hpp>
#include <steel/steel.hpp>

#include <array>
#include <cstdlib>
#include <deque>
#include <random>

namespace {

using namespace adf_test;
using namespace libsteel::test;

void declare_rates(const kernel& which, unsigned samples) {
  for (std::size_t i = 0; i < which.in.size(); ++i) samples_per_iteration(which.in[i]) = samples;
  samples_per_iteration(which.out[0]) = samples;
}

void size_buffers(const kernel& which, unsigned samples) {
  for (std::size_t i = 0; i < which.in.size(); ++i) dimensions(which.in[i]) = {samples};
  dimensions(which.out[0]) = {samples};
}

constexpr int block = 1024, million = 1 << 20;
using Block = steel::Array<int32, block>;
using Million = steel::Array<int32, million>;

constexpr steel::Kernel<const Block, const Block, Block> add_blocks{"add_blocks", steel::source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void add_blocks(const int32_t* __restrict a, const int32_t* __restrict b, int32_t* __restrict sums) {
    for (int i = 0; i < 1024; i += 16) aie::store_v(sums + i, aie::add(aie::load_v<16>(a + i), aie::load_v<16>(b + i)));
  }
)")};

/// a + 2 * b, on two cores.
auto two_additions(steel::Program& p) {
  steel::ObjectFifo<Block> a{p, "a"}, b{p, "b"}, half{p, "half"}, sums{p, "sums"};
  const auto body = [](steel::Core&, auto left, auto right, auto out) {
    auto x = left.acquire();
    auto y = right.acquire();
    add_blocks(x, y, out.acquire());
    left.release();
    right.release();
    out.release();
  };
  steel::Worker{p, "first", body, a.cons(), b.cons(), half.prod()};
  steel::Worker{p, "second", body, half.cons(), b.cons(), sums.prod()};
  return steel::Runtime{p, [&](steel::In<Million> x, steel::In<Million> y, steel::Out<Million> sum) {
                          a.fill(x);
                          b.fill(y);
                          sums.drain(sum);
                        }};
}

}  // namespace

TEST_CASE("a million samples take one dispatch, and about as long as in the same design of the DSL") {
  const std::vector<int32> a = counting(million), b = counting(million, 5, 2), expected = counting(million, 10, 5);
  Bench bench;
  const kernel first = Bench::make(kernels::add_buffers), second = Bench::make(kernels::add_buffers);
  const input_gmio more = input_gmio::create("more");
  connect(bench.in.out[0], first.in[0]);
  connect(first.out[0], second.in[0]);
  connect(second.out[0], bench.out.in[0]);
  for (const kernel& each : {first, second}) connect(more.out[0], each.in[1]), size_buffers(each, block);
  bench.init();
  for (int at = 0; at < million; at += million / 4) more.gm2aie(&b[at], sizeof(int32) * million / 4);
  CHECK((bench.through(a, million / block) == expected));
  bench.end();
  CHECK(bench.device.usage().dispatches == 1);

  const steel::LoadedDesign design = steel::Device::timed(steel::npu1).load(steel::compile(steel::npu1, two_additions));
  std::vector<int32> sums(million);
  design(a, b, sums);
  CHECK((sums == expected));
  CHECK(steel_adf::timeline(bench).seconds() / design.timeline().seconds() == doctest::Approx(1).epsilon(0.2).scale(0));
}

TEST_CASE("a stream's declared rate is kept to") {
  Bench bench;
  const kernel step = Bench::make(kernels::increase_stream<4>);
  const Increase before(6);
  connect(bench.in.out[0], before.in);
  connect(before.out, step.in[0]);
  connect(step.out[0], bench.out.in[0]);
  declare_rates(step, 4);
  bench.init();
  // An iteration is 12 samples.
  CHECK(bench.through(counting(12'000), 1000) == counting(12'000, 2));
  CHECK(bench.device.usage().dispatches == 1);
  // The simulator can also stop within one.
  std::vector<int32> part(4);
  bench.in.gm2aie(counting(6).data(), 24);
  bench.run(1);
  bench.out.aie2gm(part.data(), 16);
  CHECK(part == counting(4, 2));
  CHECK_ERROR(bench.wait(), "the data given to GMIO 'in' is used up");

  for (const auto& [samples, cause] :
       {std::pair{3, "moves at least 4 samples through in[0] in a call, but its samples_per_iteration is 3"},
        {6, "moves only 4 samples through in[0]"}}) {
    declare_rates(step, samples);
    bench.init();
    CHECK_ERROR(bench.through(counting(6), 1), cause);
  }
}

TEST_CASE("a stream with a declared rate takes about as long as a buffer of that size") {
  const auto cycles_of = [](auto* function, auto* give_size) {
    Bench bench;
    const kernel step = Bench::make(function);
    connect(bench.in.out[0], step.in[0]);
    connect(step.out[0], bench.out.in[0]);
    give_size(step, 256);
    bench.init();
    CHECK(bench.through(counting(25'600), 100) == counting(25'600, 1));
    return steel_adf::timeline(bench).cycles;
  };
  CHECK(cycles_of(kernels::increase_stream<256>, declare_rates) < 1.2 * cycles_of(kernels::increase<1>, size_buffers));
}

TEST_CASE("a kernel cannot look for TLAST on a stream with a declared rate") {
  Bench bench;
  const kernel first = Bench::make(kernels::burst<int16, 2>), second = Bench::make(kernels::keep_even);
  connect(bench.in.out[0], first.in[0]);
  connect(first.out[0], second.in[0]);
  connect(second.out[0], bench.out.in[0]);
  samples_per_iteration(first.out[0]) = 2048;
  bench.init();
  CHECK_ERROR(bench.through({0}, 1), "uses TLAST on in[0]");
}

TEST_CASE("blocks need not be whole words") {
  Bench bench;
  const kernel first = Bench::make(kernels::reverse_three);
  connect(bench.in.out[0], first.in[0]);
  connect(first.out[0], bench.out.in[0]);
  bench.init();
  bench.run(3);
  std::string text = "abcdefghi";
  bench.in.gm2aie(text.data(), 4);
  bench.in.gm2aie(&text[4], 5);
  bench.out.aie2gm(text.data(), 9);
  CHECK(text == "cbafedihg");
  bench.end();
}

TEST_CASE("more inputs and outputs than the shims have channels take turns on them") {
  Bench bench;
  std::deque<Increase> steps;
  std::vector<input_gmio> ins;
  std::vector<output_gmio> outs;
  for (int i = 0; i < 10; ++i) {
    steps.emplace_back(8 + i);
    connect(ins.emplace_back(input_gmio::create("in")).out[0], steps[i].in);
    connect(steps[i].out, outs.emplace_back(output_gmio::create("out")).in[0]);
  }
  bench.init();
  bench.run(50);
  for (int i = 0; i < 10; ++i) ins[i].gm2aie(counting(400 + 50 * i, i).data(), 1600 + 200 * i);
  for (int i = 0; i < 10; ++i) {
    std::vector<int32> result(400 + 50 * i);
    outs[i].aie2gm(result.data(), 4 * result.size());
    CHECK(result == counting(400 + 50 * i, i + 1));
  }
  bench.end();
  CHECK(bench.device.usage().dispatches == 1);
}

TEST_CASE("a table is a run-time parameter, and so is another kernel's count") {
  Bench bench;
  const kernel look_up = Bench::make(kernels::look_up), counter = Bench::make(kernels::count_on),
               add = Bench::make(kernels::add_number);
  const input_port table;
  connect<parameter>(table, async(look_up.in[1]));
  connect<parameter>(counter.inout[0], add.in[1]);
  connect(bench.in.out[0], look_up.in[0]);
  connect(look_up.out[0], add.in[0]);
  connect(add.out[0], bench.out.in[0]);
  SUBCASE("with declared rates") {
    for (const kernel& each : {look_up, add})
      samples_per_iteration(each.in[0]) = samples_per_iteration(each.out[0]) = 1;
  }
  SUBCASE("without") {}
  bench.init();
  bench.update(table, counting(300, 0, 10).data(), 300);
  CHECK(bench.through({299, 0, 7}, 3) == std::vector<int32>{2991, 2, 73});
  CHECK(bench.through({1}, 1) == std::vector<int32>{14});
  bench.update(table, counting(300, 0, -1).data(), 300);
  CHECK(bench.through({299}, 1) == std::vector<int32>{-294});
  bench.end();
}

TEST_CASE("seeded graphs of several rates, with connections that skip kernels, give the sums that they describe") {
  /// Of the graph's input x: factor * x + offset.
  struct Signal {
    port<output> from;
    int factor, offset;
  };
  const char* const seeds = std::getenv("STEEL_RANDOM_GRAPHS");
  for (int seed = 0; seed < (seeds != nullptr ? std::stoi(seeds) : 4); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool declared = seed % 2 == 0;
    Bench bench;
    std::vector<Signal> signals{{bench.in.out[0], 1, 0}};
    for (unsigned left = 3 + random() % 3; left > 0; --left) {
      const unsigned kind = random() % 6, samples = std::array{16U, 32U, 48U, 96U}[random() % 4];
      const kernel next = kind == 0   ? Bench::make(kernels::increase<1>)
                          : kind == 1 ? Bench::make(kernels::increase_async)
                          : kind == 2 ? Bench::make(kernels::add_buffers)
                          : kind == 3 ? Bench::make(kernels::increase_stream<4>)
                          : kind == 4 ? Bench::make(kernels::increase_stream<32>)
                                      : Bench::make(kernels::add_streams);
      if (kind < 3) size_buffers(next, samples);
      if (declared) declare_rates(next, kind < 3 ? samples : kind == 4 ? 32 : 4);
      const Signal last = signals.back(),
                   other = next.in.size() == 2 ? signals[random() % signals.size()] : Signal{{}, 0, 1};
      connect(last.from, next.in[0]);
      if (next.in.size() == 2) connect(other.from, next.in[1]);
      signals.push_back({next.out[0], last.factor + other.factor, last.offset + other.offset});
    }
    const auto& [from, factor, offset] = signals.back();
    connect(from, bench.out.in[0]);
    bench.init();
    CHECK(error_of([&] {
            CHECK(bench.through(counting(9600), -1) == counting(9600, offset, factor));
            CHECK(bench.through(counting(96), {}) == counting(96, offset, factor));
            bench.end();
          }) == "");
    if (declared) CHECK(bench.device.usage().dispatches == 2);
  }
}
