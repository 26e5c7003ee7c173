// What a body records does not depend on C++ state that it changes, nor on the order in which C++ evaluates operands.
#include "mistakes/mistake.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

/// A worker that adds `addend(core, x)` to the first element of each object.
Image adding(const auto& addend) {
  return compile(npu2, [&](Program& p) {
    one_worker(p, [&](Core& core, auto from, auto to) {
      auto x = from.acquire();
      to.acquire()[0] = x[0] + addend(core, x);
      from.release();
      to.release();
    });
  });
}

/// A Runtime that fills from `offset(host, n)` on.
Image filling_from(const auto& offset) {
  return compile(npu2, [&](Program& p) {
    const Copier<Chunk> copier{p};
    Runtime{p, [&](Sequence& host, In<Ints<1024>> a, Out<Chunk> c, ScalarIn<int> n) {
              copier.in.fill(a, a.pattern().slice(0, offset(host, n), Chunk::size));
              copier.out.drain(c);
            }};
  });
}

constexpr const char *in_a_loop = "changes C++ state inside a traced loop",
                     *in_a_branch = "changes C++ state inside a when() or a traced loop";

TEST_CASE("C++ state that a branch changes is refused, wherever it is used") {
  const auto behind = [](auto& control, auto x) {
    int state = 0;
    control.when(x[0] > 0, [&] { state = 1; });
    return state;
  };
  CHECK_ERROR(adding(behind), in_a_branch);
  CHECK_ERROR(filling_from([&](Sequence& host, auto n) { return behind(host, &n); }), in_a_branch);
  int of_the_design = 0;
  const auto from_outside = [&](auto& control, auto x) {
    control.when(x[0] > 0, [&] { of_the_design = 4; });
    return of_the_design;
  };
  CHECK_ERROR(adding(from_outside), in_a_branch);
  of_the_design = 0;
  CHECK_ERROR(filling_from([&](Sequence& host, auto n) { return from_outside(host, &n); }), in_a_branch);
  const auto nested = [&](Core& core, auto x) {
    core.when(x[1] > 0, [&] { x[2] = behind(core, x); });
    return 0;
  };
  CHECK_ERROR(adding(nested), in_a_branch);

  for (int writer = 0; writer < 5; ++writer) {
    for (int reader = writer + 1; reader < 5; ++reader) {
      const auto in_another = [&](Core& core, auto x) {
        for (int state = 0, branch = 0; branch < 5; ++branch) {
          core.when(x[branch] > 0, [&] {
            if (branch == writer) state = 1;
            if (branch == reader) x[branch] = state;
          });
        }
        return 0;
      };
      CHECK_ERROR(adding(in_another), in_a_branch);
    }
  }
}

TEST_CASE("C++ state that shows only in a late pass is refused, if there is such a pass") {
  const auto from_pass_100 = [](int passes) {
    return [passes](Core& core, auto x) {
      int pass = 0;
      for (auto i : core.loop(passes)) x[i] = pass++ / 100;
      return 0;
    };
  };
  CHECK_ERROR(adding(from_pass_100(101)), in_a_loop);
  CHECK(unproved(adding(from_pass_100(100))) == "");
  int objects = 0;
  CHECK_ERROR(adding([&](Core&, auto) { return objects++ / 4000; }), in_a_loop);
}

