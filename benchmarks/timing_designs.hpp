#pragma once

#include "timing_measurements.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ops/kernels.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/steel.hpp>
#include <steel/target/estimate.hpp>

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

/// A design for each subject of a published measurement. Each function returns the prediction, in that row's unit.
namespace libsteel::test {

inline LoadedDesign load(const Computer& computer, const auto& design) {
  return Device::timed(computer.target, computer.machine).load(compile(computer.target, design));
}

/// One kernel call on operands that are already in the core. The products block their loops as mlir-aie's mm.cc does.
inline constexpr const char* local_work = R"(
  #include <aie_api/aie.hpp>
  #include <steel/kernels/mmul_plan.hpp>
  alignas(64) static T left[M * K], right[K * N];
  alignas(64) Sum results[M * N];

  #if K > 1
  static void work(const T* __restrict a, const T* __restrict b, Sum* __restrict c) {
    constexpr auto plan = steel_kernels::mmul_plan(__AIE_ARCH__ - 19, steel_kernels::factors_of<T>);
    constexpr int r = plan.rows, s = plan.depth, t = plan.columns, down = plan.down, across = plan.across;
    using Mmul = aie::mmul<r, s, t, T, T>;
    for (int column = 0; column < N; column += across * t)
    for (int row = 0; row < M; row += down * r, c += down * r * across * t) {
      Mmul sums[down * across];
  #pragma GCC unroll 16
      for (int i = 0; i < down * across; ++i) sums[i] = Mmul(aie::load_v<r * t>(c + i * r * t));
      const T *x = a + row * K, *y = b + column * K;
      for (int step = 0; step < K / s; ++step, x += down * r * s, y += across * s * t) {
  #pragma GCC unroll 16
        for (int i = 0; i < down * across; ++i)
          sums[i].mac(aie::load_v<r * s>(x + i / across * r * s), aie::load_v<s * t>(y + i % across * s * t));
      }
  #pragma GCC unroll 16
      for (int i = 0; i < down * across; ++i) aie::store_v(c + i * r * t, sums[i].template to_vector<Sum>());
    }
  }
  #else
  static void work(const T* __restrict a, const T*, Sum* __restrict c) {
    for (int i = 0; i < M; i += 32, a += 32, c += 32) aie::store_v(c, aie::mul(aie::load_v<32>(a), T(3)).to_vector<Sum>());
  }
  #endif

  // Through these, the compiler cannot tell that the operands are zeros.
  T* volatile operands[] = {left, right};
  extern "C" void local_work() {
    const T *a = operands[0], *b = operands[1];
    event0();
    work(a, b, results);
    event1();
  })";

inline double one_call(const Measurement& row) {
  constexpr const char* factors[] = {"", "int8", "int8", "int8", "int16", "int16", "int32", "bfloat16", "bfloat16"};
  constexpr const char* sums[] = {"", "int8", "int16", "int32", "int16", "int32", "int32", "bfloat16", "float"};
  const bool product = row.subject == Subject::product;
  const std::string source =
      fmt::format("#define K {}\nconstexpr int M = {}, N = {};\nusing T = {};\nusing Sum = {};\n",
                  product ? row.sizes[1] : 1, product ? row.sizes[0] : 1024, product ? row.sizes[2] : 1,
                  factors[static_cast<int>(row.types)], sums[static_cast<int>(row.types)]);
  using Word = Array<std::int32_t, 1>;
  const std::string text = "#include <aie_api/aie.hpp>\n" + source + local_work;
  const LoadedDesign run = load(row.computer, [&](Program& p) {
    const ObjectFifo<Word> start{p, "start"}, done{p, "done"};
    const auto body = [&](Core& core, auto in, auto out) {
      const auto token = in.acquire();
      core.call(Kernel<>{"local_work", source_text(text)}.simulator_only());
      out.acquire()[0] = token[0];
      in.release();
      out.release();
    };
    Worker{p, "core", body, start.cons(), done.prod()};
    return Runtime{p, [&](In<Word> x, Out<Word> y) {
                     start.fill(x);
                     done.drain(y);
                   }};
  });
  std::int32_t sent[1] = {}, received[1] = {};
  run(sent, received);
  // The audit's figures include the calling loop.
  return run.timeline().spans(Timeline::region).at(0).cycles + (row.source == audit ? cost::kernel_call : 0);
}

