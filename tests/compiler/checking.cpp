// What the checker proves, refutes and leaves to the simulator, beyond tests/mistakes.
#include "mistakes/mistake.hpp"
#include "support/running.hpp"

namespace steel::test {
namespace {

Image compiled(const auto& body) {
  return compile(npu2, [&](Program& p) { one_worker(p, body); });
}

TEST_CASE("a worker may take its next empty object early") {
  check_calls(compiled([](Core& core, auto from, auto to) {
                copy_body(core, from, to);
                to.acquire();
              }),
              1024, unchanged);
}

TEST_CASE("a call may not end in the middle of a body") {
  const auto counts_to_eight = [](Core& core, auto from, auto to) {
    for (auto pass : core.loop(8)) {
      from.acquire()[0] = pass;
      copy_body(core, from, to);
    }
  };
  CHECK_ERROR(compiled(counts_to_eight),
              "the call ends with worker 'A' in the middle of its body, where it waits for data in fifo 'in'");
}

TEST_CASE(
    "an index is proved through arithmetic and branches, refuted where it is reached, and else checked as it runs") {
  const auto indexing = [](int shift, bool from_data) {
    return [=](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto row : core.loop(16))
        for (auto col : core.loop(16)) y[row * 16 + col] = x[from_data ? Value<int>{x[col]} : col * 16 + row + shift];
      from.release();
      to.release();
    };
  };
  CHECK(unproved(compiled(indexing(0, false))) == "");
  CHECK_ERROR(compiled(indexing(1, false)), "uses index 256 of fifo 'in'");
  CHECK_ERROR(compiled(indexing(-1, false)), "uses index -1 of fifo 'in'");

  const Image image = compiled(indexing(0, true));
  CHECK_CONTAINS(unproved(image), "that worker 'A' indexes fifo 'in' in bounds");
  const LoadedDesign run = Device::simulator().load(image);
  Words x(1024, 255), y(1024);
  run(x, y);
  CHECK(y[1023] == 255);
  x[3] = 256;
  CHECK_ERROR(run(x, y), "uses an index outside its object");
}

TEST_CASE("an object is not used after a release in an earlier pass of a loop") {
  const auto stale = [](Core& core, auto from, auto to) {
    auto first = from.acquire();
    for (auto pass : core.loop(4)) {
      from.acquire();
      to.acquire()[0] = first[0];
      from.release();
      to.release();
    }
  };
  CHECK_ERROR(compiled(stale), "worker 'A' uses an object of fifo 'in' after releasing it");
}

TEST_CASE("a traced value does not outlive its loop pass") {
  const auto sums = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    Value<int> sum = x[0];
    for (auto i : core.loop(256)) sum = sum + x[i];
    to.acquire()[0] = sum;
    from.release();
    to.release();
  };
  CHECK_ERROR(compiled(sums), "uses a traced value outside the loop pass, branch or body that made it");
}

TEST_CASE("the checker leaps over loops of any length") {
  const auto design = []<int Objects>(Program& p) {
    const auto body = [](Core& core, auto from, auto to) {
      for (auto block : core.loop(1000)) fold_body(1000)(core, from, to);
      fold_body(3)(core, from, to);
    };
    one_worker<Objects * 256, 8 * 1001 * 256>(p, body);
  };
  CHECK(unproved(compile(npu2, [&](Program& p) { design.operator()<8'000'024>(p); })) == "");
  CHECK_ERROR(compile(npu2, [&](Program& p) { design.operator()<8'000'023>(p); }),
              "is filled with 8000023 objects and needs 8000024");
}

TEST_CASE("a worker that needs its parameter first makes one pass for each set") {
  const auto design = [](int count) {
    return [count](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      const Parameter<int> objects{p, "objects"};
      auto body = [](Core& core, auto from, auto to, auto times) {
        for (auto pass : core.loop(times)) copy_body(core, from, to);
      };
      Worker{p, "A", body, in.cons(), out.prod(), objects};
      Runtime{p, [&](In<Ints<1024>> a, Out<Ints<1024>> c) {
                objects.set(count);
                in.fill(a);
                out.drain(c);
              }};
    };
  };
  check_calls(compile(npu2, design(4)), 1024, unchanged);
  CHECK_ERROR(compile(npu2, design(2)),
              "worker 'A' waits for parameter 'objects', and each set() starts only one pass");
  CHECK_ERROR(compile(npu2, design(5)), "the call ends with worker 'A' in the middle of its body");
}

TEST_CASE("workers that never stop, and a merge whose order may matter") {
  const auto pulse = [](Core&, auto end) {
    end.acquire();
    end.release();
  };
  const auto endless = [&](Program& p) {
    const ObjectFifo<Chunk> fifo{p, "fifo"};
    Worker{p, "source", pulse, fifo.prod()};
    Worker{p, "sink", pulse, fifo.cons()};
  };
  CHECK_ERROR(compile(npu2, endless), "the array never comes to rest");

  const auto tied = [&](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, merged{p, "merged"}, out{p, "out"};
    for (const auto& sender : merged.merge(2)) Worker{p, "send", copy_body, in.cons(), sender};
    auto body = [&](Core& core, auto pairs, auto from, auto to) {
      for (auto half : core.loop(2)) pulse(core, pairs);
      copy_body(core, from, to);
    };
    Worker{p, "receive", body, merged.cons(), in.cons(), out.prod()};
    fill_and_drain<1024>(p, in, out);
  };
  CHECK_CONTAINS(unproved(compile(npu2, tied)), "in every order of the packets of fifo 'merged'");
}

}  // namespace
}  // namespace steel::test