TEST_CASE("constant loops are played in full, nested ones and every worker's too") {
  const auto nested = [](int limit) {
    return [limit](Core& core, auto x) {
      int n = 0;
      for (auto plane : core.loop(40))
        for (auto row : core.loop(16))
          for (auto column : core.loop(16)) x[row * 16 + column] = n++ < limit ? 1 : 0;
      return 0;
    };
  };
  CHECK_ERROR(adding(nested(40 * 256 - 1)), in_a_loop);
  CHECK(unproved(adding(nested(40 * 256))) == "");

  const auto only_the_last_is_wrong = [](Program& p) {
    const auto links = object_fifos<Chunk>(p, "link", 5);
    for (int worker = 0; worker < 4; ++worker) {
      const auto body = [worker](Core& core, auto from, auto to) {
        auto x = from.acquire();
        int n = 0;
        for (auto i : core.loop(256)) x[i] += n++ < 258 - worker ? 0 : 1;
        copy_body(core, from, to);
      };
      Worker{p, {"w", worker}, body, links[worker].cons(), links[worker + 1].prod()};
    }
    fill_and_drain<256>(p, links[0], links[4]);
  };
  CHECK_ERROR(compile(npu2, only_the_last_is_wrong), "worker 'w3' changes C++ state");
}

TEST_CASE("a loop with a symbolic or a huge count makes thousands of passes") {
  const auto late = [](auto count) {
    return [count](Core& core, auto x) {
      int n = 0;
      for ([[maybe_unused]] auto i : core.loop(count(x))) x[0] += n++ / 4000;
      return 0;
    };
  };
  CHECK_ERROR(adding(late([](auto x) { return x[1]; })), in_a_loop);
  CHECK_ERROR(adding(late([](auto) { return INT32_MAX; })), in_a_loop);
}

constexpr void masks_late(Program& p) {
  one_worker(p, [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    int n = 0;
    for (auto i : core.loop(256)) x[i] *= n++ < 200 ? 1 : 0;
    copy_body(core, from, to);
  });
}

TEST_CASE("what constant evaluation cannot afford to find is refused when the image is first used") {
  static constexpr auto image = compile<masks_late, npu2>();
  const std::string native = error_of([] { (void)compile(npu2, masks_late); });
  CHECK_CONTAINS(native, in_a_loop);
  const TemporaryFolder folder;
  CHECK(error_of([] { (void)Device::simulator().load(image); }) == native);
  CHECK(error_of([&] { save(image, folder / "frozen.steel"); }) == native);
}

TEST_CASE("C++ state that a loop or a branch changes is refused where only a later body or a setting uses it") {
  const auto design = [](bool in_a_depth) {
    return [in_a_depth](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      int offset = 0;
      const auto body = [&](Core& core, auto from, auto to) {
        core.when(from.acquire()[0] > 0, [&] { offset = 1; });
        copy_body(core, from, to);
      };
      Worker{p, "A", body, in.cons(), out.prod()};
      if (in_a_depth) in.depth(2 + offset);
      Runtime{p, [&](In<Ints<512>> a, Out<Chunk> c) {
                in.fill(a, a.pattern().slice(0, in_a_depth ? 0 : offset, 256));
                out.drain(c);
              }};
    };
  };
  CHECK_ERROR(compile(npu2, design(false)), std::string("the runtime ") + in_a_branch);
  CHECK_ERROR(compile(npu2, design(true)), std::string("the design ") + in_a_branch);
}

TEST_CASE("C++ state that shows only behind its loop is refused, in a Runtime and in a prologue too") {
  const auto toggled = [](auto& control, auto count) {
    int phase = 0;
    for ([[maybe_unused]] auto pass : control.loop(count)) phase ^= 4;
    return phase;
  };
  CHECK_ERROR(filling_from(toggled), in_a_loop);
  const auto flagged = [](Sequence& host, auto count) {
    int flag = 0;
    for ([[maybe_unused]] auto pass : host.loop(count)) flag = 4;
    return flag;
  };
  CHECK_ERROR(filling_from(flagged), in_a_branch);

  const auto with_prologue = [&](bool wrong) {
    return compile(npu2, [&](Program& p) {
      one_worker(p, [&](Core& core, auto from, auto to) {
        const int phase = toggled(core, 2);
        for (auto _ : core.forever()) {
          from.acquire()[0] += wrong ? phase : 0;
          copy_body(core, from, to);
        }
      });
    });
  };
  CHECK_ERROR(with_prologue(true), in_a_loop);
  check_calls(with_prologue(false), 1024, unchanged);
}