/// Workers that run `kernel` on their share of one or two tensors. Without one, the data turns round in a memory tile.
template <class T, int Inputs>
Timeline streamed(const Computer& computer, int count, int lanes, const auto& kernel) {
  using Chunk = Array<T, 1024>;
  using Data = Array<T, dynamic, dynamic>;
  const LoadedDesign run = load(computer, [&](Program& p) {
    const auto in = object_fifos<Chunk>(p, "in", Inputs * lanes);
    Several<ObjectFifo<Chunk>> out;
    for (int lane = 0; lane < lanes; ++lane) {
      if constexpr (std::is_null_pointer_v<std::decay_t<decltype(kernel)>>) {
        out.push(in[lane].cons().forward());
      } else {
        const auto body = [&](Core&, auto y, auto... xs) {
          kernel(xs.acquire()..., y.acquire());
          (xs.release(), ..., y.release());
        };
        out.push({p, {"out", lane}});
        if constexpr (Inputs == 1) Worker{p, {"core", lane}, body, out[lane].prod(), in[lane].cons()};
        if constexpr (Inputs == 2)
          Worker{p, {"core", lane}, body, out[lane].prod(), in[lane].cons(), in[lanes + lane].cons()};
      }
    }
    return Runtime{p, [&](In<Data> x, Out<Data> y) {
                     for (int i = 0; i < Inputs * lanes; ++i) in[i].fill(x, x.pattern().at(0, i));
                     for (int i = 0; i < lanes; ++i) out[i].drain(y, y.pattern().at(0, i));
                   }};
  });
  const Device memory = Device::simulator();
  run(memory.tensor<T>({Inputs * lanes, count / lanes}), memory.tensor<T>({lanes, count / lanes}));
  return run.timeline();
}

