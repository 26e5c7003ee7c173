// What an inference engine needs: views, loans, constants, batches and calls in the background.
#include "designs.hpp"
#include "support/support.hpp"

#include <steel/host/device.hpp>

#include <algorithm>
#include <array>

namespace libsteel {
namespace {

using test::counting;
using test::Ints;

Ints elements(const auto& tensor) { return {tensor.begin(), tensor.end()}; }

struct Serving {
  Device device = Device::open();
  LoadedDesign run = device.load(test::movers());

  Tensor<int> holding(const Ints& values) const {
    Tensor<int> tensor = device.tensor<int>(values.size());
    std::ranges::copy(values, tensor.begin());
    return tensor;
  }
};

TEST_CASE_FIXTURE(Serving, "every call sees what the host last wrote through an old pointer") {
  Tensor<int> a = device.tensor<int>(48), c = device.tensor<int>(48);
  int* const in = a.data();
  int* const out = c.data();
  for (int call = 1; call < 4; ++call) {
    std::fill_n(in, 48, call);
    std::fill_n(out, 48, -call);
    run["half"](a, c);
    CHECK(std::count(out, out + 24, call) == 24);
    CHECK(std::count(out + 24, out + 48, -call) == 24);
  }
}

TEST_CASE_FIXTURE(Serving, "views of one tensor are inputs and outputs") {
  Tensor<int> arena = holding(counting(256, 0));
  CHECK(device.reaches(arena.view(64, {6, 8})));
  run(std::as_const(arena).view(0, {6, 8}), arena.view(64, {6, 8}));
  CHECK(Ints(&arena[64], &arena[112]) == counting(48, 0));

  run(arena.view(0, {6, 8}, {1, 6}), arena.view(129, {6, 8}, {16, 1}));
  CHECK(!device.reaches(arena.view(0, {6, 8}, {1, 6})));
  CHECK(arena[129 + 2 * 16 + 3] == 2 + 3 * 6);
  CHECK(arena[128] + arena[137] == 128 + 137);

  Ints c(48);
  run(arena.view(7, {6, 8}, {0, -1}), c);
  CHECK(Ints(c.end() - 8, c.end()) == Ints{7, 6, 5, 4, 3, 2, 1, 0});
  run(holding(counting(50)).view(1, 49).view(1, 48), c);
  CHECK(c == counting(48, 3));
}

TEST_CASE_FIXTURE(Serving, "a view that leaves its tensor, or writes an element twice, is refused") {
  Tensor<int> arena = device.tensor<int>(96);
  CHECK_ERROR(arena.view(49, {6, 8}), "a view of shape 6 x 8 at offset 49 leaves its 96 elements");
  CHECK_ERROR(arena.view(-1, 4), "leaves");
  CHECK_ERROR(arena.view(2, 4, -1), "leaves");
  CHECK_ERROR(arena.view(0, {3, 3}, {1LL << 62, 1LL << 62}), "leaves");
  CHECK_ERROR(arena.view(0, {6, 8}, 1), "needs 2 strides, not 1");
  CHECK_ERROR(arena.view(0, 4, 2).view(0, 2), "a view with gaps");
  CHECK(arena.view(96, {0, 8}).shape().count() == 0);

  const Ints a = counting(48);
  CHECK_ERROR(run(a, std::as_const(arena).view(0, 48)), "is const");
  CHECK_ERROR(run(a, arena.view(0, {6, 8}, {0, 1})), "argument 2 is an output, but its strides name an element twice");
  CHECK_ERROR(run(a, arena.view(0, {6, 8}, {7, 1})), "name an element twice");
  CHECK(elements(arena) == Ints(96));
  run(a, arena.view(0, {6, 8}, {8, 7}));  // interleaved, but apart
  CHECK(arena[5 * 8 + 7 * 7] == 48);
}

TEST_CASE_FIXTURE(Serving, "borrowed memory is used where it lies") {
  alignas(64) std::array<int, 96> memory{};
  const auto loan = device.borrow(memory);
  CHECK(device.reaches(loan.view(48, 48)));
  for (const int first : {1, 100}) {
    std::ranges::copy(counting(48, first), memory.begin());
    run(loan.view(0, {6, 8}), loan.view(48, {6, 8}));
    CHECK(Ints(memory.begin() + 48, memory.end()) == counting(48, first));
  }

  static constexpr std::array<int, 9> read_only{0, 1, 2, 3, 4, 5, 6, 7, 8};
  Ints c(8);
  run["flat"](device.borrow(std::span(read_only).subspan(1)), device.borrow(c));
  CHECK(c == counting(8));
}

TEST_CASE_FIXTURE(Serving, "a constant keeps the values that it was made from") {
  Ints values = counting(48), c(48);
  const Tensor<const int> weights = device.constant<int>(values);
  values[0] = -1;
  run(weights, c);
  CHECK(c == counting(48));
  run["flat"](weights.view(16, 32), std::span(c).first(32));
  CHECK(c[0] == 17);
  CHECK_ERROR(run(c, Tensor(weights)), "is const");
  CHECK_ERROR(device.constant<float>(values), "a tensor of float is needed, not one of int32");
}

TEST_CASE_FIXTURE(Serving, "a batch gives the results of its calls in order, wherever their arguments lie") {
  std::vector<Tensor<int>> tensors;
  std::vector<Ints> vectors(4, Ints(48));
  CallBatch batch;
  tensors.push_back(device.tensor<int>(48));
  for (int call = 0; call < 40; ++call) {
    tensors.push_back(device.tensor<int>(48));
    batch.add(run["swap"], tensors[call], tensors[call + 1]);
  }
  const LoadedDesign other = device.load(test::movers());
  batch.add(run, tensors.back(), vectors[0]).add(run, vectors[0], vectors[1]).add(other, vectors[1], vectors[2]);
  batch.add(run, vectors[2], tensors[1]).add(run, tensors[1].view(47, 48, -1), vectors[3]);

  for (const int first : {1, 50}) {
    Ints expected = counting(48, first);
    std::ranges::copy(expected, tensors[0].begin());
    batch();
    std::ranges::reverse(expected);
    CHECK(vectors[3] == expected);
  }
}

TEST_CASE_FIXTURE(Serving, "a call that does not fit never joins a batch") {
  Ints c(48);
  CallBatch batch;
  batch();
  batch.start().wait();
  batch.add(run, counting(48), c);
  CHECK_ERROR(batch.add(run, counting(40), c), "argument 1 must have shape 6 x 8");
  CHECK_ERROR(batch.add(Device::simulator().load(test::movers()), counting(48, 2), c), "on one device");
  CHECK_ERROR(run.start(c), "takes 2 arguments");
  CHECK(c == Ints(48));
  batch();
  CHECK(c == counting(48));
}

TEST_CASE_FIXTURE(Serving, "started calls keep their order, their temporaries and their design") {
  Ints b(64), c(64), d(64);
  const host::Pending first = device.load(test::workers())["scale"].start(counting(64), 2, b);
  const host::Pending second = run["flat"].start(b, c);
  run["flat"](c, d);
  CHECK(first.ready());
  second.wait();
  CHECK(d.back() == 128);

  (void)run["flat"].start(holding(counting(64, 5)), d);  // the end of a `Pending` waits
  CHECK(d == counting(64, 5));
}

TEST_CASE("the failure of a started call comes from wait, and the next call is right") {
  const LoadedDesign run = Device::simulator(npu1).load(test::summer().image);
  float total[1] = {};
  const host::Pending bad = run.start(std::vector(8, bfloat16(-1.0F)), total);
  const host::Pending good = run.start(std::vector(8, bfloat16(1.5F)), total);
  good.wait();
  CHECK_ERROR(bad.wait(), "worker 'adder'");
  CHECK(total[0] == 12);
}

}  // namespace
}  // namespace libsteel
