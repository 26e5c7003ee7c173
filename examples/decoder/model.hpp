// A Llama-style block: its sizes, its weights, and what it computes, in Eigen.
#pragma once

#include <steel/eigen.hpp>

#include <cmath>

namespace decoder {

inline constexpr int heads = 8, kv_heads = 2, head_size = 32;
inline constexpr int width = heads * head_size, kv_width = kv_heads * head_size, hidden = 688;
inline constexpr float epsilon = 1e-5F;

/// A row for each token; in weights, for each output.
using Rows = Eigen::Matrix<Eigen::bfloat16, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Floats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Rows random_rows(int rows, int columns, float scale = 1, float mean = 0) {
  return (scale * Floats::Random(rows, columns).array() + mean).cast<Eigen::bfloat16>();
}

template <class Matrix, class Gain>
struct Weights {
  Gain attention_gain, feed_gain;
  Matrix query, key, value, output, gate, up, down;
};
using Model = Weights<Rows, Rows>;

inline Model random_model() {
  const auto layer = [](int outputs, int inputs) { return random_rows(outputs, inputs, 3 / std::sqrt(1.0F * inputs)); };
  return {random_rows(1, width, 0.25F, 1),
          random_rows(1, width, 0.25F, 1),
          layer(width, width),
          layer(kv_width, width),
          layer(kv_width, width),
          layer(width, width),
          layer(hidden, width),
          layer(hidden, width),
          layer(width, hidden)};
}

/// The angle by which the pair that starts at `column` turns.
inline float angle(Eigen::Index position, Eigen::Index column) {
  return static_cast<float>(position) * std::pow(10000.0F, -static_cast<float>(column % head_size) / head_size);
}

inline Floats normalized(Floats x, const Rows& gain) {
  for (auto row : x.rowwise())
    row = row.cwiseProduct(gain.cast<float>()) / std::sqrt(row.squaredNorm() / width + epsilon);
  return x;
}

inline Floats rotated(Floats x) {
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    for (Eigen::Index column = 0; column < x.cols(); column += 2) {
      const float a = x(row, column), b = x(row, column + 1), by = angle(row, column);
      x(row, column) = a * std::cos(by) - b * std::sin(by);
      x(row, column + 1) = a * std::sin(by) + b * std::cos(by);
    }
  }
  return x;
}

inline Floats times_transposed(const Floats& a, const Floats& b) { return a * b.transpose(); }

inline Floats attended(const Floats& q, const Floats& k, const Floats& v) {
  Floats out(q.rows(), width);
  for (int head = 0; head < heads; ++head) {
    const int own = head * head_size, shared = head / (heads / kv_heads) * head_size;
    Floats scores = times_transposed(q.middleCols(own, head_size), k.middleCols(shared, head_size));
    for (Eigen::Index row = 0; row < q.rows(); ++row) {
      scores.row(row) = (scores.row(row).array() / std::sqrt(float{head_size})).exp();
      scores.row(row).tail(q.rows() - 1 - row).setZero();
      scores.row(row) /= scores.row(row).sum();
    }
    out.middleCols(own, head_size) = times_transposed(scores, v.middleCols(shared, head_size).transpose());
  }
  return out;
}

/// The block on a whole text, in float.
inline Floats reference(const Model& model, const Rows& tokens) {
  const auto project = [](const Floats& x, const Rows& weights) { return times_transposed(x, weights.cast<float>()); };
  Floats x = tokens.cast<float>(), normal = normalized(x, model.attention_gain);
  const Floats q = rotated(project(normal, model.query)), k = rotated(project(normal, model.key));
  x += project(attended(q, k, project(normal, model.value)), model.output);
  normal = normalized(x, model.feed_gain);
  const Floats gate = project(normal, model.gate), up = project(normal, model.up);
  return x + project(gate.array() / (1 + (-gate.array()).exp()) * up.array(), model.down);
}

}  // namespace decoder