inline double scalar_scale(const Computer& computer) {
  const auto scale = [](auto x, auto y) {
    using Chunk = Array<std::int32_t, 1024>;
    static constexpr Kernel<const Chunk, Chunk> kernel{"scale", source_text(R"(
      extern "C" void scale(const int* x, int* y) { for (int i = 0; i < 1024; ++i) y[i] = 3 * x[i]; })")};
    kernel(x, y);
  };
  const Timeline timeline = streamed<std::int32_t, 1>(computer, 1024, 1, scale);
  return timeline.workers[0].busy * timeline.cycles;
}

/// The sizes that a source gives for its product on the whole array.
struct Tiles {
  int m, k, n;
  int sums_depth = 2;  ///< on a core
  int run = 0;         ///< of k, that a memory tile fetches at a time, with B column-major. 0: one k, with B row-major
};

/// The topology and the transfers of mlir-aie's whole_array, which Taka et al. extend: a fifo for each row of cores and
/// two for each column, with transfers for each row of blocks.
template <class T, Tiles Size>
double whole_array(const Computer& computer, int rows, int depth, int columns) {
  static constexpr int m = Size.m, k = Size.k, n = Size.n, run = Size.run > 0 ? Size.run : k, lines = Target::core_rows;
  using Sum = kernels::SumOf<T>;
  using Matrix = Array<T, dynamic, dynamic>;
  const int width = computer.target.columns, down = rows / (lines * m), across = columns / (width * n);
  const LoadedDesign product = load(computer, [&](Program& p) {
    const auto a = object_fifos<Array<T, m, run>>(p, "a", lines);
    const auto b = object_fifos<Array<T, run, n>>(p, "b", width);
    const auto c = object_fifos<Array<Sum, lines * m, n>>(p, "c", width);
    const Parameter<std::int32_t> tiles{p, "tiles"}, steps{p, "steps"};
    const auto body = [](Core& core, auto as, auto bs, auto cs, auto count, auto each) {
      for ([[maybe_unused]] auto tile : core.loop(count)) {
        const auto sums = cs.acquire();
        for (auto step : core.loop(each)) {
          const auto left = as.acquire();
          kernels::matmul<T, m, k, n>(left, bs.acquire(), sums, m, n, step);
          as.release(), bs.release();
        }
        cs.release();
      }
    };
    Several<ObjectFifo<Array<T, m, run>>> lefts;
    for (int row = 0, col = 0; row < lines; ++row, col += width / lines)
      lefts.push(a[row].host_at({col, 0}).cons().at({col, 1}).forward());
    for (int col = 0; col < width; ++col) {
      const auto rights = b[col].host_at({col, 0}).cons().at({col, 1}).forward();
      const auto parts = c[col].host_at({col, 0}).prod().at({col, 1}).template join<Array<Sum, m, n>>();
      for (int row = 0; row < lines; ++row) {
        const auto as = lefts[row].template cons<Array<T, m, k>>();
        const auto bs = rights.template cons<Array<T, k, n>>();
        const auto sums = parts[row].prod(Size.sums_depth);
        Worker{p, {"core", col * lines + row}, body, as, bs, sums, tiles, steps}.at({col, 2 + row});
      }
    }
    return Runtime{p, [&](In<Matrix> x, In<Matrix> y, Out<Array<Sum, dynamic, dynamic>> z) {
                     tiles.set(down * across), steps.set(depth / k);
                     for (int block = 0; block < down; ++block) {
                       const int top = block * lines * m, runs = depth / run, pair = block + 1 < down ? 2 : 1;
                       for (int i = 0; i < width; ++i) {
                         if (block % 2 == 0) {
                           c[i].drain(z, {top * columns + i * n,
                                          {pair, across, lines * m, n},
                                          {lines * m * columns, width * n, columns, 1}});
                         }
                         if (i < lines)
                           a[i].fill(x, {(top + i * m) * depth, {across, runs, m, run}, {0, run, depth, 1}});
                         if constexpr (Size.run > 0) {
                           b[i].fill(y, {i * n * depth, {across, runs, n, run}, {width * n * depth, run, depth, 1}});
                         } else {
                           b[i].fill(y, {i * n, {across, runs, k, n}, {width * n, k * columns, columns, 1}});
                         }
                       }
                     }
                   }};
  });
  const Device memory = Device::simulator();
  product(memory.tensor<T>({rows, depth}), memory.tensor<T>({depth, columns}), memory.tensor<Sum>({rows, columns}));
  return product.timeline().seconds();
}

/// Every row of blocks takes the same time after the first. So it runs one and two, and adds the rest.
template <Tiles Size>
double tuned_gemm(const Measurement& row) {
  const auto seconds = [&](int rows) {
    return whole_array<std::int8_t, Size>(row.computer, rows, row.sizes[1], row.sizes[2]);
  };
  const int block = Target::core_rows * Size.m;
  const double first = seconds(block);
  return first + (seconds(2 * block) - first) * (static_cast<double>(row.sizes[0]) / block - 1);
}

/// The lab's tiles are those of its script, experiments/013_npu_bench.py.
inline double stock_gemm(const Measurement& row) {
  const int size = row.sizes[0];
  auto* design = whole_array<std::int16_t, Tiles{32, 32, 32}>;
  if (row.types == Types::i8_i32)
    design = size == 256 ? whole_array<std::int8_t, Tiles{32, 64, 64}> : whole_array<std::int8_t, Tiles{64, 64, 64}>;
  if (row.types == Types::bf16_f32)
    design = size == 256 ? whole_array<bfloat16, Tiles{32, 64, 64}> : whole_array<bfloat16, Tiles{64, 64, 32}>;
  if (row.source == audit) design = whole_array<bfloat16, Tiles{64, 64, 64, 1}>;
  return design(row.computer, size, size, size);
}

}  // namespace libsteel::test
