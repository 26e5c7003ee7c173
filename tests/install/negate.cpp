#include <adf.h>

// The build defines it. A core that took this default would give a wrong result.
#ifndef FACTOR
#define FACTOR 1
#endif

void negate(input_stream<int32>* in, output_stream<int32>* out) { writeincr(out, FACTOR * readincr(in)); }
