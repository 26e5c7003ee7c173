// Which other values of its scalars a call's plan serves, and that it is then the plan that they would get.
#include "backend/lower.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/layers_design.hpp"
#include "support/running.hpp"

namespace libsteel::test {
namespace {

using Piece = Ints<4>;
using Data = Ints<256>;
using Number = ScalarIn<std::int64_t>;

/// The plan of a design's call whose last argument is a scalar.
struct Planned {
  Planned(const auto& function, ir::Shapes tensors, std::int64_t first)
      : design(design_of(compile(npu2, function))), shapes(std::move(tensors)) {
    shapes.push({first});
    plan = host::Planner{design}.plan(0, shapes);
    stream = backend::make_instructions(design, plan.steps);
    bytes = formats::write_instructions(stream);
  }

  /// Whether it serves the value. If so, both forms of its instructions are edited.
  bool moves_to(std::int64_t value) {
    shapes.back() = {value};
    std::vector<std::int64_t> extents;
    for (const auto& shape : shapes) extents.insert(extents.end(), shape.begin(), shape.end());
    std::vector<formats::Edit> edits;
    std::size_t scratch = 0;
    if (!plan.movable || !plan.movable->move(extents, edits, scratch)) return false;
    formats::apply_edits(stream, edits);
    const std::vector<std::uint32_t> ends = formats::instruction_ends(bytes);
    for (const formats::Edit edit : edits) formats::apply_edit(bytes, ends, edit);
    CHECK((bytes == formats::write_instructions(stream)));
    const host::CallPlan fresh = host::Planner{design}.plan(0, shapes);
    CHECK((stream == backend::make_instructions(design, fresh.steps)));
    CHECK(std::cmp_greater_equal(scratch, fresh.scratch_bytes));
    return true;
  }