TEST_CASE("what a body does to the design's variables happens once") {
  const auto design = [](Program& p) {
    const auto links = object_fifos<Chunk>(p, "link", 3);
    std::vector<int> built;
    for (int worker = 0; worker < 2; ++worker) {
      const auto body = [&](Core& core, auto from, auto to) {
        copy_body(core, from, to);
        built.push_back(worker);
      };
      Worker{p, {"w", worker}, body, links[worker].cons(), links[worker + 1].prod()};
    }
    int offset = 0;
    Runtime{p, "idle", [&](Sequence& host, In<Chunk> a, Out<Chunk> c) {
              host.when(a.size() > 0, [&] { links[0].fill(a), links[2].drain(c); });
              offset += 4;
            }};
    const ObjectFifo<Chunk> last = links[static_cast<int>(built.size())];
    Runtime{p, [&](In<Ints<512>> a, Out<Chunk> c) {
              links[0].fill(a, a.pattern().slice(0, offset, 256));
              last.drain(c);
            }};
  };
  check_calls(compile(npu2, design), 512, [](const Words& x) { return Words(x.begin() + 4, x.begin() + 260); });
}

TEST_CASE("a design function that records something else each time is refused as such") {
  int runs = 0;
  CHECK_ERROR(filling_from([&](Sequence&, auto) { return 4 * runs++; }),
              "the runtime records something else each time the design function runs");
}

TEST_CASE("the numbers of a symbolic pattern, and the count of an invalid one, are refused") {
  const auto asking = [](const auto& question) {
    return compile(npu2, [&](Program& p) {
      const Copier<Chunk> copier{p};
      Runtime{p, [&](In<Ints<dynamic>> a) { (void)question(a.pattern()); }};
    });
  };
  const char* const symbolic = "a pattern that is known only at the call";
  CHECK_ERROR(asking([](const auto& pattern) { return pattern.count(); }), symbolic);
  CHECK_ERROR(asking([](const auto& pattern) { return pattern.positions(); }), symbolic);
  CHECK_ERROR(asking([](const auto& pattern) { return pattern == pattern.repeat(1); }), symbolic);
  CHECK_ERROR(asking([](const auto& pattern) { return pattern.size(0).constant(); }), symbolic);
  CHECK_ERROR(TensorAccessPattern<Chunk>{}.slice(0, 200, 100).count(), "a slice leaves its axis");
}

TEST_CASE("a real constant saturates on its way to an integer, as a traced one does") {
  const Image image = compile(npu2, [](Program& p) {
    one_worker<256>(p, [](Core& core, auto from, auto to) {
      auto y = to.acquire();
      for (auto i : core.loop(256)) y[i] = 0;
      y[0] = 1e10F;
      y[1] = -1e300;
      y[2] = __builtin_nanf("");
      y[3] = -2.9;
      y[4] = cast<std::int64_t>(from.acquire()[0] * -0x1.8p40F) >> 39;
      from.release();
      to.release();
    });
  });
  Words expected{INT32_MAX, INT32_MIN, 0, -2, -3};
  expected.resize(256);
  Words got(256);
  load_proved(image)(Words(256, 1), got);
  CHECK((got == expected));
}

