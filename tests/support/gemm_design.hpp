#pragma once

#include <steel/steel.hpp>

namespace libsteel::test {

/// The topology of AMD's whole-array matrix product: C = A B in tiles of 64 cubed, with A broadcast along rows, B along
/// columns, and each column's tiles of C joined. Its kernels are only declared: it is for compiling, not for running.
template <int M, int K, int N>
constexpr void whole_array_gemm(Program& p) {
  constexpr int side = 64, rows = Target::core_rows;
  using Tile = Array<bfloat16, side, side>;
  using Stack = Array<bfloat16, rows * side, side>;
  const KernelSource objects = prebuilt({});
  const Kernel<Tile> zero{"zero", objects};
  const Kernel<const Tile, const Tile, Tile> multiply{"multiply", objects};
  const int columns = p.target().columns;
  const auto blocked = [](int r, int c) { return TensorAccessPattern<Tile>{}.tile({r, c}); };

  auto a_in = object_fifos<Tile>(p, "a_in", rows), b_in = object_fifos<Tile>(p, "b_in", columns);
  auto c_out = object_fifos<Stack>(p, "c_out", columns);
  Several<ObjectFifo<Tile>> a_rows;
  const auto a_order = blocked(4, 8), b_order = blocked(8, 8);
  const TensorAccessPattern<Tile> c_order{0, {16, 4, 8, 8}, {256, 8, 32, 1}};
  for (int row = 0; row < rows; ++row) a_rows.push(a_in[row].cons().forward({"a_row", row}).to_stream(a_order));

  auto body = [&](Core& core, auto as, auto bs, auto cs) {
    auto c = cs.acquire();
    zero(c);
    for (auto step : core.loop(K / side)) {
      auto a = as.acquire();
      multiply(a, bs.acquire(), c);
      as.release();
      bs.release();
    }
    cs.release();
  };
  for (int col = 0; col < columns; ++col) {
    auto b_col = b_in[col].cons().forward({"b_col", col}).to_stream(b_order);
    auto c_parts = c_out[col].to_stream(c_order).prod().template join<Tile>();
    for (int row = 0; row < rows; ++row)
      Worker{p, {"core", col * rows + row}, body, a_rows[row].cons(), b_col.cons(), c_parts[row].prod()};
  }

  Runtime{p, [&](In<Array<bfloat16, M, K>> a, In<Array<bfloat16, K, N>> b, Out<Array<bfloat16, M, N>> c) {
            const int down = M / (rows * side), across = N / (columns * side), steps = K / side;
            for (int col = 0; col < columns; ++col) {
              c_out[col].drain(
                  c, {col * side, {down, across, rows * side, side}, {rows * side * N, columns * side, N, 1}});
              b_in[col].fill(b, {col * side, {down, across, K, side}, {0, columns * side, N, 1}});
            }
            for (int row = 0; row < rows; ++row)
              a_in[row].fill(a, {row * side * K, {down, across, steps, side, side}, {rows * side * K, 0, side, K, 1}});
          }};
}

}  // namespace libsteel::test
