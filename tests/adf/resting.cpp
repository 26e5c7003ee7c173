// How far a graph gets before it rests, where only its kernels know their rates.
#include "adf/bench.hpp"
#include "support/support.hpp"

#include <steel/host/timeline.hpp>

#include <algorithm>

namespace {

using namespace adf_test;
using namespace libsteel::test;

constexpr int many = 100'000;

/// Has two kernels that pass a burst from one to the other on one core.
template <class T, int Value>
int32 samples_in_burst() {
  Bench bench;
  const kernel first = Bench::make(kernels::burst<T, Value>), second = Bench::make(kernels::count_burst<T, Value>);
  location<kernel>(first) = location<kernel>(second);
  connect(bench.in.out[0], first.in[0]);
  connect(first.out[0], second.in[0]);
  connect(second.out[0], bench.out.in[0]);
  bench.init();
  return bench.through({0}, 1)[0];
}

}  // namespace

TEST_CASE("an output that the host does not read yet holds no other back") {
  const TemporaryFolder folder;
  Bench bench;
  const kernel step = Bench::make(kernels::increase_stream<4>), next = Bench::make(kernels::increase_stream<4>);
  const output_gmio later = output_gmio::create("later");
  connect(bench.in.out[0], step.in[0]);
  connect(step.out[0], next.in[0]);
  connect(step.out[0], later.in[0]);
  connect(step.out[0], output_plio::create(plio_32_bits, folder / "out.txt").in[0]);
  connect(next.out[0], bench.out.in[0]);
  bench.init();
  CHECK((bench.through(counting(many), -1) == counting(many, 2)));
  bench.in.gm2aie(counting(many).data(), sizeof(int32) * many);
  bench.end();
  CHECK(std::ranges::count(read_text(folder / "out.txt"), '\n') == 2 * many);
}

TEST_CASE("the host's reading paces a kernel that sends for ever") {
  Bench bench;
  const kernel counter = Bench::make(kernels::count_from);
  connect(bench.in.out[0], counter.in[0]);
  connect(counter.out[0], bench.out.in[0]);
  bench.init();
  CHECK(bench.through({7}, -1) == std::vector<int32>{7});
  std::vector<int32> more(many);
  bench.out.aie2gm(more.data(), sizeof(int32) * many);
  CHECK((more == counting(many, 8)));
  bench.end();
}

TEST_CASE("data that was given before an asynchronous update sees the old value") {
  Bench bench;
  const Increase after(128);
  kernel add;
  int first = many / 128 * 128, begun = 0;
  SUBCASE("on streams") { add = Bench::make(kernels::add_number), begun = 1; }
  SUBCASE("in a part of an iteration") {
    add = Bench::make(kernels::add_to_block);
    dimensions(add.in[0]) = dimensions(add.out[0]) = {32};
    first += 64;
  }
  const input_port number;
  connect<parameter>(number, async(add.in[1]));
  connect(bench.in.out[0], add.in[0]);
  connect(add.out[0], after.in);
  connect(after.out, bench.out.in[0]);
  bench.init();
  bench.run();
  std::vector<int32> sums(first + 128 - first % 128);
  bench.update(number, 10);
  bench.in.gm2aie(sums.data(), sizeof(int32) * first);
  bench.update(number, 20);
  bench.in.gm2aie(sums.data(), sizeof(int32) * (sums.size() - first));
  bench.out.aie2gm(sums.data(), sizeof(int32) * sums.size());
  CHECK(std::ranges::count(sums, 11) == first + begun);
  CHECK(sums.back() == 21);
}

TEST_CASE("a stream holds 4 KiB of any samples") {
  constexpr auto like_a_mark = static_cast<int32>(steel_adf::Piece::mark);
  CHECK(samples_in_burst<int8, 3>() == 4096);
  CHECK(samples_in_burst<int32, like_a_mark>() == 1024);
}

TEST_CASE("the timed run has the same input, however much of it each call took") {
  Bench bench;
  const kernel check = Bench::make(kernels::check_order), slow = Bench::make(kernels::increase_stream<4>);
  connect(bench.in.out[0], check.in[0]);
  connect(check.out[0], slow.in[0]);
  connect(slow.out[0], bench.out.in[0]);
  repetition_count(check) = 4000;
  bench.init();
  bench.in.gm2aie(counting(12'000).data(), 48'000);
  for (int turn = 0; turn < 3; ++turn) bench.run(1), bench.wait(1);
  bench.run(5000);
  bench.wait(1);
  CHECK(steel_adf::timeline(bench).first_output > 0);
  CHECK_ERROR(bench.end(), "is used up");
}
