#pragma once

#include <steel/ops/branches.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/bool.hpp>
#include <boost/hana/drop_back.hpp>
#include <boost/hana/filter.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

/// Designs that run one kernel over whole tensors.
namespace libsteel::api::ops::detail {

namespace hana = boost::hana;
using hana::basic_tuple;

template <class... Parameters>
constexpr auto parameters_of(const Kernel<Parameters...>& /*kernel*/) {
  return hana::make_basic_tuple(hana::type_c<std::remove_const_t<Parameters>>...);
}

inline constexpr auto is_tile = [](auto type) { return hana::bool_c<ArrayType<typename decltype(type)::type>>; };
inline constexpr auto is_number = [](auto type) { return hana::bool_c<!ArrayType<typename decltype(type)::type>>; };

/// From a tuple of `hana::type`s to a tuple of those types, which a specialization can take apart.
template <class Types>
using TupleOf = typename decltype(hana::unpack(Types{}, hana::template_<basic_tuple>))::type;

/// A kernel's parameters, by what they are for. Its last tile is its output.
template <const auto& K>
struct RolesOf {
  static constexpr auto tiles = hana::filter(parameters_of(K), is_tile);
  static constexpr auto numbers = hana::filter(parameters_of(K), is_number);
  static constexpr std::size_t tile_count = hana::length(tiles);

  using First = typename decltype(+hana::at_c<0>(tiles))::type;
  using Output = typename decltype(+hana::at_c<tile_count - 1>(tiles))::type;
  using Inputs = TupleOf<decltype(hana::drop_back(tiles))>;
  using Numbers = TupleOf<std::remove_const_t<decltype(numbers)>>;
};

/// One or two input tiles, then an output tile, then numbers.
template <class... Parameters>
constexpr bool takes_tiles(const Kernel<Parameters...>& /*kernel*/) {
  constexpr int tiles = (0 + ... + int{ArrayType<Parameters>});
  [[maybe_unused]] int position = 0;
  return (tiles == 2 || tiles == 3) && ((ArrayType<Parameters> == (position++ < tiles)) && ...);
}

/// The tensor that holds a `Piece` for each `First` that `Data` holds.
template <class Data, class First, class Piece>
struct TensorFor {
  using Type = Array<typename Piece::Element, Data::is_static ? Data::size / First::size * Piece::size : dynamic>;
};
template <class T, int... Extents, class First, class Piece>
  requires(First::size == Piece::size)
struct TensorFor<Array<T, Extents...>, First, Piece> {
  using Type = Array<typename Piece::Element, Extents...>;
};

enum class Reach : std::uint8_t { one_core, core_a_column, array, in_place };

template <const auto& K, class Data, Reach How, class Inputs = typename RolesOf<K>::Inputs,
          class Numbers = typename RolesOf<K>::Numbers>
class Transform;

template <const auto& K, class Data, Reach How, class... Inputs, class... Numbers>
class Transform<K, Data, How, basic_tuple<Inputs...>, basic_tuple<Numbers...>> {
  using First = typename RolesOf<K>::First;
  using Output = typename RolesOf<K>::Output;
  template <class Piece>
  using Whole = typename TensorFor<Data, First, Piece>::Type;

  /// A memory tile has six channels each way: enough for four cores with one input, or two cores with two.
  static constexpr int most_cores = Target::core_rows / static_cast<int>(sizeof...(Inputs));
  static constexpr int cores = [] {
    int count = How == Reach::array ? most_cores : 1;
    while (Data::is_static && Data::size / First::size % count != 0) count /= 2;
    return count;
  }();

  struct Column {
    basic_tuple<Branches<Inputs, cores>...> in;
    Branches<Output, cores> out;
  };

  static constexpr void work(Core& /*core*/, Consumer<Inputs>... from, Producer<Output> to, Value<Numbers>... numbers) {
    const basic_tuple<Object<Inputs>...> held{from.acquire()...};  // the braces fix the order
    hana::unpack(held, [&](const auto&... x) { K(x..., to.acquire(), numbers...); });
    (from.release(), ...);
    to.release();
  }

  static constexpr Column add_column(Program& p, int column, const Parameter<Numbers>&... numbers) {
    int input = 0;
    const Column made{basic_tuple<Branches<Inputs, cores>...>{
                          Branches<Inputs, cores>{p, input++ == 0 ? "in" : "other", column, true}...},
                      {p, "out", column, false}};
    hana::unpack(made.in, [&](const auto&... in) {
      for (int row = 0; row < cores; ++row)
        Worker{p,         {"core", column * cores + row}, &work, in.pieces[row].cons()..., made.out.pieces[row].prod(),
               numbers...};
    });
    return made;
  }

