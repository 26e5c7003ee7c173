// What the host waits for, in a call of many phases.
#include "runtime/schedule/planner.hpp"
#include "support/layers_design.hpp"
#include "support/running.hpp"

#include <algorithm>
#include <random>

namespace libsteel::test {
namespace {

using Piece = Ints<64>;
using Rows = Array<std::int32_t, 16, Piece::size>;

/// The steps as letters: `f` and `d` start a fill and a drain, `F` and `D` wait for one.
std::string letters_of(const Image& image, const ir::Shapes& shapes) {
  const ir::Design design = design_of(image);
  std::string letters;
  for (const ir::Step& step : host::plan_call(design, 0, shapes)) {
    const bool fills = design.host_ports[step.port].direction == hw::Direction::mm2s;
    if (step.kind == ir::Step::Kind::start) letters += fills ? 'f' : 'd';
    if (step.kind == ir::Step::Kind::await) letters += fills ? 'F' : 'D';
  }
  return letters;
}

/// Each phase copies one row of a tensor to the next in the list.
std::string copy_along(const std::vector<int>& rows) {
  const Image image = compile(npu2, [&](Program& p) {
    const Copier<Piece> copier{p};
    Runtime{p, [&](Sequence& host, InOut<Rows> a) {
              const TaskGroup group{host};
              for (std::size_t i = 1; i < rows.size(); ++i) {
                copier.in.fill(a, a.pattern().at(0, rows[i - 1]));
                copier.out.drain(a, a.pattern().at(0, rows[i]), group);
                group.finish();
              }
            }};
  });
  Words a = numbers(Rows::size), wanted = a;
  for (const int row : rows) std::copy_n(a.begin(), Piece::size, wanted.begin() + row * std::ptrdiff_t{Piece::size});
  load_proved(image)(a);
  CHECK((a == wanted));
  return letters_of(image, {{16, Piece::size}});
}

TEST_CASE("the host waits for a fill only before a drain that overwrites it, or for room") {
  CHECK(copy_along({0, 1, 2, 3}) == "fdDfdDfdD");
  CHECK(copy_along({0, 1, 0}) == "fdFDfdD");
  CHECK(copy_along({0, 1, 2, 3, 0}) == "fdDfdDfdFDfdD");
  // One token retires a whole queue, and it is taken before the drain's. Row 0 needs no other.
  CHECK(copy_along({0, 1, 2, 3, 4, 5, 6, 0}) == "fdDfdDfdDfdFDfdDfdDfdD");
}

TEST_CASE("the host makes room for fills in the long phases, and never between a barrier and the next tasks") {
  const Layers::On<2> layers{{.phases = 24, .long_phase = 32}};
  const std::string letters = letters_of(
      compile(npu2, layers), {{layers.weights_size()}, {layers.width}, {layers.width}, {layers.cache_size()}, {0}});
  std::size_t from = 0;
  for (int phase = 0; phase + 2 < layers.phases; ++phase) {
    const std::size_t barrier = letters.find("DD", from);
    const std::string steps = letters.substr(from, barrier - from);
    CAPTURE(phase);
    CAPTURE(steps);
    CHECK(steps.find("dd") < steps.find('F'));
    if (phase % 2 == 1) CHECK(steps.find('F') == std::string::npos);
    from = barrier + 2;
  }
}

TEST_CASE("a prefetch gets into the queue before the host blocks on the drains") {
  using Block = Ints<16384>;
  const Image image = compile(npu2, [](Program& p) {
    const ObjectFifo<Block> in{p, "in", 4};
    const auto out = in.cons().forward("out");
    Runtime{p, [&](Sequence& host, In<Ints<8 * Block::size>> a, Out<Ints<8 * Block::size>> c) {
              const TaskGroup group{host};
              for (int i = 7; i >= 0; --i) in.fill(a, a.pattern().slice(0, i * Block::size, Block::size));
              out.drain(c, c.pattern().slice(0, 0, 4 * Block::size), group);
              group.finish();
              out.drain(c, c.pattern().slice(0, 4 * Block::size, 4 * Block::size));
            }};
  });
  CHECK(letters_of(image, {{8 * Block::size}, {8 * Block::size}}).starts_with("ffffdFffffD"));
}

TEST_CASE("a call of many phases is right in every order, however it reuses memory and prefetches") {
  for (const int regions : {2, 3, 8}) {
    for (const int lead : {0, 1, 5}) {
      const Layers::On<2> layers{{.phases = 12, .long_phase = 16, .regions = regions, .lead = lead}};
      const LoadedDesign run = load_proved(compile(npu2, layers));
      const Words x = numbers(layers.width);
      Words y(layers.width), cache(layers.cache_size());
      run(Words(layers.weights_size(), 2), x, y, cache, 7);
      CHECK((y == layers.expected(x, 2, 7)));
      CHECK(run.unproved().empty());
    }
  }
}

constexpr int lanes = 2, size = Piece::size, places = 24;

TEST_CASE("random phases on one tensor give the results of their order, wherever a scalar moves them") {
  struct Copy {
    int lane, from, to, from_step, to_step;  ///< a step says how far the scalar moves that place
  };
  std::mt19937 random{1};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  int accepted = 0;
  for (int trial = 0; trial < 30; ++trial) {
    // A phase reads and writes different halves of the tensor, so that what it means does not depend on its order.
    std::vector<std::vector<Copy>> phases(2 + below(12));
    for (std::vector<Copy>& phase : phases) {
      const int read = below(2) * 2 * places, written = 2 * places - read;
      for (int count = 1 + below(6), i = 0; i < count; ++i)
        phase.push_back({below(lanes), read + below(places), written + 4 * i + below(4), below(8) / 7, below(8) / 7});
    }
    const LoadedDesign run = load_proved(compile(npu2, [&](Program& p) {
      const std::vector copiers{Copier<Piece>{p}, Copier<Piece>{p}};
      Runtime{p, [&](Sequence& host, InOut<Ints<4 * places * size>> a, ScalarIn<int> n) {
                const TaskGroup group{host};
                for (const Copier<Piece>& copier : copiers) {
                  copier.in.fill(a, {0, {0}, {1}});
                  copier.out.drain(a, {0, {0}, {1}});
                }
                for (const std::vector<Copy>& phase : phases) {
                  for (const Copy& copy : phase) {
                    copiers[copy.lane].in.fill(a, {(copy.from + n * copy.from_step) * size, {size}, {1}});
                    copiers[copy.lane].out.drain(a, {(copy.to + n * copy.to_step) * size, {size}, {1}}, group);
                  }
                  group.finish();
                }
              }};
    }));
    for (const int n : {0, 1, 2, 5, 0}) {
      Words a = numbers(4 * places * size), wanted = a;
      if (!run.accepts(a, n)) continue;
      ++accepted;
      for (const std::vector<Copy>& phase : phases)
        for (const Copy& copy : phase)
          std::copy_n(&wanted[(copy.from + n * copy.from_step) * size], size,
                      &wanted[(copy.to + n * copy.to_step) * size]);
      run(a, n);
      CHECK((a == wanted));
    }
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace libsteel::test
