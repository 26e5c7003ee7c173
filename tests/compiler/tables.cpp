// Workers whose waits follow a table of constants.
#include "backend/lower.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

using Piece = Ints<4>;
using Counts = Array<std::int16_t, 2, 2>;

/// Passes on `table(row, 0) - table(row, 1)` objects for each of the first `rows` rows.
constexpr auto walk_body = [](Core& core, auto from, auto to, auto table, auto rows) {
  auto row = core.var(0);
  for ([[maybe_unused]] auto each : core.loop(rows)) {
    for ([[maybe_unused]] auto object : core.loop(table(row, 0) - table(row, 1))) copy_body(core, from, to);
    row += 1;
  }
};

struct Walker {
  ObjectFifo<Piece> in, out;
  Buffer<Counts> table;

  constexpr Walker(Program& p, const Parameter<int>& rows, std::int16_t first)
      : in{p, "in"}, out{p, "out"}, table{Buffer<Counts>{p, "counts"}.initial({first, -1, 300, 298})} {
    Worker{p, "walker", walk_body, in.cons(), out.prod(), table, rows};
  }
};

/// A walker passes on 3 objects for its first row, and 2 for its second.
template <int Rows, int Objects>
constexpr Walker walk(Program& p) {
  const Parameter<int> rows{p, "rows"};
  const Walker walker{p, rows, 2};
  Runtime{p, [&](In<Ints<4 * Objects>> a, Out<Ints<4 * Objects>> c) {
            rows.set(Rows);
            walker.in.fill(a);
            walker.out.drain(c);
          }};
  return walker;
}
constexpr void walk_all(Program& p) { walk<2, 5>(p); }

TEST_CASE("the checker follows a worker that waits by a table of constants") {
  const Image image = compile(npu2, walk_all);
  check_calls(image, 20, unchanged);
  CHECK(!backend::carries_state(design_of(image)));
  CHECK(std::ranges::equal(compile<walk_all, npu2>().bytes(), image.bytes()));

  CHECK_ERROR(compile(npu2, [](Program& p) { walk<1, 5>(p); }), "never finishes");
  CHECK_ERROR(compile(npu2, [](Program& p) { walk<3, 5>(p); }),
              "worker 'walker' uses index 5 of buffer 'counts', which has 4 elements");
}

TEST_CASE("workers with one program follow a table each") {
  const Image image = compile(npu2, [](Program& p) {
    const Parameter<int> rows{p, "rows"};
    const Walker first{p, rows, 0}, second{p, rows, 1};
    Runtime{p, [&](In<Ints<12>> a, Out<Ints<12>> c) {
              rows.set(1);
              first.in.fill(a, a.pattern().slice(0, 0, 4));
              second.in.fill(a, a.pattern().slice(0, 4, 8));
              first.out.drain(c, c.pattern().slice(0, 0, 4));
              second.out.drain(c, c.pattern().slice(0, 4, 8));
            }};
  });
  CHECK(design_of(image).programs.size() == 1);
  check_calls(image, 12, unchanged);
}

TEST_CASE("a buffer that something can write is no table") {
  const auto with = [](const auto& body) {
    return unproved(compile(npu2, [&](Program& p) {
      const Buffer<Counts> table = walk<2, 5>(p).table.at({0, 2});
      const ObjectFifo<Piece> idle{p, "idle"};
      Worker{p, "other", body, idle.cons(), table};
      Runtime{p, "other", [&](In<Piece> a) { idle.fill(a); }};
    }));
  };
  const auto once = [](const auto& use) {
    return [=](Core&, auto from, auto table) {
      auto x = from.acquire();
      use(x, table);
      from.release();
    };
  };
  const auto source = source_text("extern \"C\" void use(short*) {}");
  const Kernel<const Counts> reads{"use", source};
  const Kernel<Counts> writes{"use", source};
  const char* const opaque = "what worker 'walker' waits for depends on its data";
  CHECK(with(once([&](auto, auto table) { reads(table); })) == "");
  CHECK(with(once([&](auto, auto table) { writes(table); })).find(opaque) != std::string::npos);
  CHECK(with(once([](auto, auto table) { table[0] = 2; })).find(opaque) != std::string::npos);
}

}  // namespace
}  // namespace libsteel::test
