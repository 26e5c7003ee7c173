#pragma once

#include <adf.h>

inline constexpr unsigned block = 256, piece = 32, taps = 8;

void add_streams(input_stream<int32>* left, input_stream<int32>* right, output_stream<int32>* sums);

void add_buffers(adf::input_buffer<int32>& left, adf::input_buffer<int32>& right, adf::output_buffer<int32>& sums);

/// The margin brings the samples that the first outputs of a block still depend on.
void fir(adf::input_buffer<int16, adf::extents<block>, adf::margin<taps>>& signal, adf::output_buffer<int16>& filtered,
         const int16 (&weights)[taps]);
