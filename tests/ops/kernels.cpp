// Each stock kernel, as its declaration has it compiled for each target, against Eigen.
#include "backend/cores/jobs.hpp"
#include "ops/numbers.hpp"
#include "support/support.hpp"

#include <steel/ops/kernels.hpp>
#include <steel/steel.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

namespace libsteel::test {
namespace {

using std::int16_t, std::int32_t, std::int8_t, std::uint8_t;
namespace k = kernels;

/// A tile holds every bfloat16 once.
constexpr int all = 1 << 16;

template <class P>
auto stand_in(Program& p) {
  if constexpr (ArrayType<P>) {
    return Buffer<std::remove_const_t<P>>{p, "array"};
  } else {
    return P{};
  }
}

template <class... Ps>
ir::Graph graph_of(const Kernel<Ps...>& kernel) {
  base::Failure failure;
  ir::Graph graph;
  ir::Builder builder{graph, failure};
  Program p{builder};
  const auto call = [&](Core& core, auto... arguments) { core.call(kernel, arguments...); };
  Worker{p, "caller", call, stand_in<Ps>(p)...};
  return graph;
}

/// The sources of all the kernels that the tests use, so that one run of the compiler serves a target.
std::string& sources() {
  static std::string text =
      "#include <steel/kernels/entry.hpp>\n#include <aie_api/aie.hpp>\n#pragma GCC visibility push(default)\n";
  return text;
}

template <const auto& K>
const std::string symbol = [] {
  const ir::Graph graph = graph_of(K);
  sources().append(graph.sources[0].content.view()) += '\n';
  return std::string(graph.kernels[0].symbol.view());
}();

void* build(Generation generation) {
  const backend::Toolchain toolchain = backend::host_toolchain(generation);
  const std::string modes =
      "const int modes = (set_rnd(rnd_conv_even), 0);\n"
      "extern \"C\" unsigned saturation() { return get_satmode(); }\n";
  backend::Job job{{{"all.cpp", sources() + modes}}, toolchain.compile_flags, true, [](auto) { return "kernels"; }};
  job.arguments.insert(job.arguments.end(), {"-shared", "all.cpp"});
  const TemporaryFolder folder;
  write_text(folder / "all.so", backend::run_jobs(toolchain, {job})[0].bytes);
  return dlopen((folder / "all.so").c_str(), RTLD_NOW);
}

template <Generation G>
struct Built {
  static void* find(const std::string& name) {
    static void* const library = build(G);
    return dlsym(library, name.c_str());
  }
};

/// An argument as a core would pass it: aligned, and copied back unless it is const.
template <class P, class Given>
struct Passed {
  Given& given;
  [[nodiscard]] P value() const { return given; }
};
template <ArrayType P, class Given>
struct Passed<P, Given> {
  Given& given;
  alignas(64) typename Given::Scalar copy[P::size];

  Passed(Given& array) : given(array) {
    REQUIRE(given.size() == P::size);
    std::copy_n(given.data(), P::size, copy);
  }
  ~Passed() {
    if constexpr (!std::is_const_v<P>) std::copy_n(copy, P::size, given.data());
  }
  void* value() { return copy; }
};

template <class... Ps, class... Given>
void call(void* function, const Kernel<Ps...>& /*kernel*/, Given&... given) {
  REQUIRE(function != nullptr);
  [&](auto... values) {
    reinterpret_cast<void (*)(decltype(values)...)>(function)(values...);
  }(Passed<Ps, Given>{given}.value()...);
}

/// The tests run for both targets.
struct Bench {
  void* (*find)(const std::string&);

