#pragma once

#include "expr/agree.hpp"

#include <array>
#include <deque>
#include <random>
#include <string>
#include <vector>

namespace libsteel::test {

/// A seeded function of layers and rearrangements, whose values stay near 1 in size. Each tracing makes the same
/// choices.
class RandomModel {
 public:
  using Real = expr::Expr<float>;

  const int rows, columns;
  mutable std::string story;  ///< the operations, for a failure's message

  explicit RandomModel(unsigned seed) : rows(size_for(seed, 1)), columns(size_for(seed, 2)), seed_(seed) {}

  std::array<Real, 2> operator()(Real x, expr::Expr<bfloat16> halves, expr::Expr<std::int32_t> position) const {
    Tracing tracing{*this, std::mt19937{seed_}, position, {{x, rows, columns}, {halves, rows, columns}}};
    story.clear();
    for (int step = 0; step < 7; ++step) tracing.extend();
    return {tracing.known.back().value, tracing.known[tracing.below(static_cast<int>(tracing.known.size()))].value};
  }

 private:
  struct Array {
    Real value;
    int rows, columns;
  };

  static int size_for(unsigned seed, unsigned which) {
    constexpr int sizes[] = {1, 2, 4, 7, 16, 33, 48, 64, 96, 130, 256, 300};
    return sizes[std::mt19937{seed * 3 + which}() % std::size(sizes)];
  }

  struct Tracing {
    const RandomModel& model;
    std::mt19937 random;
    expr::Expr<std::int32_t> position;
    std::vector<Array> known;
    std::size_t weights_used = 0, caches_used = 0;

    int below(int end) { return static_cast<int>(random() % static_cast<unsigned>(end)); }
    int divisor_of(int number) {
      int divisor = 1 + below(number);
      while (number % divisor != 0) --divisor;
      return divisor;
    }

    const expr::Weights& matrix(int outputs, int inputs) {
      const auto format = static_cast<expr::Format>(below(10));
      if (weights_used == model.weights_.size())
        model.weights_.push_back(weights(outputs, inputs, format == expr::Format::int8 ? expr::Format::bf16 : format));
      return model.weights_[weights_used++];
    }
    Real projected(const Array& a, int outputs) { return expr::linear(a.value, matrix(outputs, a.columns)); }

    /// An earlier array with the rows of `a`, made as wide as it.
    Real partner(const Array& a) {
      Array other = known[below(static_cast<int>(known.size()))];
      if (other.rows != a.rows) other = a;
      return other.columns == a.columns ? other.value : projected(other, a.columns);
    }

    void extend() {
      const Array a = known[known.size() - 1 - (below(4) == 0 ? 1 : 0)];
      const int kind = below(16);
      known.push_back(kind < 6 ? computed(a, kind) : kind < 12 ? arranged(a, kind - 6) : layer(a, kind - 12));
      model.story += " " + std::to_string(kind) + ":" + std::to_string(known.back().rows) + "x" +
                     std::to_string(known.back().columns);
    }

    Array computed(const Array& a, int kind) {
      const Real x = a.value;
      if (kind == 0) return {x + partner(a), a.rows, a.columns};
      if (kind == 1) return {expr::silu(x) * tanh(partner(a)) + x, a.rows, a.columns};
      if (kind == 2) return {x * rsqrt(row_mean(x * x) + 0.1F) + matrix(1, a.columns), a.rows, a.columns};
      if (kind == 3) return {cast<bfloat16>(x - row_max(x) / 4), a.rows, a.columns};
      const int outputs = size_for(random(), 0);
      const Real y = projected(a, outputs);
      return {kind == 4 ? y : expr::gelu(y + matrix(1, outputs)), a.rows, outputs};
    }

    Array arranged(const Array& a, int kind) {
      const int rows = 1 + below(a.rows), columns = 1 + below(a.columns), run = divisor_of(a.columns);
      if (kind == 0) return {slice_rows(a.value, below(a.rows - rows + 1), rows), rows, a.columns};
      if (kind == 1) return {slice_columns(a.value, below(a.columns - columns + 1), columns), a.rows, columns};
      if (kind == 2) return {join_rows(a.value, partner(a)), 2 * a.rows, a.columns};
      if (kind == 3) return {join_columns(partner(a), slice_columns(a.value, 0, columns)), a.rows, a.columns + columns};
      if (kind == 4 || a.rows * (a.columns / run) > 2000) return {transpose(a.value), a.columns, a.rows};
      return {reshape(a.value, run), a.rows * (a.columns / run), run};
    }

    Array layer(const Array& a, int kind) {
      if (kind == 0)
        return {matmul(transpose(a.value), partner(a)) * (1.0F / static_cast<float>(a.rows)) + 1, a.columns, a.columns};
      if (kind == 1) return convolved(a);
      const int head = 2 * (1 + below(below(3) == 0 ? 128 : 32)), shared = 1 + below(3),
                heads = shared * (1 + below(3));
      const expr::AttentionOptions options{heads, shared, kind == 3, 0, kind == 3 && below(2) == 0 ? 1 + below(40) : 0};
      const Real q = expr::rope(projected(a, heads * head), position,
                                {.head = head, .pairing = static_cast<expr::Pairing>(below(2))});
      Real k = projected(a, shared * head), v = projected(a, shared * head);
      if (kind == 3) {
        for (Real* each : {&k, &v}) {
          if (caches_used == model.caches_.size()) model.caches_.emplace_back(a.rows + 300, shared * head);
          *each = model.caches_[caches_used++].write(*each, position);
        }
      }
      return {expr::attention(q, k, v, options), a.rows, heads * head};
    }

    Array convolved(const Array& a) {
      const int height = divisor_of(a.rows), side = 1 + below(3), groups = below(2) == 0 ? 1 : divisor_of(a.columns);
      const expr::Window window{height, a.rows / height, side, side, 1 + below(2), side / 2, 1, groups};
      const int outputs = groups * (1 + below(groups == 1 ? 40 : 2)), pixels = window.out_height() * window.out_width();
      if (below(3) == 0)
        return {below(2) == 0 ? max_pool(a.value, window) : average_pool(a.value, window), pixels, a.columns};
      return {convolve(a.value, matrix(outputs, window.taps() * a.columns / groups), window), pixels, outputs};
    }
  };

  unsigned seed_;
  mutable std::deque<expr::Weights> weights_;
  mutable std::deque<expr::Cache> caches_;
};

}  // namespace libsteel::test