  ir::Design design;
  ir::Shapes shapes;
  host::CallPlan plan;
  formats::InstructionStream stream;
  std::vector<std::uint8_t> bytes;
};

TensorAccessPattern<Data> piece_at(const auto& offset) { return {offset, {Piece::size}, {1}}; }

/// `body(host, copy, n)` calls `copy(lane, from, to)` with offsets into an input and an output.
Planned copies(std::int64_t first, const auto& body) {
  const auto design = [&](Program& p) {
    const Copier<Piece> lanes[] = {Copier<Piece>{p}, Copier<Piece>{p}};
    Runtime{p, [&](Sequence& host, In<Data> a, Out<Data> c, Number n) {
              for (const auto& lane : lanes) {
                lane.in.fill(a, {0, {0}, {1}});
                lane.out.drain(c, {0, {0}, {1}});
              }
              const auto copy = [&](int lane, const auto& from, const auto& to) {
                lanes[lane].in.fill(a, piece_at(from));
                lanes[lane].out.drain(c, piece_at(to));
              };
              body(host, copy, n);
            }};
  };
  return {design, {{Data::size}, {Data::size}}, first};
}

TEST_CASE("a plan moves with an offset, as far as its tensor and its requirements allow") {
  Planned planned = copies(8, [](Sequence& host, const auto& copy, Number n) {
    host.require(n != 13, "unlucky");
    auto at = host.var<std::int64_t>(0);
    at += n;
    copy(0, at, 0);
  });
  for (const int n : {0, 9, 252, 8}) CHECK(planned.moves_to(n));
  for (const std::int64_t n : {-1L, 13L, 253L, INT64_MIN, INT64_MAX}) CHECK(!planned.moves_to(n));
}

TEST_CASE("a plan does not move to another count or branch") {
  Planned planned = copies(17, [](Sequence& host, const auto& copy, Number n) {
    for (auto i : host.loop((n + 15) / 16)) copy(0, n + 8 * i, 4 * i);
    host.when(n % 16 != 5, [&] { copy(1, 0, 128); });
  });
  for (const int n : {18, 32}) CHECK(planned.moves_to(n));
  for (const int n : {16, 21, 33}) CHECK(!planned.moves_to(n));
}

TEST_CASE("joined transfers move only if all their parts move alike") {
  const auto merged = [](auto second) {
    return copies(8, [&](Sequence&, const auto& copy, Number n) {
      copy(0, n, 0);
      copy(0, second(n), 4);
    });
  };
  CHECK(merged([](Number n) { return n + 100; }).moves_to(12));
  CHECK(!merged([](Number n) { return n + 100; }).moves_to(200));
  CHECK(!merged([](Number n) { return 2 * n; }).moves_to(12));
  CHECK(!merged([](Number) { return 100; }).moves_to(12));
  CHECK(!copies(8, [](Sequence& host, const auto& copy, Number n) {
           for (auto i : host.loop(3)) copy(0, n * i, 4 * i);
         }).moves_to(12));
}

TEST_CASE("a plan does not move into a race") {
  Planned planned = copies(8, [](Sequence&, const auto& copy, Number n) {
    copy(0, 0, n);
    copy(1, 0, 100);
  });
  for (const int n : {96, 104}) CHECK(planned.moves_to(n));
  for (const int n : {97, 100, 103}) CHECK(!planned.moves_to(n));

  // Nor onto a fill that the host does not wait for.
  const auto design = [](Program& p) {
    const Copier<Piece> copier{p};
    Runtime{p, [&](Sequence& host, InOut<Data> a, Number n) {
              const TaskGroup group{host};
              copier.in.fill(a, piece_at(0));
              copier.out.drain(a, piece_at(4), group);
              group.finish();
              copier.in.fill(a, piece_at(8));
              copier.out.drain(a, piece_at(n));
            }};
  };
  Planned later{design, {{Data::size}}, 100};
  CHECK(later.moves_to(4));
  CHECK(!later.moves_to(0));
}

TEST_CASE("a plan moves by whole words only, in any buffer") {
  using Letters = Array<std::int8_t, 64>;
  using Any = In<Letters>;
  const auto design = [](Program& p) {
    const Copier<Array<std::int8_t, 4>> copier{p};
    Runtime{p, [&](Any a, Any, Any, Any, Any, Out<Letters> c, Number n) {
              copier.in.fill(a, {n, {4}, {1}});
              copier.out.drain(c, {n, {4}, {1}});
            }};
  };
  Planned planned{design, ir::Shapes(6, {64}), 4};
  CHECK(planned.moves_to(60));
  for (const int n : {6, 64}) CHECK(!planned.moves_to(n));
}

TEST_CASE("a plan moves with a parameter, unless a wait depends on it or it leaves a worker idle") {
  const auto with = [](std::int64_t first, const auto& body) {
    const auto design = [&](Program& p) {
      const ObjectFifo<Piece> in{p, "in"}, out{p, "out"};
      const Parameter<int> k{p, "k"};
      Worker{p, "A", body, in.cons(), out.prod(), k};
      Runtime{p, [&](In<Piece> a, Out<Piece> c, Number n) {
                k.set(n);
                in.fill(a);
                out.drain(c);
              }};
    };
    return Planned{design, {{4}, {4}}, first};
  };
  Planned adds = with(1, [](Core&, auto from, auto to, Value<int> k) {
    auto x = from.acquire();
    to.acquire()[0] = x[0] + k;
    from.release();
    to.release();
  });
  CHECK(adds.moves_to(-7));
  CHECK(!adds.moves_to(std::int64_t{1} << 31));
  const auto counts = [](Core& core, auto from, auto to, Value<int> k) {
    for ([[maybe_unused]] auto pass : core.loop(k)) copy_body(core, from, to);
  };
  CHECK(!with(1, counts).moves_to(2));

  const auto idles = [](Program& p) {
    const Parameter<int> k{p, "k"};
    const auto body = [](Core& core, auto total, Value<int> count) {
      for (auto i : core.loop(count)) total[0] += i;
    };
    Worker{p, "A", body, Buffer<Piece>{p, "total"}, k};
    Runtime{p, [&](Number n) { k.set(n); }};
  };
  CHECK(!Planned(idles, {}, 0).moves_to(1));
}

TEST_CASE("the plan of a decoder's token serves every position") {
  const Layers::On<2> layers{{.phases = 12, .long_phase = 8}};
  Planned planned{layers, {{layers.weights_size()}, {layers.width}, {layers.width}, {layers.cache_size()}}, 0};
  for (const int position : {1, 300, 511}) CHECK(planned.moves_to(position));
  CHECK(!planned.moves_to(512));
}

TEST_CASE("a loop is not joined if the step of an inner one depends on its index") {
  const Image image = compile(npu2, [](Program& p) {
    const Copier<Piece> copier{p};
    Runtime{p, [&](Sequence& host, In<Data> a, Out<Ints<9 * Piece::size>> c) {
              for (auto i : host.loop(3))
                for (auto j : host.loop(3)) copier.in.fill(a, piece_at(8 * i * j));
              copier.out.drain(c);
            }};
  });
  check_calls(image, Data::size, [](const Words& input) {
    Words wanted;
    for (int both = 0; both < 9; ++both)
      for (int k = 0; k < Piece::size; ++k) wanted.push_back(input[8 * (both / 3) * (both % 3) + k]);
    return wanted;
  });
}

}  // namespace
}  // namespace libsteel::test
