#pragma once

#include <steel/expr.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace libsteel::test {

/// Seeded expressions over `x` and `y`, a `row`, and square `weights`, whose elements are all within 1 of zero.
///
/// Each value carries a bound on its size, and one on how far the cores may be from `evaluate`. An operation adds what
/// docs/expressions.md allows it to what it inherits from its operands.
class RandomExpressions {
 public:
  using Real = expr::Expr<float>;
  struct Node {
    Real value;
    double size = 1, error = 0;
  };

  static constexpr int columns = 32, kinds = 18;

  RandomExpressions(unsigned seed, Real x, Real y, Real row, Real weights)
      : random_(seed), leaves_{{x}, {y}, {row}}, weights_(weights) {}

  /// A chain of operations that holds one of `kind`. The other operands are leaves, or earlier links.
  Node chain(int kind, int length) {
    std::vector<Node> known = leaves_;
    Node last = known[random_() % 2];
    for (int link = 0; link < length;) {
      const Node next =
          apply(link == 0 ? kind : static_cast<int>(random_() % kinds), last, known[random_() % known.size()]);
      if (link > 0 && next.error > 0.02) continue;  // a looser bound would prove little
      known.push_back(last = next);
      ++link;
    }
    return last;
  }

 private:
  static constexpr double sum = 0x1p-22, product = 0x1p-14, function = 0x1p-10;

  static Node made(Real value, double size, double inherited, double own) {
    return {value, size, inherited + own * size};
  }

  Node apply(int kind, const Node& a, const Node& b) {
    const float number = static_cast<float>(random_() % 15 + 1) / 8;
    const double larger = std::max(a.size, b.size), worse = std::max(a.error, b.error);
    const Real u = a.value, v = b.value, x = leaves_[0].value, y = leaves_[1].value;
    switch (kind) {
      case 0:
        return made(u + v, a.size + b.size, a.error + b.error, sum);
      case 1:
        return made(-u - v + (v + u) / 4, 1.25 * (a.size + b.size), 1.25 * (a.error + b.error), function);
      case 2:
        return made(u * v, a.size * b.size, a.size * b.error + b.size * a.error + a.error * b.error, product);
      case 3:
        return made(u / (abs(v) + 1), a.size, a.error + a.size * b.error, function);
      case 4:
        return made(number * u, number * a.size, number * a.error, product);
      case 5:
        return {min(u, v), larger, worse};
      case 6:  // Only exact values are compared, since an error could flip the choice.
        return {select((x < y && !(x >= number - 1)) || y > 0.5F, u, v), larger, worse};
      case 7:
        return made(exp(-abs(u)), 1, a.error, function);
      case 8:
        return made(tanh(u), 1, a.error, function);
      case 9:
        return made(rsqrt(abs(u) + 1), 1, a.error, function);
      case 10:
        return made(v + row_sum(u * 0.03125F), a.size + b.size, a.error + b.error, 2 * product);
      case 11:
        return made(v - row_max(u), a.size + b.size, a.error + b.error, sum);
      case 12:
        return made(u - row_mean(u), 2 * a.size, 2 * a.error, product);
      case 13:
        return made(cast<bfloat16>(u), a.size, a.error, a.error > 0 ? 0x1p-7 : 0);
      case 14:
        return {expr::clamp(expr::relu(u), 0.25F, number + 0.25F), number + 0.25, a.error};
      case 15:
        return made(expr::sigmoid(u), 1, a.error / 4, 2 * function);
      case 16:
        return made(expr::gelu(u) - expr::silu(v), a.size + b.size, 1.2 * (a.error + b.error), 2 * function);
      default:
        return made(matmul(u, weights_) * (1.0F / columns), a.size, a.error, 3 * product);
    }
  }

  std::mt19937 random_;
  std::vector<Node> leaves_;
  Real weights_;
};

}  // namespace libsteel::test
