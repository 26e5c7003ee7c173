#pragma once

#include "adf/kernels.hpp"

#include <steel/host/device.hpp>

#include <optional>
#include <vector>

namespace adf_test {

using namespace adf;

/// A graph that a test wires from outside.
struct Bench : graph {
  explicit Bench(const steel::Device& where = steel::Device::simulator(steel::npu1)) : device(where) {
    steel_adf::use(device);
  }

  template <class Function>
  static kernel make(Function* function, double share = 0.5) {
    const kernel made = kernel::create(function);
    source(made) = "kernels.hpp";
    runtime<ratio>(made) = share;
    return made;
  }

  /// Without `iterations`, the graph is already running.
  std::vector<int32> through(const std::vector<int32>& data, std::optional<int> iterations) {
    std::vector<int32> result(data.size());
    in.gm2aie(data.data(), data.size() * 4);
    if (iterations) run(*iterations);
    out.aie2gm(result.data(), result.size() * 4);
    return result;
  }

  steel::Device device;
  input_gmio in = input_gmio::create("in", 64, 1000);
  output_gmio out = output_gmio::create("out", 64, 1000);
};

inline std::vector<int32> counting(int count, int first = 0, int step = 1) {
  std::vector<int32> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

struct Increase : graph {
  explicit Increase(unsigned samples, double share = 0.5) : step(Bench::make(kernels::increase<1>, share)) {
    connect(in, step.in[0]);
    const connect<> named(step.out[0], out);
    dimensions(step.in[0]) = dimensions(step.out[0]) = {samples};
  }

  kernel step;
  input_port in;
  output_port out;
};

}  // namespace adf_test