  template <class Result, class... Sources>
  static constexpr void move(Sequence& host, const Several<Column>& columns, const Result& y, const Sources&... x) {
    const Value<std::int64_t> blocks = y.size() / (cores * Output::size);
    host.require(y.size() % (cores * Output::size) == 0,
                 base::text("the output has a multiple of ", cores * Output::size, " elements").view());
    (host.require(x.size() == blocks * (cores * Inputs::size), "each input has as many tiles as the output"), ...);
    for (int column = 0; column < columns.size(); ++column) {
      const Share share{blocks, column, columns.size()};
      host.when(share.count > 0, [&] {
        hana::unpack(columns[column].in,
                     [&](const auto&... in) { (in.trunk.fill(x, share.of(x, cores * Inputs::size)), ...); });
        columns[column].out.trunk.drain(y, share.of(y, cores * Output::size));
      });
    }
  }

  static constexpr auto record(Program& p, std::string_view name, const Parameter<Numbers>&... numbers) {
    int count = How == Reach::array || How == Reach::core_a_column ? p.target().columns : 1;
    if (Data::is_static) count = base::smaller(count, Data::size / (cores * First::size));
    Several<Column> columns;
    for (int column = 0; column < count; ++column) columns.push(add_column(p, column, numbers...));

    if constexpr (How == Reach::in_place) {
      return Runtime{p, name, [&](Sequence& host, InOut<Data> x, ScalarIn<Numbers>... values) {
                       (numbers.set(values), ...);
                       move(host, columns, x, x);
                     }};
    } else {
      return Runtime{p, name,
                     [&](Sequence& host, In<Whole<Inputs>>... x, Out<Whole<Output>> y, ScalarIn<Numbers>... values) {
                       (numbers.set(values), ...);
                       move(host, columns, y, x...);
                     }};
    }
  }

 public:
  /// A `dynamic` first input with a multiple of this many elements suits every reach.
  static constexpr int block = most_cores * First::size;

  constexpr auto operator()(Program& p, std::string_view name = "main") const {
    const ir::Builder::LibraryCode library{builder_of(p)};
    [[maybe_unused]] int count = 0;
    return hana::unpack(basic_tuple<Parameter<Numbers>...>{Parameter<Numbers>{p, {"number", count++}}...},
                        [&](const auto&... numbers) { return record(p, name, numbers...); });
  }
};

template <const auto& K, class Data>
struct Reduce {
  constexpr auto operator()(Program& p) const {
    const ir::Builder::LibraryCode library{builder_of(p)};
    using Tile = typename RolesOf<K>::First;
    using Total = typename RolesOf<K>::Output;
    ObjectFifo<Tile> in{p, "in"};
    ObjectFifo<Total> out{p, "total"};
    Parameter<std::int32_t> tiles{p, "tiles"};
    const auto work = [](Core& core, Consumer<Tile> from, Producer<Total> to, Value<std::int32_t> count) {
      const auto total = to.acquire();
      for (const auto tile : core.loop(count)) {
        K(from.acquire(), total, tile);
        from.release();
      }
      to.release();
    };
    Worker{p, "reduce", work, in.cons(), out.prod(), tiles};
    return Runtime{p, [&](Sequence& host, In<Data> x, Out<Total> total) {
                     host.require(x.size() > 0, "there is something to reduce");
                     tiles.set(x.size() / Tile::size);
                     in.fill(x);
                     out.drain(total);
                   }};
  }
};

}  // namespace libsteel::api::ops::detail

namespace libsteel::api {

/// A kernel of one or two input tiles, then an output tile, then any numbers of 32 bits.
template <const auto& K>
concept TileKernel = requires { requires ops::detail::takes_tiles(K); };

/// A tensor that is a whole number of the tiles of a kernel's first input.
template <class Data, const auto& K>
concept WholeTilesOf = ArrayType<Data> && TileKernel<K> && SameElement<Data, typename ops::detail::RolesOf<K>::First> &&
                       (!Data::is_static || Data::size % ops::detail::RolesOf<K>::First::size == 0);

/// `run(inputs..., output, numbers...)`, on one core. `Data` is the first input.
template <const auto& K, WholeTilesOf<K> Data>
inline constexpr ops::detail::Transform<K, Data, ops::detail::Reach::one_core> transform{};

/// The same, over all columns.
template <const auto& K, WholeTilesOf<K> Data>
inline constexpr ops::detail::Transform<K, Data, ops::detail::Reach::array> transform_parallel{};

/// `run(tensor, numbers...)`: a kernel of one input, whose output replaces it.
template <const auto& K, WholeTilesOf<K> Data>
  requires std::same_as<typename ops::detail::RolesOf<K>::Inputs,
                        boost::hana::basic_tuple<typename ops::detail::RolesOf<K>::Output>>
inline constexpr ops::detail::Transform<K, Data, ops::detail::Reach::in_place> for_each{};

/// `run(tensor, total)`, for a kernel of (tile, total, the tile's number), which starts the total at number 0.
template <const auto& K, WholeTilesOf<K> Data>
  requires std::same_as<typename ops::detail::RolesOf<K>::Numbers, boost::hana::basic_tuple<std::int32_t>>
inline constexpr ops::detail::Reduce<K, Data> reduce{};

}  // namespace libsteel::api
