#pragma once

#include "support/designs.hpp"

#include <vector>

namespace libsteel::test {

/// A design in the manner of a decoder's token: a row of phases on all cores, each of which reads what the last wrote.
///
/// In a phase each worker takes the whole vector of 16 numbers for each worker, and makes its own 16: it adds
/// `position` and the first number of each of its weights to its right neighbour's. Phases are long and short in turn.
/// Every fourth writes to row `position` of its part of the cache, and the others to the scratch tensor.
struct Layers {
  static constexpr int piece = 16, weight = 1024, rows = Target::core_rows, cache_rows = 512;
  using Any = Ints<dynamic>;
  using Part = TensorAccessPattern<Any>;

  int phases = 0;
  int long_phase = 0;  ///< the weights that a worker takes in a long phase; in a short one it takes 3
  int regions = 8;     ///< of the scratch tensor, which phases use in turn
  int lead = 2;        ///< the phases by which weights are queued ahead

  [[nodiscard]] int weights_in(int phase) const { return phase % 2 == 0 ? long_phase : 3; }
  [[nodiscard]] static bool caches(int phase) { return phase % 4 == 1; }

  template <int Columns>
  struct On;
};

/// The design function, for so many columns. Its call is (weights, input, output, cache, position).
template <int Columns>
struct Layers::On : Layers {
  static constexpr int width = Columns * rows * piece, block = rows * weight;

  [[nodiscard]] int weights_size() const { return Columns * long_phase * block; }
  [[nodiscard]] int cache_size() const { return (phases + 3) / 4 * cache_rows * width; }

  /// The output, if all weights are `each`.
  [[nodiscard]] std::vector<int> expected(std::vector<int> x, int each, int position) const {
    for (int phase = 0; phase < phases; ++phase) {
      std::vector<int> y(width);
      for (int i = 0; i < width; ++i) y[i] = x[(i + piece) % width] + position + each * weights_in(phase);
      x = y;
    }
    return x;
  }

  void operator()(Program& p) const {
    const auto weights = object_fifos<Ints<block>>(p, "weights", Columns);
    const auto vectors = object_fifos<Ints<width>>(p, "vector", Columns / 2);
    const auto results = object_fifos<Ints<rows * piece>>(p, "results", Columns);
    const Parameter<int> added{p, "position"};
    Several<ObjectFifo<Ints<width>>> spread;
    for (int pair = 0; pair < Columns / 2; ++pair) spread.push(vectors[pair].cons().forward({"spread", pair}));
    for (int col = 0; col < Columns; ++col) {
      auto parts = weights[col].cons().template split<Ints<weight>>();
      auto pieces = results[col].prod().template join<Ints<piece>>();
      for (int row = 0; row < rows; ++row) {
        const int index = rows * col + row;
        const Buffer<Ints<3>> table{p, {"table", index}};
        table.initial(std::vector{weights_in(0), weights_in(1), (index + 1) * piece % width});
        Worker{p,
               {"worker", index},
               [&](Core& core, auto... all) { work(core, all...); },
               spread[col / 2].cons(),
               parts[row].cons(),
               pieces[row].prod(),
               table,
               added};
      }
    }
    Runtime{p, [&](Sequence& host, In<Any> w, In<Any> x, Out<Any> y, InOut<Any> cache, ScalarIn<int> position,
                   Scratch<Any> scratch) {
              host.require(position < cache_rows, "the cache is full");
              added.set(position);
              const TaskGroup group{host};
              // Calls `move(tensor, offset)` with the place of a phase's result.
              const auto at_result = [&](int phase, const auto& move) {
                if (phase < 0) return move(x, 0);
                if (caches(phase)) return move(cache, (position + phase / 4 * cache_rows) * width);
                move(scratch, phase % regions * width);
              };
              for (int phase = -lead; phase < phases; ++phase) {
                for (int pair = 0; phase >= 0 && pair < Columns / 2; ++pair)
                  at_result(phase - 1, [&](const auto& from, const auto& at) {
                    vectors[pair].fill(from, Part{at, {width}, {1}});
                  });
                for (int col = 0; phase >= 0 && col < Columns; ++col) {
                  const auto drain = [&]<class A, ir::Access Mode>(const HostTensor<A, Mode>& to, const auto& at) {
                    if constexpr (Mode != ir::Access::in)
                      results[col].drain(to, Part{at + col * rows * piece, {rows * piece}, {1}}, group);
                  };
                  phase + 1 < phases ? at_result(phase, drain) : drain(y, 0);
                }
                for (int col = 0; phase + lead < phases && col < Columns; ++col) {
                  weights[col].fill(w, Part{col * long_phase * block, {block}, {1}});
                  weights[col].fill(w, Part{col * long_phase * block, {(weights_in(phase + lead) - 1) * block}, {1}});
                }
                group.finish();
              }
            }};
  }

 private:
  void work(Core& core, auto vector, auto weights, auto result, auto table, Value<int> added) const {
    for (auto phase : core.loop(phases)) {
      auto x = vector.acquire();
      auto sum = core.var(added);
      for ([[maybe_unused]] auto each : core.loop(table[phase % 2])) {
        sum += weights.acquire()[0];
        weights.release();
      }
      auto y = result.acquire();
      for (auto i : core.loop(piece)) y[i] = x[table[2] + i] + sum;
      vector.release();
      result.release();
    }
  }
};

}  // namespace libsteel::test
