// Adds two text files of numbers as an ADF graph: once through streams, and once through buffers. The
// predicted times show that the streams deliver their first sum much earlier.
//
//   c++ -std=c++20 vector_add.cpp kernels.cpp $(pkg-config --cflags --libs steel-adf) && ./a.out
#include <adf.h>
#include <steel/host/timeline.hpp>

#include <fstream>

#include "kernels.hpp"

using namespace adf;

class Addition : public graph {
 public:
  template <class Function>
  Addition(Function* function, const char* output)
      : adder(kernel::create(function)),
        left(input_plio::create("left", plio_32_bits, "adf_left.txt")),
        right(input_plio::create("right", plio_32_bits, "adf_right.txt")),
        sums(output_plio::create("sums", plio_32_bits, output)) {
    source(adder) = "kernels.cpp";
    runtime<ratio>(adder) = 0.9;
    connect(left.out[0], adder.in[0]);
    connect(right.out[0], adder.in[1]);
    connect(adder.out[0], sums.in[0]);
  }

  kernel adder;
  input_plio left, right;
  output_plio sums;
};

struct StreamAddition : Addition {
  StreamAddition() : Addition(add_streams, "adf_stream_sums.txt") {
    // An NPU must know how much each call of the kernel moves. The simulator can do without.
    samples_per_iteration(adder.in[0]) = samples_per_iteration(adder.in[1]) = piece;
    samples_per_iteration(adder.out[0]) = piece;
    repetition_count(adder) = block / piece;
  }
};

struct BufferAddition : Addition {
  BufferAddition() : Addition(add_buffers, "adf_buffer_sums.txt") {
    dimensions(adder.in[0]) = dimensions(adder.in[1]) = dimensions(adder.out[0]) = {block};
  }
};

StreamAddition through_streams;
BufferAddition through_buffers;

namespace {

constexpr int iterations = 4, count = iterations * block;

void write_multiples(const char* path, int factor) {
  std::ofstream file(path);
  for (int i = 0; i < count; ++i) file << factor * i << '\n';
}

bool adds_up(graph& addition, const char* output) {
  addition.init();
  addition.run(iterations);
  addition.end();

  std::ifstream file(output);
  int right = 0;
  for (int i = 0, sum = 0; file >> sum; ++i) right += sum == -4 * i ? 1 : 0;
  std::cout << output << ": " << right << " of " << count << " sums are right\n";
  std::cout << steel_adf::timeline(addition).report() << '\n';
  return right == count;
}

}  // namespace

int main() {
  write_multiples("adf_left.txt", 3);
  write_multiples("adf_right.txt", -7);
  return adds_up(through_streams, "adf_stream_sums.txt") && adds_up(through_buffers, "adf_buffer_sums.txt") ? 0 : 1;
}
