// Laws of patterns and of their lowering, against plain enumeration.
#include "support/running.hpp"

#include <steel/compiler/analysis/lower_pattern.hpp>
#include <steel/compiler/analysis/overlap.hpp>

#include <algorithm>
#include <random>
#include <set>

namespace libsteel::test {
namespace {

using Positions = std::vector<std::int64_t>;

/// Written without steel's algebra.
Positions enumerate(const ir::Pattern& pattern) {
  Positions all{pattern.offset};
  for (const ir::Dim& dim : pattern.dims) {
    Positions finer;
    for (const std::int64_t start : all)
      for (std::int64_t i = 0; i < dim.size; ++i) finer.push_back(start + i * dim.stride);
    all = finer;
  }
  return all;
}

template <class A>
Positions enumerate(const TensorAccessPattern<A>& pattern) {
  REQUIRE(pattern.problem() == nullptr);
  return enumerate(untyped(pattern).plain());
}

/// With `hard`, its sizes and strides lie around the limits of descriptors.
ir::Pattern random_pattern(std::mt19937& random, bool hard) {
  constexpr std::int64_t sizes[] = {64, 65, 255, 256, 257, 1023, 1024, 1031, 2062, 16384};
  constexpr std::int64_t strides[] = {8192, 8193, 1 << 17, 1 << 20, (1 << 20) + 1};
  ir::Pattern pattern{static_cast<std::int64_t>(random() % 50), {}};
  for (auto rank = 1 + random() % 6; rank > 0; --rank) {
    const std::int64_t inner = pattern.dims.empty() ? 1 : pattern.dims[0].size * pattern.dims[0].stride;
    const std::int64_t size =
        hard && random() % 3 == 0 ? sizes[random() % std::size(sizes)] : 1 + static_cast<std::int64_t>(random() % 5);
    const std::int64_t choices[] = {0, inner, inner, static_cast<std::int64_t>(random() % 40),
                                    hard ? strides[random() % std::size(strides)] : 1};
    if (pattern.count() * size <= 40000) pattern.dims.insert(0, {size, choices[random() % std::size(choices)]});
  }
  return pattern;
}

bool legal(const passes::Task& task, hw::TileKind kind) {
  const hw::Resources& limits = hw::resources(kind);
  bool sound = task.words.dims.size() <= limits.dimensions && task.words.count() <= limits.max_length;
  for (const ir::Dim& dim : task.words.dims)
    sound = sound && dim.stride >= 1 && dim.stride <= limits.max_step &&
            (dim.size <= limits.max_wrap || &dim == task.words.dims.begin());
  return sound && task.repeats <= (kind == hw::TileKind::shim ? hw::max_repeats : 1) &&
         task.repeats % task.iteration.size == 0 && task.iteration.size <= hw::max_iterations &&
         task.iteration.stride <= limits.max_step;
}

TEST_CASE("lowering visits the same words in the same order, with legal descriptors") {
  std::mt19937 random{1};
  for (int trial = 0; trial < 600; ++trial) {
    const ir::Pattern pattern = random_pattern(random, true);
    const auto kind = static_cast<hw::TileKind>(trial % 3);
    const passes::Lowering lowering{pattern, kind};
    Positions visits;
    std::int64_t count = 0;
    bool sound = true;
    lowering.for_each([&](const passes::Task& task) {
      sound = sound && legal(task, kind);
      ++count;
      const Positions once = enumerate(task.words);
      for (int run = 0; run < task.repeats; ++run)
        for (const std::int64_t at : once) visits.push_back(at + run % task.iteration.size * task.iteration.stride);
    });
    INFO(trial);
    CHECK(sound);
    CHECK(count == lowering.count());
    CHECK((visits == enumerate(pattern)));
  }
}

TEST_CASE("coalescing and cutting keep the visits, and overlap is exact") {
  std::mt19937 random{2};
  for (int trial = 0; trial < 2000; ++trial) {
    INFO(trial);
    const ir::Pattern a = random_pattern(random, false), b = random_pattern(random, false);
    const Positions all = enumerate(a);
    CHECK((enumerate(ir::coalesce(a)) == all));
    CHECK((ir::coalesce(ir::coalesce(a)) == ir::coalesce(a)));

    const auto begin = static_cast<std::int64_t>(random() % all.size());
    const auto end = begin + static_cast<std::int64_t>(random() % (all.size() - begin + 1));
    Positions part;
    ir::cut(a, begin, end,
            [&](const ir::Pattern& piece) { std::ranges::copy(enumerate(piece), std::back_inserter(part)); });
    CHECK((part == Positions(all.begin() + begin, all.begin() + end)));

    const std::set<std::int64_t> set(all.begin(), all.end());
    const bool meet = std::ranges::any_of(enumerate(b), [&](std::int64_t at) { return set.contains(at); });
    std::int64_t budget = 20'000;
    CHECK((passes::overlap(a, b, budget) == (meet ? passes::Answer::yes : passes::Answer::no)));
  }
}

using Grid = Array<std::int32_t, 4, 6>;
constexpr TensorAccessPattern<Grid> whole;

TEST_CASE("the algebra of patterns") {
  CHECK((enumerate(whole.slice(0, 1, 2, 2).slice(1, 4, 2)) == Positions{10, 11, 22, 23}));
  CHECK((enumerate(whole.at(1, 5)) == Positions{5, 11, 17, 23}));
  CHECK((enumerate(whole.tile({2, 3}).at(0, 1).at(0, 0)) == Positions{12, 13, 14, 18, 19, 20}));
  CHECK((enumerate(whole.at(0, 0).slice(0, 0, 2).repeat(2, 1)) == Positions{0, 0, 1, 1}));
  static_assert(whole.split(1, 3) == whole && whole.tile({1, 6}) == whole && whole.repeat(1) == whole);
  static_assert(whole.permute({1, 0}).permute({1, 0}) == whole && whole.permute({1, 0}) != whole);
  static_assert(whole.tile({2, 3}).permute({0, 2, 1, 3}) == whole);
  static_assert(whole.slice(1, 1, 4).slice(1, 1, 2) == whole.slice(1, 2, 2));
  static_assert(whole.repeat(2).repeat(3) == whole.repeat(6));
  static_assert(whole.split(0, 2).coalesce().rank() == 1 && whole.tile({2, 2}).count() == Grid::size);

  CHECK_CONTAINS(whole.tile({3, 3}).problem(), "a tile does not divide its axis");
  CHECK_CONTAINS(whole.slice(0, 3, 2).problem(), "a slice leaves its axis");
  CHECK_CONTAINS(whole.at(2, 0).problem(), "an axis that it lacks");
  CHECK_CONTAINS(whole.permute({0, 0}).problem(), "each axis once");
}

TEST_CASE("the tilers") {
  const auto simple = simple_tiler<Grid>({2, 2}, {.tile_col_major = true, .iter_col_major = true});
  REQUIRE(simple.size() == 6);
  CHECK((enumerate(simple[1]) == Positions{12, 18, 13, 19}));

  const auto groups =
      group_tiler<Grid>({2, 2}, {2, 2}, {.group_col_major = true, .allow_partial = true, .pattern_repeat = 2});
  REQUIRE(groups.size() == 2);
  CHECK((enumerate(groups[1]) == Positions{4, 5, 10, 11, 16, 17, 22, 23, 4, 5, 10, 11, 16, 17, 22, 23}));
  CHECK(group_tiler<Grid>({2, 2}, {2, 2})[1].problem() != nullptr);

  Positions all;
  const auto steps = step_tiler<Grid>({1, 1}, {2, 3}, {1, 2});
  for (const auto& pattern : steps) std::ranges::copy(enumerate(pattern), std::back_inserter(all));
  CHECK((enumerate(steps[1]) == Positions{1, 3, 5, 7, 9, 11}));
  CHECK(std::ranges::is_permutation(all, enumerate(whole)));
}

}  // namespace
}  // namespace libsteel::test
