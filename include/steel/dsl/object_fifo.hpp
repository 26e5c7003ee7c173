#pragma once

#include <steel/dsl/initial_values.hpp>
#include <steel/dsl/link.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>

namespace libsteel::api {

/// Elements sent before and after one axis of a layout.
using Padding = ir::Padding;

/// The end that fills a fifo's objects.
template <StaticArray A>
class Producer : public detail::FifoEnd<Producer<A>, A> {
 public:
  using detail::FifoEnd<Producer, A>::FifoEnd;

  /// Fifos whose objects, one of each, are put together at `offsets` to make one of this fifo's.
  template <StaticArray Piece>
  constexpr Several<ObjectFifo<Piece>> join(const base::Vec<int>& offsets = {},
                                            detail::Location location = detail::Location::current()) const {
    return detail::Linker<A>{*this, location}.template even<Piece>(offsets);
  }
  template <StaticArray First, StaticArray Second, StaticArray... Rest>
  constexpr UnevenFifos<First, Second, Rest...> join(detail::Location location = detail::Location::current()) const {
    return detail::Linker<A>{*this, location}.template uneven<First, Second, Rest...>();
  }
  /// The same with the types as arguments, `join(Piece{})`, which needs no `.template` in a templated design.
  template <StaticArray Piece>
  constexpr auto join(Piece /*type*/, const base::Vec<int>& offsets = {},
                      detail::Location location = detail::Location::current()) const {
    return join<Piece>(offsets, location);
  }
  template <StaticArray First, StaticArray Second, StaticArray... Rest>
  constexpr auto join(First /*type*/, Second /*type*/, Rest... /*types*/) const {
    return join<First, Second, Rest...>(detail::Location{});
  }

  [[nodiscard]] constexpr auto stream() const
    requires WordType<typename A::Element>
  {
    builder_of(*this).use_stream_port(id_of(*this));
    return StreamOut<typename A::Element>{builder_of(*this), id_of(*this)};
  }
};

/// An end that receives every object of a fifo.
template <StaticArray A>
class Consumer : public detail::FifoEnd<Consumer<A>, A> {
 public:
  using detail::FifoEnd<Consumer, A>::FifoEnd;

  /// The positions at which this end stores the elements that arrive.
  template <SameElement<A> Over = A>
  constexpr Consumer from_stream(const TensorAccessPattern<Over>& positions) const {
    builder_of(*this).set_layout(id_of(*this), untyped(positions), Over::size);
    return *this;
  }

  /// Fifos that each receive the piece of every object that starts at their offset.
  template <StaticArray Piece>
  constexpr Several<ObjectFifo<Piece>> split(const base::Vec<int>& offsets = {},
                                             detail::Location location = detail::Location::current()) const {
    return detail::Linker<A>{*this, location}.template even<Piece>(offsets);
  }
  template <StaticArray First, StaticArray Second, StaticArray... Rest>
  constexpr UnevenFifos<First, Second, Rest...> split(detail::Location location = detail::Location::current()) const {
    return detail::Linker<A>{*this, location}.template uneven<First, Second, Rest...>();
  }

  /// A split whose pieces may share elements, as those of a stencil do.
  template <StaticArray Piece>
  constexpr Several<ObjectFifo<Piece>> split_overlapping(
      const base::Vec<int>& offsets, detail::Location location = detail::Location::current()) const {
    return detail::Linker<A>{*this, location}.overlapping().template even<Piece>(offsets);
  }

  /// A fifo that receives this one's data through a memory tile, as objects of type `To`.
  template <StaticArray To = A>
  constexpr ObjectFifo<To> forward(const Name& name) const {
    ir::Builder& builder = builder_of(*this);
    detail::expect_same_element<A, To>(builder);
    return {builder, builder.add_forward(id_of(*this), label_of(name), To::size)};
  }
  template <StaticArray To = A>
  constexpr ObjectFifo<To> forward(detail::Location location = detail::Location::current()) const {
    return forward<To>(Name{"", location});
  }

  // The same with the types as arguments, `split(Piece{})`, which needs no `.template` in a templated design.

  template <StaticArray Piece>
  constexpr auto split(Piece /*type*/, const base::Vec<int>& offsets = {},
                       detail::Location location = detail::Location::current()) const {
    return split<Piece>(offsets, location);
  }
  template <StaticArray First, StaticArray Second, StaticArray... Rest>
  constexpr auto split(First /*type*/, Second /*type*/, Rest... /*types*/) const {
    return split<First, Second, Rest...>(detail::Location{});
  }
  template <StaticArray Piece>
  constexpr auto split_overlapping(Piece /*type*/, const base::Vec<int>& offsets,
                                   detail::Location location = detail::Location::current()) const {
    return split_overlapping<Piece>(offsets, location);
  }
  template <StaticArray To>
  constexpr ObjectFifo<To> forward(To /*type*/, const Name& name) const {
    return forward<To>(name);
  }
  template <StaticArray To>
  constexpr ObjectFifo<To> forward(To /*type*/, detail::Location location = detail::Location::current()) const {
    return forward<To>(location);
  }

  [[nodiscard]] constexpr auto stream() const
    requires WordType<typename A::Element>
  {
    builder_of(*this).use_stream_port(id_of(*this));
    return StreamIn<typename A::Element>{builder_of(*this), id_of(*this)};
  }
};

/// An ordered ring of objects, with one producer and any number of consumers. A handle: copies are the same fifo.
template <StaticArray A>
class ObjectFifo : public detail::Handle<ir::Fifo>, public detail::HostSide<ObjectFifo<A>, A> {
 public:
  using Shape = A;

  using Handle::Handle;
  /// `depth` is the number of objects at each end.
  constexpr ObjectFifo(Program& program, const Name& name, int depth = 2)
      : Handle(builder_of(program),
               builder_of(program).add_fifo(label_of(name), element_of<typename A::Element>, A::size, depth)) {}

