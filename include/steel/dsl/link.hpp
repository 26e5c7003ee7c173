#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/fifo_end.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>

/// Splits, joins and forwards.
namespace steel {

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

namespace detail {

constexpr int add_fifo(Recorder& recorder, base::Text name, ir::Where where, ir::Element element, int size, int depth) {
  ir::Graph& graph = recorder.graph;
  const int subject = recorder.add_subject(ir::SubjectKind::fifo, static_cast<base::Text&&>(name), where);
  const int fifo = graph.fifos.push({subject, element, size, depth});
  graph.add_end(fifo, true, where);
  return fifo;
}

/// Records one link, whose whole is an end of a fifo of `A`: a consumer is split, a producer joined.
template <class A>
class Linker {
 public:
  constexpr Linker(const EndHandle& whole, const Location& location, bool tiles = true)
      : recorder_(whole.recorder()), whole_(whole.index()), where_(recorder_.where(location)) {
    recorder_.claim(whole_, ir::Owner::link, recorder_.graph.links.size(), where_);
    link_ = recorder_.graph.add_link(whole_, where_, tiles);
  }

  /// Adds a fifo for the elements from `offset` on. Without a name it is called after the whole: "in.0".
  template <StaticArray Piece>
  constexpr ObjectFifo<Piece> part(std::int64_t offset, base::Text name = {}) {
    STEEL_DEMAND("the pieces of a split, join or forward need the whole's element type", SameElement<A, Piece>, A,
                 Piece);
    if (!SameElement<A, Piece>) recorder_.abandon();
    ir::Graph& graph = recorder_.graph;
    if (name.empty())
      name << graph.names.subjects[graph.fifo_of(whole_).subject].name << "." << graph.links[link_].parts.size();
    const int fifo = add_fifo(recorder_, static_cast<base::Text&&>(name), where_, element_of<typename A::Element>,
                              Piece::size, graph.fifo_of(whole_).depth);
    graph.add_part(link_,
                   graph.ends[whole_].produces ? graph.add_end(fifo, false, where_) : graph.fifos[fifo].producers[0],
                   offset);
    next_ = offset + Piece::size;
    return {recorder_, fifo};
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
  Recorder& recorder_;
  int whole_;
  ir::Where where_;
  int link_ = 0;
  std::int64_t next_ = 0;
};

}  // namespace detail
}  // namespace steel

template <class... Pieces>
struct std::tuple_size<steel::UnevenFifos<Pieces...>> : std::integral_constant<std::size_t, sizeof...(Pieces)> {};

template <std::size_t I, class... Pieces>
struct std::tuple_element<I, steel::UnevenFifos<Pieces...>> {
  using type = decltype(std::declval<steel::UnevenFifos<Pieces...>>().template get<I>());
};
