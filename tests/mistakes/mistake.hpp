#pragma once

#include "support/designs.hpp"

#include <cstdint>

/// Each other header here is one mistake. `design<true>` makes it, and the file's `// error:` lines have the text that
/// must result, from a compiler and from `compile` at run time. `design<false>` is its correct twin, which must run.
/// A file with no such line holds what other tools get wrong, and steel simply does.
namespace libsteel::test {

using Chunk = Ints<256>;

struct Mistake {
  /// The compiler's type system finds it, so the wrong design cannot be compiled at run time.
  static constexpr bool type_error = false;

  /// Element `i` of the twin's output, from all of its input.
  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return input[i]; }
};

/// Host, worker A on (0,2), host; with `body` as the worker's.
template <int Filled = 1024, int Drained = Filled, class Object = Chunk>
constexpr void one_worker(Program& p, const auto& body) {
  const ObjectFifo<Object> in{p, "in"}, out{p, "out"};
  Worker{p, "A", body, in.cons(), out.prod()}.at({0, 2});
  fill_and_drain<Filled, Drained>(p, in, out);
}

/// A memory tile splits `Whole` at 0 and `split` for two workers, and joins their results at 0 and `join`.
template <class Whole = Ints<512>>
constexpr void fan(Program& p, int split, int join) {
  const ObjectFifo<Whole> in{p, "in"};
  const ObjectFifo<Ints<512>> out{p, "out"};
  auto parts = in.cons().template split<Chunk>({0, split});
  auto results = out.prod().join<Chunk>({0, join});
  Worker{p, "A", copy_body, parts[0].cons(), results[0].prod()};
  Worker{p, "B", copy_body, parts[1].cons(), results[1].prod()};
  fill_and_drain<4 * Whole::size, 2048>(p, in, out);
}

/// A worker that adds each `count` objects up into one.
constexpr auto fold_body(int count) {
  return [count](Core& core, auto from, auto to) {
    auto y = to.acquire();
    for (auto i : core.loop(Chunk::size)) y[i] = 0;
    for (auto pass : core.loop(count)) {
      auto x = from.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] += x[i];
      from.release();
    }
    to.release();
  };
}

/// A copies its input both to C and, skipping C, to B. C folds `count` objects into one, which B adds to each of them.
constexpr void skip_connection(Program& p, int count, int depth, Coord b) {
  const ObjectFifo<Chunk> in{p, "in"}, to_fold{p, "to_fold"}, skip{p, "skip", depth}, folded{p, "folded"},
      out{p, "out"};
  auto tee = [](Core& core, auto from, auto first, auto second) {
    auto x = from.acquire();
    auto y = first.acquire();
    for (auto i : core.loop(Chunk::size)) y[i] = x[i];
    copy_body(core, from, second);
    first.release();
  };
  auto add = [count](Core& core, auto sums, auto from, auto to) {
    auto sum = sums.acquire();
    for (auto pass : core.loop(count)) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i] + sum[i];
      from.release();
      to.release();
    }
    sums.release();
  };
  Worker{p, "A", tee, in.cons(), to_fold.prod(), skip.prod()}.at({0, 2});
  Worker{p, "B", add, folded.cons(), skip.cons(), out.prod()}.at(b);
  Worker{p, "C", fold_body(count), to_fold.cons(), folded.prod()}.at({1, 2});
  fill_and_drain<4096>(p, in, out);
}

/// The sum of the elements at position `i` of `count` objects, from object `first` on.
constexpr std::int32_t folded(const std::int32_t* input, int first, int count, int i) {
  std::int32_t sum = 0;
  for (int object = first; object < first + count; ++object) sum += input[object * Chunk::size + i % Chunk::size];
  return sum;
}

}  // namespace libsteel::test