  /// The one producer; with a `depth` of its own, if given. `prod<Smaller>()` fills each object as several;
  /// a layout is then over one of those.
  template <SameElement<A> As = A>
  [[nodiscard]] constexpr Producer<As> prod() const {
    return {builder_of(*this), builder_of(*this).producer(id_of(*this), As::size)};
  }
  template <SameElement<A> As = A>
  [[nodiscard]] constexpr Producer<As> prod(int depth) const {
    const Producer<As> end = prod<As>();
    builder_of(end).set_depth(id_of(end), depth);
    return end;
  }

  /// A new consumer, with each call. `cons<Smaller>()` receives each object as several.
  template <SameElement<A> As = A>
  [[nodiscard]] constexpr Consumer<As> cons(detail::Location location = detail::Location::current()) const {
    return {builder_of(*this), builder_of(*this).add_consumer(id_of(*this), As::size, location)};
  }
  template <SameElement<A> As = A>
  [[nodiscard]] constexpr Consumer<As> cons(int depth, detail::Location location = detail::Location::current()) const {
    const Consumer<As> end = cons<As>(location);
    builder_of(end).set_depth(id_of(end), depth);
    return end;
  }

  // The same with the type as an argument, `cons(Smaller{})`, which needs no `.template` in a templated design.

  template <StaticArray As>
    requires SameElement<As, A>
  [[nodiscard]] constexpr Producer<As> prod(As /*type*/) const {
    return prod<As>();
  }
  template <StaticArray As>
    requires SameElement<As, A>
  [[nodiscard]] constexpr Producer<As> prod(As /*type*/, int depth) const {
    return prod<As>(depth);
  }
  template <StaticArray As>
    requires SameElement<As, A>
  [[nodiscard]] constexpr Consumer<As> cons(As /*type*/,
                                            detail::Location location = detail::Location::current()) const {
    return cons<As>(location);
  }
  template <StaticArray As>
    requires SameElement<As, A>
  [[nodiscard]] constexpr Consumer<As> cons(As /*type*/, int depth,
                                            detail::Location location = detail::Location::current()) const {
    return cons<As>(depth, location);
  }

  /// `count` producers in place of one. Their objects arrive whole, as packets, in no fixed order, which is the same
  /// at every consumer.
  [[nodiscard]] constexpr Several<Producer<A>> merge(int count,
                                                     detail::Location location = detail::Location::current()) const {
    ir::Builder& builder = builder_of(*this);
    Several<Producer<A>> all;
    for (const auto ends = builder.merge(id_of(*this), count, location); const ir::Id<ir::End> end : ends)
      all.push({builder, end});
    return all;
  }

  // Settings. Each returns the fifo, so that they chain.

  /// The order in which the producer's memory is sent, with zeros around its last axes if `padding` is given.
  template <SameElement<A> Over = A>
  constexpr ObjectFifo to_stream(const TensorAccessPattern<Over>& order,
                                 std::initializer_list<Padding> padding = {}) const {
    builder_of(*this).set_layout(id_of(*this), untyped(order), Over::size, padding);
    return *this;
  }
  /// The same with `value` in place of the zeros, on npu2.
  template <SameElement<A> Over = A>
    requires(ScalarType<typename A::Element> && sizeof(typename A::Element) <= hw::word_bytes)
  constexpr ObjectFifo to_stream(const TensorAccessPattern<Over>& order, std::initializer_list<Padding> padding,
                                 typename A::Element value) const {
    std::array<typename A::Element, hw::word_bytes / sizeof value> word;
    word.fill(value);
    builder_of(*this).set_layout(id_of(*this), untyped(order), Over::size, padding, std::bit_cast<std::uint32_t>(word));
    return *this;
  }
  /// What messages and pictures call it. The pieces of a split or join are otherwise called after their whole.
  constexpr ObjectFifo named(const Name& name) const {
    builder_of(*this).rename(id_of(*this), label_of(name));
    return *this;
  }
  constexpr ObjectFifo depth(int objects) const {
    builder_of(*this).set_depth(id_of(*this), objects);
    return *this;
  }
  /// Sends each object `times` times before the next.
  constexpr ObjectFifo repeat(int times) const {
    builder_of(*this).set_repeat(id_of(*this), times);
    return *this;
  }
  /// Starts with these whole objects in it. Without a producer, it sends them round and round.
  template <RangeOf<typename A::Element> Range = std::initializer_list<typename A::Element>>
  constexpr ObjectFifo initial(const Range& values) const {
    builder_of(*this).set_initial(id_of(*this), detail::bytes_of<typename A::Element>(values));
    return *this;
  }
  /// Uses DMAs even between neighbours.
  constexpr ObjectFifo via_dma() const {
    builder_of(*this).use_dma(id_of(*this));
    return *this;
  }
  /// Shares the objects between two workers in this tile's memory, which both must reach.
  constexpr ObjectFifo stored_at(Coord tile) const {
    builder_of(*this).pin_storage(id_of(*this), tile);
    return *this;
  }
  /// Pins the shim tile that fills or drains it.
  constexpr ObjectFifo host_at(Coord tile) const {
    builder_of(*this).pin_host(id_of(*this), tile);
    return *this;
  }
};

/// `count` fifos, named `name` and their number.
template <StaticArray A>
constexpr Several<ObjectFifo<A>> object_fifos(Program& program, const Name& name, int count, int depth = 2) {
  const ir::Label stem = label_of(name);
  Several<ObjectFifo<A>> fifos;
  for (int i = 0; i < count; ++i) fifos.push({program, {stem.name, i, stem.location}, depth});
  return fifos;
}

}  // namespace libsteel::api
