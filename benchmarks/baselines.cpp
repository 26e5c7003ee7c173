#include "baselines.hpp"

#include <steel/eigen.hpp>

#include <algorithm>

namespace libsteel::bench::eigen {
namespace {

using Eigen::Index;
using Half = Eigen::bfloat16;
using Line = Eigen::Array<float, 1, Eigen::Dynamic>;
using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto flat(auto& tensor) { return as_vector(tensor).array(); }

/// `formula(x, row)` changes each row in place.
void by_rows(const Halves& a, Halves& y, const auto& formula) {
  const auto from = as_matrix(a);
  auto to = as_matrix(y);
  Line x(from.cols());
  for (Index row = 0; row < from.rows(); ++row) {
    x = from.row(row).cast<float>();
    formula(x, row);
    to.row(row) = x.cast<Half>();
  }
}

auto line(const Halves& tensor, Index row) { return as_matrix(tensor).row(row).array().cast<float>(); }

void normalize(Line& x, const Line& gain) { x *= gain * (1 / std::sqrt(x.square().mean() + 1e-5F)); }

void soften(auto&& x) {
  x = (x - x.maxCoeff()).exp();
  x *= 1 / x.sum();
}

void multiply(const Eigen::Ref<const Rows>& a, const Eigen::Ref<const Rows>& b, Eigen::Ref<Rows> c, int threads = 1) {
  Eigen::setNbThreads(threads);
  c.noalias() = a * b;
}

}  // namespace

void add(const Halves& a, const Halves& b, Halves& y) { flat(y) = flat(a) + flat(b); }
void mul(const Halves& a, const Halves& b, Halves& y) { flat(y) = flat(a) * flat(b); }
void scale(const Halves& a, const Halves&, Halves& y) { flat(y) = flat(a) * Half{factor}; }
void relu(const Halves& a, const Halves&, Halves& y) { flat(y) = flat(a).max(Half{0}); }
void axpy(const Halves& a, const Halves& b, Halves& y) { flat(y) = Half{factor} * flat(a) + flat(b); }
void leaky_relu(const Halves& a, const Halves&, Halves& y) { flat(y) = flat(a).max(Half{factor} * flat(a)); }
void exp(const Halves& a, const Halves&, Halves& y) { flat(y) = flat(a).exp(); }
void tanh(const Halves& a, const Halves&, Halves& y) { flat(y) = flat(a).tanh(); }

void sigmoid(const Halves& a, const Halves&, Halves& y) {
  by_rows(a, y, [](Line& x, Index) { x = x.logistic(); });
}
void silu(const Halves& a, const Halves&, Halves& y) {
  by_rows(a, y, [](Line& x, Index) { x *= x.logistic(); });
}
void gelu(const Halves& a, const Halves&, Halves& y) {
  by_rows(a, y, [](Line& x, Index) { x = 0.5F * x * (1 + (0.7978846F * (x + 0.044715F * x.cube())).tanh()); });
}
void swiglu(const Halves& a, const Halves& b, Halves& y) {
  Line up;
  by_rows(a, y, [&](Line& x, Index row) { x *= x.logistic() * (up = line(b, row)); });
}
void rope(const Halves& a, const Halves& b, Halves& y) {
  using Pairs = Eigen::Map<Eigen::ArrayXcf>;
  Line turns;
  by_rows(a, y, [&](Line& x, Index row) {
    turns = line(b, row);
    const auto pairs = [](Line& all) { return Pairs{reinterpret_cast<Pairs::Scalar*>(all.data()), all.size() / 2}; };
    pairs(x) *= pairs(turns);
  });
}
void softmax(const Halves& a, const Halves&, Halves& y) {
  by_rows(a, y, [](Line& x, Index) { soften(x); });
}
void rms_norm(const Halves& a, const Halves& b, Halves& y) {
  by_rows(a, y, [gain = Line{line(b, 0)}](Line& x, Index) { normalize(x, gain); });
}
void layer_norm(const Halves& a, const Halves& b, Halves& y) {
  by_rows(a, y, [gain = Line{line(b, 0)}, bias = Line{line(b, 1)}](Line& x, Index) {
    normalize(x -= x.mean(), gain);
    x += bias;
  });
}

void convert(const Floats& x, Halves& y) { flat(y) = flat(x).cast<Half>(); }
float sum(const Halves& x) {
  Line wide;
  float total = 0;
  for (Index row = 0; row < x.extent(0); ++row) total += (wide = line(x, row)).sum();
  return total;
}
void transpose(const Halves& from, Halves& to) { as_matrix(to) = as_matrix(from).transpose(); }

void product(int threads, const Floats& a, const Floats& b, Floats& c) {
  multiply(as_matrix(a), as_matrix(b), as_matrix(c), threads);
}

void matrix_vector(const Floats& w, const Floats& x, Floats& y) {
  as_vector(y).noalias() = as_matrix(w) * as_vector(x);
}

void perceptron(const Floats& x, const Floats& first, const Floats& second, Floats& y) {
  Rows hidden(x.extent(0), first.extent(1));
  multiply(as_matrix(x), as_matrix(first), hidden);
  hidden = hidden.cwiseMax(0);
  multiply(hidden, as_matrix(second), as_matrix(y));
}

void convolve(int side, int taps, int stride, const Floats& image, const Floats& filters, Floats& out) {
  if (taps == 1 && stride == 1) return product(1, image, filters, out);
  const Index channels = image.extent(1), places = (side - 1) / stride + 1;
  Rows patches = Rows::Zero(places * places, filters.extent(0));
  for (Index place = 0; place < patches.rows(); ++place) {
    for (Index tap = 0; tap < Index{taps} * taps; ++tap) {
      const Index y = place / places * stride + tap / taps - taps / 2;
      const Index x = place % places * stride + tap % taps - taps / 2;
      if (y >= 0 && y < side && x >= 0 && x < side)
        patches.row(place).segment(tap * channels, channels) = as_matrix(image).row(y * side + x);
    }
  }
  multiply(patches, as_matrix(filters), as_matrix(out));
}

void attend(int heads, int kv_heads, const Floats& q, const Floats& k, const Floats& v, Floats& out) {
  constexpr Index block = 64;
  const Index size = q.extent(1) / heads, queries = q.extent(0), earlier = k.extent(0) - queries;
  Eigen::setNbThreads(1);
  Rows scores;
  for (Index head = 0; head < heads; ++head) {
    const Index shared = head / (heads / kv_heads) * size;
    for (Index first = 0; first < queries; first += block) {
      const Index count = std::min(block, queries - first), seen = earlier + first + count;
      scores.noalias() = 1 / std::sqrt(static_cast<float>(size)) * as_matrix(q).block(first, head * size, count, size) *
                         as_matrix(k).block(0, shared, seen, size).transpose();
      for (Index row = 0; row < count; ++row) {
        soften(scores.row(row).head(seen - count + row + 1).array());
        scores.row(row).tail(count - row - 1).setZero();
      }
      multiply(scores, as_matrix(v).block(0, shared, seen, size),
               as_matrix(out).block(first, head * size, count, size));
    }
  }
}

void encode(const EncoderLayer& layer, const Floats& x, Floats& y) {
  Eigen::setNbThreads(1);
  const auto dense = [](const Eigen::Ref<const Rows>& in, const Floats& weights, const Floats& bias) {
    Rows out = in * as_matrix(weights).transpose();
    out.rowwise() += as_matrix(bias).row(0);
    return out;
  };
  const auto norm = [&](auto&& rows) {
    for (auto row : rows.rowwise()) {
      row.array() -= row.mean();
      row = row.cwiseProduct(as_matrix(layer.gain).row(0)) * (1 / std::sqrt(row.cwiseAbs2().mean() + 1e-5F)) +
            as_matrix(layer.bias).row(0);
    }
  };
  const Rows q = dense(as_matrix(x), layer.query, layer.bias), k = dense(as_matrix(x), layer.key, layer.bias),
             v = dense(as_matrix(x), layer.value, layer.bias);
  const Index size = q.cols() / layer.heads;
  Rows attended(q.rows(), q.cols()), scores;
  for (Index first = 0; first < q.cols(); first += size) {
    scores.noalias() =
        1 / std::sqrt(static_cast<float>(size)) * q.middleCols(first, size) * k.middleCols(first, size).transpose();
    for (auto row : scores.rowwise()) soften(row.array());
    multiply(scores, v.middleCols(first, size), attended.middleCols(first, size));
  }
  Rows middle = as_matrix(x) + dense(attended, layer.output, layer.bias);
  norm(middle);
  Rows hidden = dense(middle, layer.up, layer.up_bias);
  auto h = hidden.array();
  h = 0.5F * h * (1 + (0.7978846F * (h + 0.044715F * h.cube())).tanh());
  as_matrix(y) = middle + dense(hidden, layer.down, layer.bias);
  norm(as_matrix(y));
}

}  // namespace libsteel::bench::eigen
