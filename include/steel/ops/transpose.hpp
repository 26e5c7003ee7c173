#pragma once

#include <steel/ops/bands.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/ops/operator.hpp>

#include <string_view>

namespace libsteel::api::ops {

/// `transpose(from, to)`, for any shape. A core turns tiles faster than a stream brings them, so a column has one.
template <kernels::Transposable T>
class Transpose : public Operator<Transpose<T>> {
  static constexpr int side = sizeof(T) == 4 ? 48 : 64;
  using Tile = Array<T, side, side>;
  using Whole = Array<T, dynamic, dynamic>;

 public:
  static constexpr std::string_view name = "transpose";

  static constexpr auto design(Program& p) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    const int lanes = p.target().columns, width = kernels::transpose_width<T>(p.target());
    const auto in = object_fifos<Tile>(p, "in", lanes), out = object_fifos<Tile>(p, "out", lanes);
    const auto body = [](Core&, auto from, auto to) {
      const auto tile = from.acquire();
      kernels::transpose<T, side, side>(tile, to.acquire());
      from.release();
      to.release();
    };
    const auto by_rows = kernels::from_panels<Tile>(width);
    for (int lane = 0; lane < lanes; ++lane)
      Worker{p, {"transpose", lane}, body, in[lane].cons().from_stream(by_rows), out[lane].to_stream(by_rows).prod()};

    // The tiles are dealt out along the longer side.
    return Runtime{p, [&](In<Whole> from, Out<Whole> to) {
                     const auto rows = from.extent(0), columns = from.extent(1);
                     const auto tall = rows > columns;
                     const auto along = select(tall, rows, columns) / side, across = select(tall, columns, rows) / side;
                     for (int lane = 0; lane < lanes; ++lane) {
                       const auto tiles = [&](auto dealt, auto other, auto row) {
                         return TensorAccessPattern<Whole>{lane * side * dealt,
                                                           {(along + (lanes - 1 - lane)) / lanes, across, side, side},
                                                           {lanes * side * dealt, side * other, row, 1}};
                       };
                       in[lane].fill(from, tiles(select(tall, columns, 1), select(tall, 1, columns), columns));
                       out[lane].drain(to, tiles(select(tall, 1, rows), select(tall, rows, 1), rows));
                     }
                   }};
  }

  using Operator<Transpose>::Operator;

  template <host::CallArgument From, host::CallArgument To>
  void operator()(From&& from, To&& to) const {
    detail::with_arguments(this->device(), [&](const auto&... given) { call(given...); }, from, to);
  }

 private:
  void call(const host::Argument& given_from, const host::Argument& given_to) const {
    const detail::Matrix from = detail::input<T>(name, "its input", given_from);
    const detail::Matrix to = detail::output<T>(name, "its output", given_to, from.transposed().shape());
    // Column-major matrices are row-major ones, transposed.
    if (from.row_stride() < from.column_stride()) return in_bands(from.transposed(), to.transposed());
    in_bands(from, to);
  }

  void in_bands(const detail::Matrix& from, const detail::Matrix& to) const {
    if (from.shape().count() == 0) return;
    detail::Cut rows{from.rows(), side}, columns{from.columns(), side};
    const bool is_cut = detail::narrow({&rows, &columns}, detail::room_for(2 * detail::bytes_in(from)),
                                       [&] { return 2 * rows.padded() * columns.padded() * sizeof(T); });
    const detail::Preserved<T> source{this->device(), from, to, is_cut};
    rows.for_each([&](detail::Band down) {
      columns.for_each(
          [&](detail::Band across) { turn(part_of(source.matrix(), down, across), part_of(to, across, down)); });
    });
  }

  void turn(const detail::Matrix& from, const detail::Matrix& to) const {
    const auto rows = detail::round_up(from.rows(), side), columns = detail::round_up(from.columns(), side);
    auto memory = this->scratch();
    const auto source = detail::Padded<T>::input(memory, from, {rows, columns});
    const auto turned = detail::Padded<T>::output(memory, to, {columns, rows});
    this->loaded()(source.argument(), turned.argument());
    turned.deliver();
  }
};

}  // namespace libsteel::api::ops
