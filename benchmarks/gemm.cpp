// The simulated ops::Gemm against Eigen's float product, on the same threads and in the same run.
#include "timing.hpp"

#include <steel/eigen.hpp>
#include <steel/ops/gemm.hpp>

#include <cstdint>

using namespace steel;
using test::speed_over;

void repeat_bfloat16_kernel();
void repeat_int8_kernel();

namespace {

template <class T>
using Rows = Eigen::Matrix<host::EigenScalar<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct FloatProduct {
  Rows<float> a, b, c;

  FloatProduct(Eigen::Index m, Eigen::Index k, Eigen::Index n)
      : a(100 * Rows<float>::Random(m, k)), b(100 * Rows<float>::Random(k, n)), c(m, n) {}
  void operator()() { c.noalias() = a * b; }
};

template <class T>
void gemm(benchmark::State& state) {
  const auto threads = static_cast<int>(state.range(3));
  Eigen::setNbThreads(threads);
  FloatProduct eigen{state.range(0), state.range(1), state.range(2)};
  const Rows<T> a = eigen.a.cast<host::EigenScalar<T>>(), b = eigen.b.cast<host::EigenScalar<T>>();
  Rows<kernels::SumOf<T>> c(a.rows(), b.cols());
  const ops::Gemm<T> product{Device::simulator(npu2, {.threads = threads})};
  state.counters["of_eigen"] = speed_over(state, [&] { product(a, b, c); }, [&] { eigen(); });
}

void shapes(benchmark::internal::Benchmark* each) {
  for (const int threads : {1, 2})
    each->Args({512, 512, 512, threads})->Args({1024, 1024, 1024, threads})->Args({1000, 777, 901, threads});
  each->ArgNames({"m", "k", "n", "threads"})->UseManualTime()->Iterations(15)->Unit(benchmark::kMillisecond);
}

void bare_kernel(benchmark::State& state, void (*repeat)()) {
  Eigen::setNbThreads(1);
  FloatProduct eigen{1024, 1024, 1024};
  state.counters["of_eigen"] = speed_over(state, repeat, [&] { eigen(); });
}

}  // namespace

BENCHMARK_TEMPLATE(gemm, bfloat16)->Apply(shapes);
BENCHMARK_TEMPLATE(gemm, std::int8_t)->Apply(shapes);
BENCHMARK_CAPTURE(bare_kernel, bfloat16, repeat_bfloat16_kernel)
    ->UseManualTime()
    ->Iterations(15)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(bare_kernel, int8, repeat_int8_kernel)
    ->UseManualTime()
    ->Iterations(15)
    ->Unit(benchmark::kMillisecond);

BENCHMARK_MAIN();
