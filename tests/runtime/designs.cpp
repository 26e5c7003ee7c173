#include "designs.hpp"

#include <steel/steel.hpp>

namespace libsteel::test {
namespace {

using Row = Array<int, 8>;
using Grid = Array<int, 6, 8>;

/// Each instantiation of `compile` costs time.
Image compiled(Target target, void (*design)(Program&)) { return compile(target, design); }

template <class A, class From, class To>
void copier(Program& p, const char* name, From& in, To& out) {
  Runtime{p, name, [&](In<A> a, Out<A> c) {
            in.fill(a);
            out.drain(c);
          }};
}

void move(Program& p) {
  ObjectFifo<Row> in{p, "in"};
  auto out = in.cons().forward("out");
  const TensorAccessPattern<Grid> top{0, {24}, {1}}, bottom{24, {24}, {1}};
  copier<Grid>(p, "main", in, out);
  copier<Array<int, dynamic>>(p, "flat", in, out);
  copier<Array<int, dynamic, 8>>(p, "rows", in, out);
  copier<Array<int, 2, 3, 8>>(p, "cube", in, out);
  copier<Array<int, dynamic, dynamic>>(p, "both", in, out);
  Runtime{p, "half", [&](In<Grid> a, Out<Grid> c) {
            in.fill(a, top);
            out.drain(c, top);
          }};
  Runtime{p, "swap", [&](Sequence& host, In<Grid> a, Out<Grid> c) {
            const TaskGroup first{host};
            in.fill(a, bottom, first);
            out.drain(c, top, first);
            first.finish();
            in.fill(a, top);
            out.drain(c, bottom);
          }};
  using Half = Array<int, 3, 8>;
  Runtime{p, "twice", [&](In<Half> a, Out<Half> b, Out<Half> c) {
            for (const auto& to : {b, c}) {
              in.fill(a);
              out.drain(to);
            }
          }};

  using Narrow = Array<bfloat16, 16>;
  ObjectFifo<Narrow> narrow_in{p, "narrow_in"};
  auto narrow_out = narrow_in.cons().forward("narrow_out");
  copier<Narrow>(p, "narrow", narrow_in, narrow_out);
}

template <class T, class Given>
void with_parameter(Program& p, const char* name, int number, auto operation) {
  using Data = Array<T, 64>;
  ObjectFifo<Data> in{p, {"in", number}}, out{p, {"out", number}};
  const Parameter<T> parameter{p, {"parameter", number}};
  const auto body = [&](Core& core, auto from, auto to, auto value) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Data::size)) y[i] = operation(x[i], value);
    from.release();
    to.release();
  };
  Worker{p, name, body, in.cons(), out.prod(), parameter};
  Runtime{p, name, [&](In<Data> a, ScalarIn<Given> value, Out<Data> c) {
            parameter.set(value);
            in.fill(a);
            out.drain(c);
          }};
}

void work(Program& p) {
  with_parameter<int, std::int16_t>(p, "scale", 0, [](const auto& x, const auto& k) { return x * k; });
  with_parameter<float, float>(p, "shift", 1, [](const auto& x, const auto& k) { return x + k; });
}

