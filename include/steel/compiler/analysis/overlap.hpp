#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/pattern.hpp>

#include <cstdint>

namespace libsteel::passes {

enum class Answer : std::uint8_t { no, yes, unknown };

/// Whether two patterns visit a common position: whether sum(x[i] * stride[i]) can reach the distance between them,
/// with each x[i] in its range. The search goes from the largest stride down, and strides that nest, as those of
/// tiles do, leave it a choice of one or two at each step.
class Overlap {
 public:
  /// `budget` bounds the steps of the search, and is counted down.
  constexpr Overlap(const ir::Pattern& a, const ir::Pattern& b, std::int64_t& budget)
      : distance_(b.last() - a.offset), budget_(budget) {
    for (const ir::Pattern* pattern : {&a, &b})  // b is walked backwards from its last position
      for (const ir::Dim& dim : pattern->dims) add(dim);
  }

  constexpr Answer run() {
    std::int64_t reach = 0, divisor = 0;
    for (int i = terms_.size() - 1; i >= 0; --i) {
      terms_[i].reach_below = reach;
      reach += terms_[i].most * terms_[i].stride;
      for (std::int64_t rest = terms_[i].stride; rest != 0;) rest = std::exchange(divisor, rest) % rest;
      terms_[i].divisor = divisor;
    }
    if (distance_ >= 0 && search(0, distance_)) return Answer::yes;
    return budget_ < 0 ? Answer::unknown : Answer::no;
  }

 private:
  struct Term {
    std::int64_t stride = 0;
    std::int64_t most = 0;
    std::int64_t reach_below = 0;  ///< of the later terms together
    std::int64_t divisor = 0;      ///< of this stride and the later ones
  };

  constexpr void add(const ir::Dim& dim) {
    if (dim.stride == 0 || dim.size == 1) return;
    int at = 0;
    while (at < terms_.size() && terms_[at].stride > dim.stride) ++at;
    if (at == terms_.size() || terms_[at].stride != dim.stride) terms_.insert(at, {dim.stride});
    terms_[at].most += dim.size - 1;
  }

  constexpr bool search(int level, std::int64_t rest) {
    if (level == terms_.size()) return rest == 0;
    const Term& term = terms_[level];
    if (rest % term.divisor != 0) return false;
    const std::int64_t least = rest > term.reach_below ? base::divide_up(rest - term.reach_below, term.stride) : 0;
    for (std::int64_t x = base::smaller(term.most, rest / term.stride); x >= least && --budget_ >= 0; --x)
      if (search(level + 1, rest - x * term.stride)) return true;
    return false;
  }

  base::Vec<Term> terms_;
  std::int64_t distance_;
  std::int64_t& budget_;
};

/// True only if the pattern visits no position twice: each stride is longer than all shorter ones reach together.
constexpr bool visits_once(const ir::Pattern& pattern) {
  for (const ir::Dim& dim : pattern.dims) {
    std::int64_t reach = 0;
    for (const ir::Dim& other : pattern.dims)
      if (&other != &dim && other.stride <= dim.stride) reach += (other.size - 1) * other.stride;
    if (dim.size > 1 && dim.stride <= reach) return false;
  }
  return true;
}

constexpr Answer overlap(const ir::Pattern& a, const ir::Pattern& b, std::int64_t& budget) {
  return a.last() < b.offset || b.last() < a.offset ? Answer::no : Overlap{a, b, budget}.run();
}

}  // namespace libsteel::passes