TEST_CASE("a Runtime may make ends in its loops and branches") {
  using Data = Ints<1024>;
  const auto broadcast = [](Program& p) {
    const Copier<Chunk> copier{p};
    Runtime{p, [&](Sequence& host, In<Data> a, Out<Ints<4096>> c) {
              const auto quarter = [&](int which) { return c.pattern().slice(0, which * 1024, 1024); };
              host.when(a.size() > 0, [&] { copier.out.cons().drain(c, quarter(0)); });
              const Several<Consumer<Chunk>> ends{copier.out.cons(), copier.out.cons()};
              for (auto i : host.loop(4)) copier.in.fill(a, a.pattern().slice(0, i * 256, 256));
              ends[0].drain(c, quarter(1));
              ends[1].drain(c, quarter(2));
              copier.out.cons().drain(c, quarter(3));
            }};
  };
  check_calls(compile(npu2, broadcast), 1024,
              [](const Words& x) { return visited(x, TensorAccessPattern<Data>{}.repeat(4)); });

  const auto merged = [](Program& p) {
    const Copier<Chunk> copier{p};
    Runtime{p, [&](Sequence& host, In<Data> a, Out<Ints<2048>> c) {
              for (const Producer<Chunk>& sender : copier.in.merge(2))
                for (auto i : host.loop(4)) sender.fill(a, a.pattern().slice(0, 0, 256));
              copier.out.drain(c);
            }};
  };
  check_calls(compile(npu2, merged), 1024,
              [](const Words& x) { return visited(x, TensorAccessPattern<Data>{}.slice(0, 0, 256).repeat(8)); });
}

/// A worker that gets two inputs, as arguments and as captures, and an output.
template <auto Body>
constexpr void of_two(Program& p) {
  const ObjectFifo<Chunk> a{p, "a"}, b{p, "b"}, out{p, "out"};
  const auto left = a.cons();
  const auto right = b.cons();
  Worker{p, "A", [&](Core& core, auto to) { Body(core, left, right, to); }, out.prod()};
  Runtime{p, [&](In<Ints<512>> x, Out<Chunk> y) {
            a.fill(x, x.pattern().slice(0, 0, 256));
            b.fill(x, x.pattern().slice(0, 256, 256));
            out.drain(y);
          }};
}

/// The fifos that the worker acquires, in order.
std::string acquired(const CompiledImage auto& image) {
  const ir::Design design = design_of(image);
  std::string names;
  for (const ir::Op& op : design.programs[0].ops)
    if (op.code == ir::Opcode::acquire)
      names.append(design.names.entries[design.cores[0].slots[op.slot].name_id].name.view()).append(" ");
  return names;
}

constexpr auto subtract = [](Core& core, auto x, auto y, auto z, auto shift) {
  for (auto i : core.loop(256)) z[i] = x[i] - y[i] + shift;
};

TEST_CASE("the acquires of one statement go from left to right, and give the same bytes at compile time") {
  constexpr auto design = of_two<[](Core& core, auto a, auto b, auto to) {
    auto shift = core.var(1);
    subtract(core, b.acquire(), a.acquire(),  //
             to.acquire(), shift + 1);
    a.release();
    b.release();
    to.release();
  }>;
  static constexpr auto image = compile<design, npu2>();
  const Image native = compile(npu2, design);
  CHECK(std::ranges::equal(image.bytes(), native.bytes()));
  CHECK(acquired(native) == "b a out ");
  check_calls(native, 512, [](const Words&) { return Words(256, 7 * 256 + 2); });
}

constexpr void subtract_from_next(Core& core, Object<Chunk> y, Object<Chunk> z, const Consumer<Chunk>& from) {
  subtract(core, from.acquire(), y, z, 0);
}

TEST_CASE("a function's acquires come after those in its arguments") {
  const Image image = compile(npu2, of_two<[](Core& core, auto a, auto b, auto to) {
                                subtract_from_next(core, b.acquire(), to.acquire(), a);
                                a.release();
                                b.release();
                                to.release();
                              }>);
  CHECK(acquired(image) == "b out a ");
}

TEST_CASE("two words of a stream in one statement are refused") {
  const auto design = [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    const auto body = [](Core&, auto from, auto to) { to.put(from.get() - from.get()); };
    Worker{p, "A", body, in.cons().stream(), out.prod().stream()};
    fill_and_drain<512, 256>(p, in, out);
  };
  CHECK_ERROR(compile(npu2, design), "worker 'A' has two get() in one statement");
}

}  // namespace
}  // namespace libsteel::test
