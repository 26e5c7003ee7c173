#include "kernels.hpp"

void add_streams(input_stream<int32>* left, input_stream<int32>* right, output_stream<int32>* sums) {
  for (unsigned done = 0; done < piece; done += 8) writeincr(sums, aie::add(readincr_v<8>(left), readincr_v<8>(right)));
}

void add_buffers(adf::input_buffer<int32>& left, adf::input_buffer<int32>& right, adf::output_buffer<int32>& sums) {
  auto a = aie::cbegin_vector<16>(left), b = aie::cbegin_vector<16>(right);
  auto sum = aie::begin_vector<16>(sums);
  for (unsigned done = 0; done < sums.size(); done += 16) *sum++ = aie::add(*a++, *b++);
}

void fir(adf::input_buffer<int16, adf::extents<block>, adf::margin<taps>>& signal, adf::output_buffer<int16>& filtered,
         const int16 (&weights)[taps]) {
  const auto coefficients = aie::load_unaligned_v<taps>(weights);
  auto samples = aie::cbegin_vector<8>(signal);
  auto out = aie::begin_vector<8>(filtered);
  for (unsigned i = 0; i < block / 8; ++i)
    out[i] =
        aie::sliding_mul<8, taps>(coefficients, 0, aie::concat(samples[i], samples[i + 1]), 1).to_vector<int16>(15);
}
