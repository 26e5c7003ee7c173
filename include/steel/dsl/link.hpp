#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/fifo_end.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>

/// Splits, joins and forwards.
namespace libsteel::api {

template <StaticArray A>
class ObjectFifo;

/// Handles, in order.
template <class T>
using Several = base::Vec<T>;

/// The fifos of an uneven split or join, for `auto [a, b] = ...`.
template <StaticArray... Pieces>
struct UnevenFifos {
  boost::hana::basic_tuple<ObjectFifo<Pieces>...> fifos;

  template <std::size_t I>
  [[nodiscard]] constexpr auto get() const {
    return boost::hana::at_c<I>(fifos);
  }
};

}  // namespace libsteel::api

namespace libsteel::detail {

template <class Whole, class Piece>
constexpr void expect_same_element(ir::Builder& builder) {
  STEEL_DEMAND("the pieces of a split, join or forward need the whole's element type", SameElement<Whole, Piece>, Whole,
               Piece);
  if (!SameElement<Whole, Piece>) builder.abandon();
}

/// Records one link, whose whole is an end of a fifo of `A`: a consumer is split, a producer joined.
template <class A>
class Linker {
 public:
  constexpr Linker(const EndHandle& whole, const Location& location)
      : builder_(builder_of(whole)), link_(builder_.add_link(id_of(whole), location)) {}

  constexpr Linker& overlapping() {
    builder_.allow_overlap(link_);
    return *this;
  }

  /// Adds a fifo for the elements from `offset` on.
  template <StaticArray Piece>
  constexpr ObjectFifo<Piece> part(std::int64_t offset) {
    expect_same_element<A, Piece>(builder_);
    next_ = offset + Piece::size;
    return {builder_, builder_.add_part(link_, Piece::size, offset)};
  }

  /// One fifo for each offset; without offsets, as many as cover the whole, in order.
  template <StaticArray Piece>
  constexpr Several<ObjectFifo<Piece>> even(const base::Vec<int>& offsets) {
    Several<ObjectFifo<Piece>> fifos;
    for (const int offset : offsets) fifos.push(part<Piece>(offset));
    while (offsets.empty() && next_ < A::size) fifos.push(part<Piece>(next_));
    return fifos;
  }

  /// One fifo for each type, in order. The braces fix the order of the calls.
  template <StaticArray... Pieces>
  constexpr UnevenFifos<Pieces...> uneven() {
    return {boost::hana::basic_tuple<ObjectFifo<Pieces>...>{part<Pieces>(next_)...}};
  }

 private:
  ir::Builder& builder_;
  ir::Id<ir::Link> link_;
  std::int64_t next_ = 0;
};

}  // namespace libsteel::detail

template <class... Pieces>
struct std::tuple_size<steel::UnevenFifos<Pieces...>> : std::integral_constant<std::size_t, sizeof...(Pieces)> {};

template <std::size_t I, class... Pieces>
struct std::tuple_element<I, steel::UnevenFifos<Pieces...>> {
  using type = decltype(std::declval<steel::UnevenFifos<Pieces...>>().template get<I>());
};
