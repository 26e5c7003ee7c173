#pragma once

#include <steel/steel.hpp>

#include <cstdint>

/// Parts from which the compiler's tests build their designs.
namespace libsteel::test {

template <int Size>
using Ints = Array<std::int32_t, Size>;

/// The body that copies each object.
inline constexpr auto copy_body = []<class A>(Core& core, Consumer<A> from, Producer<A> to) {
  auto x = from.acquire();
  auto y = to.acquire();
  for (auto i : core.loop(A::size)) y[i] = x[i];
  from.release();
  to.release();
};

/// Two fifos with a worker on `tile` that copies from the first to the second.
template <StaticArray A>
struct Copier {
  ObjectFifo<A> in, out;

  constexpr explicit Copier(Program& p, Coord tile = ir::unpinned) : in{p, "in"}, out{p, "out"} {
    Worker{p, "A", copy_body, in.cons(), out.prod()}.at(tile);
  }
};

/// The Runtime that fills one fifo with one whole tensor, and drains another into a second.
template <int Filled, int Drained = Filled, class A, class B>
constexpr void fill_and_drain(Program& p, const ObjectFifo<A>& in, const ObjectFifo<B>& out) {
  Runtime{p, [&](In<Array<typename A::Element, Filled>> a, Out<Array<typename B::Element, Drained>> c) {
            in.fill(a);
            out.drain(c);
          }};
}

/// Copies any number of objects through a memory tile.
template <int Size>
constexpr void no_core(Program& p) {
  ObjectFifo<Ints<Size>> in{p, "in"};
  fill_and_drain<dynamic>(p, in, in.cons().forward("out"));
}

}  // namespace libsteel::test
