// Kernels for the tests. This file is also their `source`.
#pragma once

#include <adf.h>

namespace kernels {

// On the cores too.
static_assert(std::is_same_v<decltype(aie::mul(aie::vector<int16, 8>(), int16{})), aie::accum<acc48, 8>>);

/// One packet a call: its even samples, then its length with TLAST.
inline void keep_even(input_stream<int16>* in, output_stream_int16* out) {
  int16 length = 0;
  for (bool last = false; !last; ++length)
    if (const int16 sample = readincr(in, last); sample % 2 == 0) writeincr(out, sample);
  writeincr(out, length, true);
}

inline void to_cascade(input_stream<int32>* in, output_cascade<acc64>* out) {
  writeincr(out, aie::mul(readincr_v<8>(in), int32{1 << 20}));
}

inline void from_cascade(input_cascade<acc64>* in, input_stream<int32>* more, output_stream<int32>* out) {
  writeincr_v8(out, aie::add(readincr_v<8>(in).to_vector<int32>(19), readincr_v8(more)));
}

template <int Step>
void increase(adf::input_buffer<int32>& in, adf::output_buffer<int32>& __restrict out) {
  auto to = aie::begin_circular(out);
  for (unsigned i = 0; i < in.size(); ++i) *to++ = aie::begin(in)[i] + Step;
}

inline void add_streams(input_stream<int32>* a, input_stream<int32>* b, output_stream<int32>* sums) {
  const auto first = readincr_v<4>(a);
  writeincr(sums, aie::add(first, readincr_v<4>(b)));
}

inline void add_buffers(adf::input_buffer<int32>& a, adf::input_buffer<int32>& b, adf::output_buffer<int32>& sums) {
  for (unsigned i = 0; i < sums.size(); i += 16)
    aie::store_v(sums.data() + i, aie::add(aie::load_v<16>(a.data() + i), aie::load_v<16>(b.data() + i)));
}

/// Adds 1.
template <int Samples>
void increase_stream(input_stream<int32>* in, output_stream<int32>* out) {
  for (int i = 0; i < Samples; ++i) writeincr(out, readincr(in) + 1);
}

/// Adds 1, one block a call.
inline void increase_async(adf::input_async_buffer<int32>& in, adf::output_async_buffer<int32>& out) {
  in.acquire();
  out.acquire();
  for (unsigned i = 0; i < in.size(); ++i) out.data()[i] = in.data()[i] + 1;
  in.release();
  out.release();
}

/// Sends 4 KiB, one sample at a time.
template <class T, int Value>
void burst(input_stream<int32>* in, output_stream<T>* out) {
  readincr(in);
  for (unsigned i = 0; i < 4096 / sizeof(T); ++i) writeincr(out, Value);
}

/// Counts the samples of a burst that have that value.
template <class T, int Value>
void count_burst(input_stream<T>* in, output_stream<int32>* out) {
  int32 count = 0;
  for (unsigned i = 0; i < 4096 / sizeof(T); ++i) count += readincr(in) == Value ? 1 : 0;
  writeincr(out, count);
}

/// Counts on from its only input sample.
inline void count_from(input_stream<int32>* in, output_stream<int32>* out) {
  static bool started = false;
  static int32 next = 0;
  if (!std::exchange(started, true)) next = readincr(in);
  writeincr(out, next++);
}

/// Stops the run unless its input counts up.
inline void check_order(input_stream<int32>* in, output_stream<int32>* out) {
  static int32 next = 0;
  if (readincr(in) != next) __builtin_trap();
  writeincr(out, next++);
}

inline void add_to_block(adf::input_buffer<int32>& in, int32 number, adf::output_buffer<int32>& out) {
  for (unsigned i = 0; i < in.size(); ++i) out.data()[i] = in.data()[i] + number;
}

inline void add_nine(int32 a, int32 b, int32 c, int32 d, int32 e, int32 f, int32 g, int32 h, int32 i,
                     output_stream<int32>* out) {
  writeincr(out, a + b + c + d + e + f + g + h + i);
}

/// Three bytes a call.
inline void reverse_three(adf::input_buffer_1d<int8, 3>& in, adf::output_buffer_1d<int8, 3>& out) {
  for (unsigned i = 0; i < 3; ++i) out.data()[i] = in.data()[2 - i];
}

inline void look_up(input_stream<int32>* in, const int32 (&table)[300], output_stream<int32>* out) {
  writeincr(out, table[readincr(in)]);
}

inline void count_on(int32& count) { ++count; }

inline void add_number(input_stream<int32>* in, int32 number, output_stream<int32>* out) {
  writeincr(out, readincr(in) + number);
}

/// Each output is the sum of four inputs; that of `late` is the one from four samples before.
inline void gather(input_window<int32>* late, adf::input_async_buffer<int32>& b, input_stream<int32>* c,
                   input_stream<int32>* d, output_window<int32>* out) {
  b.acquire();
  for (unsigned i = 0; i < b.size(); ++i)
    window_writeincr(out, window_readincr(late) + b.data()[i] + readincr(c) + readincr(d));
  b.release();
}

/// Each sample goes round once more, squared.
inline void recur(input_stream<int32>* in, input_stream<int32>* back, output_stream<int32>* out) {
  static bool started = false;
  const auto earlier = aie::broadcast<int32, 8>(std::exchange(started, true) ? readincr(back) : 0);
  writeincr(out, readincr(in) + aie::sliding_mul<4, 4>(earlier, 0, earlier, 0).to_vector<int32>(2)[0]);
}

/// Adds the number of its calls so far.
inline void count_calls(adf::input_buffer_1d<int32, 2>& in, adf::output_buffer_1d<int32, 2>& out) {
  static int32 calls = 0;
  ++calls;
  for (unsigned i = 0; i < 2; ++i) out.data()[i] = in.data()[i] + calls;
}

/// Multiplies by each of its factors in turn, and adds an offset.
template <int Count>
class Weigh {
 public:
  Weigh(const int16 (&factors)[Count], float offset) : factors_(factors), offset_(offset) {}

  void run(input_stream<int32>* in, output_stream<int32>* out) {
    writeincr(out, readincr(in) * factors_[turn_++ % Count] + static_cast<int32>(2 * offset_));
  }
  static void registerKernelClass() {  // NOLINT(readability-identifier-naming): ADF's name
    REGISTER_FUNCTION(Weigh<Count>::run);
    REGISTER_PARAMETER(factors_);
  }

 private:
  const int16 (&factors_)[Count];
  float offset_;
  int turn_ = 0;
};

inline void scale(int32 each, const float (&factors)[2], output_stream<cfloat>* out, int32& total) {
  total += each;
  writeincr(out, {static_cast<float>(each) * factors[0], factors[1]});
}

}  // namespace kernels
