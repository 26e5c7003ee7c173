// An 8-tap FIR filter as an ADF graph: a buffer with a margin, weights as a run-time parameter, and data in host
// memory.
//
//   c++ -std=c++20 fir.cpp kernels.cpp $(pkg-config --cflags --libs steel-adf) && ./a.out
#include <adf.h>

#include <vector>

#include "kernels.hpp"

using namespace adf;

struct Filter : graph {
  kernel filter = kernel::create(fir);
  input_gmio signal = input_gmio::create("signal", 64, 1000);
  output_gmio filtered = output_gmio::create("filtered", 64, 1000);
  input_port weights;

  Filter() {
    source(filter) = "kernels.cpp";
    runtime<ratio>(filter) = 0.5;
    connect(signal.out[0], filter.in[0]);
    connect<parameter>(weights, async(filter.in[1]));
    connect(filter.out[0], filtered.in[0]);
    dimensions(filter.out[0]) = {block};
  }
};

Filter low_pass;

int main() {
  constexpr unsigned iterations = 8, count = iterations * block;
  constexpr int16 weights[taps] = {-600, 1500, 5200, 10200, 10400, 5000, 1400, -500};
  std::vector<int16> signal(count), filtered(count);
  for (unsigned i = 0; i < count; ++i) signal[i] = static_cast<int16>(static_cast<int>(i * 7919 % 20001) - 10000);

  low_pass.init();
  low_pass.update(low_pass.weights, weights, taps);
  low_pass.signal.gm2aie_nb(signal.data(), count * sizeof(int16));
  low_pass.run(iterations);
  low_pass.filtered.aie2gm(filtered.data(), count * sizeof(int16));
  low_pass.end();

  unsigned right = 0;
  for (unsigned i = 0; i < count; ++i) {
    int sum = 0;
    for (unsigned age = 0; age < taps && age <= i; ++age) sum += weights[taps - 1 - age] * signal[i - age];
    right += filtered[i] == sum >> 15 ? 1 : 0;
  }
  std::cout << "fir: " << right << " of " << count << " samples are right\n";
  return right == count ? 0 : 1;
}