using Terms = Array<bfloat16, 8>;
using Total = Array<float, 1>;
constexpr int kernel_line = __LINE__ + 5;
constexpr Kernel<const Terms, Total> sum{"sum", source_text(R"(
  extern "C" void sum(bfloat16* terms, float* total) {
    *total = 0;
    for (int i = 0; i < 8; ++i) *total += terms[i];
    if (*total < 0) steel_aie::fault("faults on line %d", __LINE__);
  }
)")};

void add_up(Program& p) {
  ObjectFifo<Terms> in{p, "in"};
  ObjectFifo<Total> out{p, "out"};
  const auto body = [](Core&, auto from, auto to) {
    auto x = from.acquire();
    sum(x, to.acquire());
    from.release();
    to.release();
  };
  Worker{p, "adder", body, in.cons(), out.prod()};
  Runtime{p, [&](In<Terms> a, Out<Total> c) {
            in.fill(a);
            out.drain(c);
          }};
}

using Quarter = Array<int, 256>;
constexpr Kernel<const Quarter, Quarter> count_up{"count_up", source_text(R"(
  extern "C" void count_up(const int* x, volatile int* y) {
    for (int i = 0; i < 256; ++i) y[i] = x[i];
    for (int pass = 0; pass < 1000; ++pass)
      for (int i = 0; i < 256; ++i) y[i] = y[i] + 1;
  }
)")};

void share_out(Program& p) {
  using Whole = Array<int, 4 * Quarter::size>;
  ObjectFifo<Whole> in{p, "in"}, out{p, "out"};
  auto parts = in.cons().split<Quarter>();
  auto results = out.prod().join<Quarter>();
  const auto body = [](Core&, auto from, auto to) {
    auto x = from.acquire();
    count_up(x, to.acquire());
    from.release();
    to.release();
  };
  for (int i = 0; i < 4; ++i) Worker{p, {"counter", i}, body, parts[i].cons(), results[i].prod()};
  copier<Whole>(p, "main", in, out);
}

}  // namespace

Ints counting(std::size_t size, int first) {
  Ints values(size);
  for (int& value : values) value = first++;
  return values;
}

Image sixteen_buffers() {
  return compiled(npu2, [](Program& p) {
    ObjectFifo<Row> in{p, "in"};
    auto out = in.cons().forward("out");
    using I = In<Row>;
    using O = Out<Row>;
    const auto pass = [&](I from, O to) {
      in.fill(from);
      out.drain(to);
    };
    Runtime{p, [&](I a, O b, I c, O d, I e, O f, I g, O h, I i, O j, I k, O l, I m, O n, I o, O q) {
              pass(a, b), pass(c, d), pass(e, f), pass(g, h), pass(i, j), pass(k, l), pass(m, n), pass(o, q);
            }};
  });
}

const Image& movers() {
  static const Image image = compiled(npu2, move);
  return image;
}

const Image& workers() {
  static const Image image = compiled(npu2, work);
  return image;
}

const Image& four_workers() {
  static const Image image = compiled(npu2, share_out);
  return image;
}

Image two_names(Target target) {
  return compiled(target, [](Program& p) {
    ObjectFifo<Row> in{p, "in"};
    auto out = in.cons().forward("out");
    for (const char* name : {"a", "b"}) copier<Row>(p, name, in, out);
  });
}

Summer summer() { return {compiled(npu1, add_up), kernel_line}; }

Image counter(Memory memory) {
  using One = Array<std::int32_t, 1>;
  static constexpr KernelSource source = source_text(R"(
    extern "C" void add_up(const int* x, int* y) { static int sum; *y = sum += *x; }
    extern "C" void copy(const int* x, int* y) { *y = *x; })");
  static constexpr Kernel<const One, One> add_up{"add_up", source}, copy{"copy", source};
  return compile(npu2, [&](Program& p) {
    const ObjectFifo<One> in{p, "in"}, out{p, "out"};
    const Buffer<One> buffer{p, "buffer"};
    if (memory == Memory::buffer) buffer.initial({0});
    Several<Consumer<One>> earlier;
    Several<Producer<One>> later;
    if (memory == Memory::fifo) {
      const auto loop = ObjectFifo<One>{p, "loop"}.initial({0});
      earlier.push(loop.cons());
      later.push(loop.prod());
    }
    const auto body = [&](Core& core, auto from, auto to, auto kept, auto fed_back, auto feeding) {
      auto sum = core.var(0);
      for (auto _ : core.forever()) {
        auto x = from.acquire();
        auto y = to.acquire();
        if (memory == Memory::variable) sum += x[0], y[0] = sum;
        if (memory == Memory::buffer) kept[0] += x[0], y[0] = kept[0];
        if (memory == Memory::kernel) add_up(x, y);
        if (memory == Memory::nowhere) copy(x, kept), copy(kept, y);
        if (memory == Memory::fifo) {
          y[0] = x[0] + fed_back[0].acquire()[0];
          fed_back[0].release();
          feeding[0].acquire()[0] = y[0];
          feeding[0].release();
        }
        from.release();
        to.release();
      }
    };
    Worker{p, "counter", body, in.cons(), out.prod(), buffer, earlier, later};
    Runtime{p, [&](In<One> a, Out<One> c) { in.fill(a), out.drain(c); }};
  });
}

}  // namespace libsteel::test
