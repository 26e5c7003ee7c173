#pragma once

#include <steel/host/tensor.hpp>

/// The same work as an Eigen user would write it, compiled with `-O3 -march=native -DNDEBUG`.
namespace libsteel::bench::eigen {

using Halves = Tensor<bfloat16>;
using Floats = Tensor<float>;

inline constexpr float factor = 0.5F;

/// `b` has the shape of `a`. The norms take their gain and bias from its first two rows.
using Formula = void(const Halves& a, const Halves& b, Halves& y);
/// Eigen is fastest on these in bfloat16 itself,
Formula add, mul, scale, relu, axpy, leaky_relu, exp, tanh;
/// and on these when each row is first widened to float.
Formula sigmoid, silu, gelu, swiglu, rope, softmax, rms_norm, layer_norm;

void convert(const Floats& x, Halves& y);
float sum(const Halves& x);
void transpose(const Halves& from, Halves& to);

void product(int threads, const Floats& a, const Floats& b, Floats& c);
void matrix_vector(const Floats& w, const Floats& x, Floats& y);
/// relu(x first) second.
void perceptron(const Floats& x, const Floats& first, const Floats& second, Floats& y);
/// A square image, framed with zeros so that a stride of 1 keeps its size. Lays out patches and multiplies.
void convolve(int side, int taps, int stride, const Floats& image, const Floats& filters, Floats& out);
/// Causal, in blocks of queries that skip the keys they cannot see.
void attend(int heads, int kv_heads, const Floats& q, const Floats& k, const Floats& v, Floats& out);

/// As in BERT. Matrices have a row for each output, and all that is as wide as a token shares one gain and one bias.
struct EncoderLayer {
  int heads;
  Floats query, key, value, output, up, down, gain, bias, up_bias;
};
void encode(const EncoderLayer& layer, const Floats& x, Floats& y);

}  // namespace libsteel::bench::eigen
