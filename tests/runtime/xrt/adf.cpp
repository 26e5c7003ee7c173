// An ADF graph on an NPU whose driver resets the array.
#include "../../../examples/adf/kernels.hpp"
#include "runtime/xrt/stand_in/stand_in.hpp"
#include "support/support.hpp"

#include <steel/host/device.hpp>

namespace {

/// Its weights delay the signal by one sample, and halve it. So each block's first result comes from the margin.
struct Delay : adf::graph {
  Delay() {
    adf::source(filter) = "../../../examples/adf/kernels.cpp";
    adf::connect(in.out[0], filter.in[0]);
    adf::connect<adf::parameter>(weights, adf::async(filter.in[1]));
    adf::connect(filter.out[0], out.in[0]);
    adf::dimensions(filter.out[0]) = {block};
  }

  void start() {
    constexpr int16 values[taps] = {0, 0, 0, 0, 0, 0, 1 << 14, 0};
    init();
    update(weights, values, taps);
    run();
  }
  int16 first_result_for(int16 level) const {
    std::vector<int16> samples(block, level);
    in.gm2aie(samples.data(), sizeof(int16) * block);
    out.aie2gm(samples.data(), sizeof(int16) * block);
    return samples[0];
  }

  adf::kernel filter = adf::kernel::create(fir);
  adf::input_gmio in = adf::input_gmio::create("in");
  adf::output_gmio out = adf::output_gmio::create("out");
  adf::input_port weights;
};

}  // namespace

TEST_CASE("a graph keeps its margin and its parameters between calls, or says that a reset has lost them") {
  libsteel::stand_in::Controls& driver = libsteel::stand_in::controls();
  steel_adf::use(steel::Device::npu());
  Delay delay;
  delay.start();
  CHECK(delay.first_result_for(100) == 0);
  CHECK(delay.first_result_for(200) == 50);

  driver.suspends = true;
  CHECK_ERROR(delay.first_result_for(300), "the state that the design carries from call to call is lost");
  driver.suspends = false;
  CHECK_ERROR(delay.first_result_for(300), "the graph has failed, and needs a new init");

  delay.start();
  CHECK(delay.first_result_for(400) == 0);
  CHECK(delay.first_result_for(500) == 200);
}

TEST_CASE("a graph of streams needs their rates, and then a reset between two calls loses nothing") {
  struct Addition : adf::graph {
    Addition() {
      adf::source(adder) = "../../../examples/adf/kernels.cpp";
      for (const int side : {0, 1}) adf::connect(in.out[0], adder.in[side]);
      adf::connect(adder.out[0], out.in[0]);
    }
    adf::kernel adder = adf::kernel::create(add_streams);
    adf::input_gmio in = adf::input_gmio::create("in");
    adf::output_gmio out = adf::output_gmio::create("out");
  } addition;
  steel_adf::use(steel::Device::npu());
  CHECK_ERROR(addition.init(), "an NPU cannot run this graph, because the rate of in[0] of kernel 'add_streams'");

  for (const int side : {0, 1}) adf::samples_per_iteration(addition.adder.in[side]) = piece;
  adf::samples_per_iteration(addition.adder.out[0]) = piece;
  addition.init();
  for (const int32 level : {3, 4}) {
    std::vector<int32> samples(2UL * piece, level);
    addition.in.gm2aie(samples.data(), sizeof(int32) * samples.size());
    addition.run(2);
    addition.out.aie2gm(samples.data(), sizeof(int32) * samples.size());
    CHECK(samples == std::vector<int32>(samples.size(), 2 * level));
    libsteel::stand_in::controls().suspends = level == 3;
  }
  addition.end();
}