  template <const auto& K>
  void run(auto&&... arguments) const {
    call(find(symbol<K>), K, arguments...);
    CHECK(reinterpret_cast<unsigned (*)()>(find("saturation"))() == 0);
  }
};

Bench each_target() {
  Bench bench{};
  SUBCASE("npu1") { bench.find = Built<Generation::npu1>::find; }
  SUBCASE("npu2") { bench.find = Built<Generation::npu2>::find; }
  return bench;
}

Halves every_half() {
  return Halves::NullaryExpr(1, all, [](Eigen::Index i) { return std::bit_cast<Half>(static_cast<std::uint16_t>(i)); });
}

/// Random, after the type's limits.
template <class T>
Eigen::ArrayX<T> integers(int count = 1024) {
  Eigen::ArrayX<T> values = Eigen::ArrayXi::Random(count).cast<T>();
  values.head(3) << std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), 0;
  return values;
}

TEST_CASE("activations meet their bound on every bfloat16") {
  const Bench bench = each_target();
  const Halves x = every_half();
  const Doubles d = doubles(x);
  Halves y = x;
  bench.run<k::relu<bfloat16, all>>(x, y);
  CHECK(misses(y, (d < 0).select(0, d), 0, 0) == 0);
  bench.run<k::leaky_relu<bfloat16, all>>(x, y, 0.375F);
  CHECK(misses(y, (d < 0).select(0.375 * d, d), 0) == 0);
  bench.run<k::exp<bfloat16, all>>(x, y);
  CHECK(misses(y, exp_of(d), 1.25 * rounding) == 0);
  bench.run<k::sigmoid<bfloat16, all>>(x, y);
  CHECK(misses(y, sigmoid_of(d), 1.25 * rounding) == 0);
  bench.run<k::tanh<bfloat16, all>>(x, y);
  CHECK(misses(y, d.tanh(), 1.25 * rounding) == 0);
  CHECK((doubles(y).abs() > 1).count() == 0);
  bench.run<k::silu<bfloat16, all>>(x, y);
  CHECK(misses(y, silu_of(d), 1.25 * rounding) == 0);
  bench.run<k::gelu<bfloat16, all>>(x, y);
  CHECK(misses(y, gelu_of(d), 1.25 * rounding) == 0);

  const Halves gate = halves(d.isFinite().select(d, 0)), up = random(1, all, 1);
  bench.run<k::swiglu<bfloat16, all>>(gate, up, y);
  CHECK(misses(y, silu_of(doubles(gate)) * doubles(up), 1.25 * rounding) == 0);
}

using ManyFloats = Array<float, 1 << 16>;
/// As a user would call them, in the modes that suit them least.
constexpr Kernel<const ManyFloats, ManyFloats, int> formulas{"formulas", source_text(R"(
  #include <steel/kernels/formulas.hpp>
  extern "C" void formulas(const float* x, float* y, int which) {
    using namespace steel_kernels::formula;
    steel_kernels::Floats (*const functions[])(const steel_kernels::Floats&) = {exp, sigmoid, tanh, silu, gelu};
    const steel_kernels::Overflow mode{aie::saturation_mode::saturate};
    aie::set_rounding(which < 5 ? aie::rounding_mode::conv_even : aie::rounding_mode::floor);
    for (int i = 0; i < 1 << 16; i += 16) aie::store_v(y + i, functions[which % 5](aie::load_v<16>(x + i)));
    aie::set_rounding(aie::rounding_mode::conv_even);
  })")};

TEST_CASE("the formulas meet their bound on floats") {
  const Bench bench = each_target();
  for (const float range : {0x1p-20F, 1.0F, 10.0F, 88.0F}) {
    const Eigen::ArrayXf x = range * Eigen::ArrayXf::Random(ManyFloats::size);
    const Doubles d = x.cast<double>().transpose();
    const Doubles wanted[] = {exp_of(d), sigmoid_of(d), d.tanh(), silu_of(d), gelu_of(d)};
    for (int which = 0; which < 10; ++which) {
      Eigen::ArrayXf y = x;
      bench.run<formulas>(x, y, which);
      const Doubles& want = wanted[which % 5];
      CAPTURE(range);
      CAPTURE(which);
      CHECK((((y.cast<double>().transpose() - want).abs() - 0x1p-100) / (want.abs() + 0x1p-200)).maxCoeff() <= 0x1p-10);
    }
  }
}

TEST_CASE("bfloat16 arithmetic rounds once") {
  const Bench bench = each_target();
  const Halves a = every_half(), b = random(1, all);
  Halves y = b;
  bench.run<k::copy<bfloat16, all>>(a, y);
  CHECK(std::memcmp(a.data(), y.data(), 2 * all) == 0);
  bench.run<k::add<bfloat16, all>>(a, b, y);
  CHECK(misses(y, doubles(a + b), 0) == 0);
  bench.run<k::mul<bfloat16, all>>(a, b, y);
  CHECK(misses(y, doubles(a * b), 0) == 0);
  bench.run<k::scale<bfloat16, all>>(a, y, -0.3F);
  CHECK(misses(y, doubles(a * Half(-0.3F)), 0) == 0);
  bench.run<k::axpy<bfloat16, all>>(a, b, y, 0.75F);
  CHECK(misses(y, 0.75 * doubles(a) + doubles(b), 0) == 0);
  const Halves turns = random(1, all, 0.5);
  bench.run<k::rope<bfloat16, all>>(a, turns, y);
  CHECK(misses(y, rope_of(doubles(a), doubles(turns)), 1.001 * rounding) == 0);
}

TEST_CASE_TEMPLATE("integer arithmetic wraps", T, int8_t, int16_t, int32_t) {
  const Bench bench = each_target();
  const Eigen::ArrayX<T> a = integers<T>(), b = integers<T>();
  const Eigen::ArrayX<std::int64_t> wide_a = a.template cast<std::int64_t>(), wide_b = b.template cast<std::int64_t>();
  Eigen::ArrayX<T> y = a;
  const auto is = [&](const Eigen::ArrayX<std::int64_t>& want) { return (y == want.cast<T>()).all(); };
  bench.run<k::add<T>>(a, b, y);
  CHECK(is(wide_a + wide_b));
  if constexpr (sizeof(T) > 1) {
    bench.run<k::mul<T>>(a, b, y);
    CHECK(is(wide_a * wide_b));
    bench.run<k::scale<T>>(a, y, -7);
    CHECK(is(-7 * wide_a));
    bench.run<k::axpy<T>>(a, b, y, 300);
    CHECK(is(300 * wide_a + wide_b));
  }
}

TEST_CASE("conversions round to even and saturate") {
  const Bench bench = each_target();
  const Halves x = halves(doubles(every_half()).isNaN().select(2.5, doubles(every_half())));
  const Eigen::ArrayXd d = doubles(x).transpose();
  Eigen::ArrayXf floats(all);
  Eigen::ArrayX<int16_t> shorts(all);
  Eigen::ArrayX<uint8_t> bytes(all);
  Eigen::ArrayX<int8_t> chars(all);
  Halves y = x;
  bench.run<k::convert<bfloat16, float, all>>(x, floats);
  CHECK((floats.cast<double>() == d).all());
  bench.run<k::convert<float, uint8_t, all>>(floats, bytes);
  CHECK((bytes.cast<double>() == d.rint().max(0).min(255)).all());
  bench.run<k::convert<uint8_t, float, all>>(bytes, floats);
  CHECK((floats == bytes.cast<float>()).all());
  bench.run<k::convert<bfloat16, int16_t, all>>(x, shorts);
  CHECK((shorts.cast<double>() == d.rint().max(-32768).min(32767)).all());
  shorts = integers<int16_t>(all);
  bench.run<k::convert<int16_t, int8_t, all>>(shorts, chars);
  CHECK((chars.cast<int16_t>() == shorts.max(int16_t{-128}).min(int16_t{127})).all());
  bench.run<k::convert<int16_t, bfloat16, all>>(shorts, y);
  CHECK(misses(y, shorts.cast<double>().transpose(), 0, 0) == 0);

  const Eigen::ArrayXf fine = Eigen::ArrayXf::Random(all), coarse = d.cast<float>();
  bench.run<k::add<float, all>>(fine, coarse, floats);
  CHECK((floats == fine + coarse).all());
  bench.run<k::convert<float, bfloat16, all>>(floats, y);
  CHECK(misses(y, floats.cast<double>().transpose(), 0, 0) == 0);
}

TEST_CASE("dequantize scales each group of nibbles") {
  const Eigen::ArrayX<uint8_t> packed = integers<uint8_t>(512);
  const Halves scales = random(1, 16);
  Halves y = random(1, 1024);
  each_target().run<k::dequantize<bfloat16, 1024, 64>>(packed, scales, y);
  Doubles want(1, 1024);
  for (int i = 0; i < 1024; ++i) want(i) = ((packed[i / 2] >> i % 2 * 4 & 15) - 8) * static_cast<float>(scales(i / 64));
  CHECK(misses(y, want, 0, 0) == 0);
}

TEST_CASE("reductions start at tile 0 and join later tiles") {
  const Bench bench = each_target();
  const Halves x = halves(doubles(random(1, 1024)) - 5);
  const Halves spiked = halves((doubles(x) > -1.1).select(infinity, -infinity * Doubles::Ones(1, 1024)));
  Eigen::ArrayXf real = Eigen::ArrayXf::Constant(1, 1e9F);
  for (const int tile : {0, 1}) bench.run<k::sum<bfloat16>>(x, real, tile);
  CHECK(std::abs(real[0] / (2 * doubles(x).sum()) - 1) <= 70 * 0x1p-24);
  bench.run<k::min<bfloat16>>(x, real, 0);
  CHECK(real[0] == doubles(x).minCoeff());
  bench.run<k::min<bfloat16>>(spiked, real, 1);
  CHECK(real[0] == -infinity);
  bench.run<k::max<bfloat16>>(x, real, 1);
  CHECK(real[0] == doubles(x).maxCoeff());
  bench.run<k::max<bfloat16>>(spiked, real, 1);
  CHECK(real[0] == infinity);

  const Eigen::ArrayXi n = integers<int32_t>();
  Eigen::ArrayXi whole = Eigen::ArrayXi::Ones(1);
  for (const int tile : {0, 1}) bench.run<k::sum<int32_t>>(n, whole, tile);
  CHECK(whole[0] == static_cast<int32_t>(2 * n.cast<std::int64_t>().sum()));
  bench.run<k::min<int32_t>>(n, whole, 0);
  CHECK(whole[0] == n.minCoeff());
  bench.run<k::max<int32_t>>(n, whole, 0);
  CHECK(whole[0] == n.maxCoeff());
}

TEST_CASE("softmax takes huge values and minus infinity") {
  Doubles d = doubles(random(8, 128, 20));
  d(0, 3) = 10000;
  d.row(1).tail(100) = -infinity;
  d.row(2) = -10000;
  d.row(3).head(2) << 3e38, -3e38;
  d.row(4) = -infinity;
  const Halves x = halves(d);
  Doubles want = softmax_of(doubles(x));
  want.row(4) = 0;
  Halves y = x;
  each_target().run<k::softmax<bfloat16, 1024, 128>>(x, y);
  CHECK(doubles(y).isFinite().all());
  CHECK(misses(y, want, 1.5 * rounding) == 0);
}

TEST_CASE("softmax gives NaN along a row that has one, or plus infinity, and only there") {
  Doubles d = doubles(random(8, 128));
  d(1, 5) = std::nan("");
  d(3, 127) = -std::nan("");
  d(5, 0) = infinity;
  Halves y = halves(d);
  each_target().run<k::softmax<bfloat16, 1024, 128>>(halves(d), y);
  for (int row = 0; row < 8; ++row)
    CHECK(doubles(y).row(row).isNaN().count() == (d.row(row).isFinite().all() ? 0 : 128));
}

TEST_CASE("a kernel flushes its denormal results, and leaves its caller's alone") {
  const Halves a = halves(Doubles::Constant(1, 1024, -0x1.8p-126)), b = halves(Doubles::Constant(1, 1024, 0x1p-126));
  Halves y = a;
  each_target().run<k::add<bfloat16>>(a, b, y);
  CHECK(std::bit_cast<std::uint16_t>(y(0)) == 0x8000);
  const volatile float least = 0x1p-126F;
  CHECK(least / 2 > 0);
}

TEST_CASE("norms take rows that are flat, huge, tiny or far from zero") {
  const Bench bench = each_target();
  Doubles d = doubles(random(8, 128));
  d.row(0) = 0;
  d.row(1) = 7;
  d.row(2) *= 1e17;
  d.row(3) *= 1e-20;
  d.row(4) += 1000;
  const Halves x = halves(d), gain = random(1, 128, 1), bias = random(1, 128, 1);
  Halves y = x;
  bench.run<k::rms_norm<bfloat16, 1024, 128>>(x, gain, y, 1e-5F);
  CHECK(misses(y, norm_of(doubles(x), false, gain, Halves::Zero(1, 128), 1e-5), 1.25 * rounding) == 0);
  bench.run<k::layer_norm<bfloat16, 1024, 128>>(x, gain, bias, y, 1e-5F);
  const Doubles slack = (0x1p-10 * (doubles(gain).abs() + doubles(bias).abs())).replicate(8, 1);
  CHECK(misses(y, norm_of(doubles(x), true, gain, bias, 1e-5), 1.25 * rounding, slack) == 0);
}

TEST_CASE("pixel kernels round and saturate") {
  const Bench bench = each_target();
  constexpr int n = 256;
  const Eigen::ArrayX<uint8_t> a = integers<uint8_t>(n), b = integers<uint8_t>(n), c = integers<uint8_t>(n);
  Eigen::ArrayX<uint8_t> rgba = integers<uint8_t>(4 * n), y(n);
  const auto error = [&](const Eigen::ArrayXd& want) {
    return (y.cast<double>() - want.max(0).min(255)).abs().maxCoeff();
  };

  rgba.tail(4) = 255;
  bench.run<k::gray<n>>(rgba, y);
  CHECK(error(rgba.reshaped(4, n).cast<double>().matrix().transpose() * Eigen::Vector4d(0.299, 0.587, 0.114, 0)) <=
        0.51);
  for (const int level : {-1, 0, 100, 254, 255, 300}) {
    bench.run<k::threshold<n>>(a, y, level);
    CHECK(error(255 * (a.cast<int>() > level).cast<double>()) == 0);
  }
  bench.run<k::add_weighted<n>>(a, b, y, 1.7F, -0.9F, 20.5F);
  CHECK(error(1.7 * a.cast<double>() - 0.9 * b.cast<double>() + 20.5) <= 0.57);

  Eigen::ArrayX<int16_t> taps(9);
  taps << 1, -2, 3, -40, 50, 6, -7, 8, -9;
  bench.run<k::filter3x3<n, 4>>(a, b, c, taps, y);
  Eigen::ArrayXd want = Eigen::ArrayXd::Zero(n);
  for (int tap = 0; tap < 9; ++tap)
    for (int i = 0; i < n; ++i)
      want[i] += taps[tap] * (tap < 3 ? a : tap < 6 ? b : c)[std::clamp(i + tap % 3 - 1, 0, n - 1)];
  CHECK(error((want / 16).rint()) == 0);
}

template <class T, int N>
concept Adds = requires { k::add<T, N>; };
template <int N, int Columns>
concept Normalizes = requires { k::rms_norm<bfloat16, N, Columns>; };
static_assert(Adds<bfloat16, 32> && !Adds<bfloat16, 40> && !Adds<bfloat16, 0> && !Adds<std::int64_t, 32>);
static_assert(Normalizes<192, 96> && !Normalizes<128, 96>);

}  // namespace
}  // namespace libsteel::test
