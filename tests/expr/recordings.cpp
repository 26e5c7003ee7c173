// What another library needs to run its own graphs: recordings, and caches in its own memory.
#include "expr/agree.hpp"
#include "expr/state.hpp"

#include <cmath>

namespace libsteel::test {
namespace {

using expr::Format;

Tensor<float> tensor_of(const Device& device, const Rows<>& values) {
  Tensor<float> tensor = device.tensor<float>({values.rows(), values.cols()});
  as_matrix(tensor) = values;
  return tensor;
}

TEST_CASE("recordings share a design if they differ only in their integers and their elements") {
  const Device device = Device::simulator(npu1);
  const expr::Executor run{device};
  const expr::Weights first = weights(32, 32), second = weights(32, 32);
  Tensor<float> y = device.tensor<float>({2, 32});
  const auto call = [&](const expr::Weights& matrix, int row, float more) {
    const Rows<> x = noise(6, 32);
    expr::Recording recording;
    const auto rows = recording.argument(tensor_of(device, x));
    recording.result(expr::linear(expr::slice_rows(rows, recording.integer(row), 2), matrix) + more, y);
    run(recording);
    const Rows<> want = (x.middleRows(row, 2) * matrix.values().transpose()).array() + more;
    CHECK(distance(Rows<>(as_matrix(y)), want) < 5e-3);
    return device.loads();
  };
  CHECK(call(first, 0, 1) == 1);
  CHECK(call(first, 3, 1) == 1);
  CHECK(call(second, 3, 1) == 2);
  CHECK(call(first, 3, 2) == 3);
  CHECK(call(first, 4, 1) == 3);
  CHECK_ERROR(call(first, 5, 1), "slice_rows asks for 2");
}

TEST_CASE("an Executor lets go of a design whose weights nothing else has") {
  const Device device = Device::simulator(npu1);
  const expr::Executor run{device};
  Tensor<float> row = device.tensor<float>({1, 32});
  // Gives the device's copy of the weights.
  const auto call = [&](const expr::Weights& matrix) -> std::weak_ptr<const std::uint8_t> {
    expr::Recording recording;
    const auto x = recording.argument(row);
    recording.result(expr::linear(x, matrix), row);
    run(recording);
    return x.body().module.captures->weights[0].as<expr::detail::WeightsState>().packed();
  };
  const expr::Weights kept = weights(32, 32);
  call(kept);
  const auto orphan = call(weights(32, 32));
  CHECK(!orphan.expired());
  call(weights(32, 32));
  CHECK(orphan.expired());
  call(kept);
  CHECK(device.loads() == 3);
}

TEST_CASE("a Cache of halves rounds and widens every number as Eigen does") {
  // Each half, and the ties and near ties after it.
  constexpr int rows = 1024, columns = 256;
  Rows<> x(rows, columns);
  for (int bits = 0; bits < 0x10000; ++bits) {
    const auto value = [](int of) {
      return float{Eigen::numext::bit_cast<Eigen::half>(static_cast<std::uint16_t>(of))};
    };
    const float own = value(bits),
                tie = (bits & 0x7FFF) == 0x7BFF ? std::copysign(65520.0F, own) : (own + value(bits + 1)) / 2;
    Eigen::Vector4f::Map(x.data() + 4 * bits) << own, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie);
  }
  x.row(rows - 1).head(3) << 1e30F, -1e-30F, 70000;
  const Rows<Eigen::half> want = x.cast<Eigen::half>();
  const auto differ = [](const Rows<>& a, const Rows<>& b) {
    return (a.array() != b.array() && !(a.array().isNaN() && b.array().isNaN())).count();
  };
  for (const Target target : {npu1, npu2}) {
    const Device device = Device::simulator(target);
    Tensor<std::uint8_t> memory = device.resident<std::uint8_t>(2 * rows * columns);
    const expr::Cache cache{rows, columns, {memory, 0, Format::f16}};
    Rows<> got(rows, columns);
    expr::Function{device, [&](auto all) { return cache.write(all, 0); }}(x, got);
    const auto stored = Rows<Eigen::half>::Map(reinterpret_cast<const Eigen::half*>(memory.data()), rows, columns);
    CHECK(differ(stored.cast<float>(), want.cast<float>()) == 0);
    CHECK(differ(got, want.cast<float>()) == 0);

    // Attention and products round them further, to bfloat16.
    const Rows<> finite = want.cast<float>().unaryExpr([](float each) { return std::isfinite(each) ? each : 0; });
    const expr::Weights matrix{finite, Format::f16};
    Rows<> turned(columns, rows);
    expr::Function{device, [&](auto unit) { return expr::linear(unit, matrix); }}(Rows<>::Identity(columns, columns),
                                                                                  turned);
    CHECK(differ(turned.transpose(), finite.cast<Eigen::bfloat16>().cast<float>()) == 0);
  }
}

TEST_CASE("attention reads a Cache in the caller's memory, with or without spare rows") {
  constexpr int length = 300, width = 256, size = 2 * width;
  for (const std::int64_t spare : {expr::CacheMemory::ample, std::int64_t{0}}) {
    const Device device = Device::simulator(spare > 0 ? npu1 : npu2);
    const std::int64_t each = (length + spare) * size;
    Tensor<std::uint8_t> memory = device.resident<std::uint8_t>(2 * each);
    const expr::Cache keys{length, width, {memory, 0, Format::f16, spare}},
        values{length, width, {memory, each, Format::bf16, spare}};
    // The host has made the first rows.
    Rows<Eigen::half>::Map(reinterpret_cast<Eigen::half*>(memory.data()), 290, width) =
        noise<Eigen::half>(290, width, 2);
    Rows<Eigen::bfloat16>::Map(reinterpret_cast<Eigen::bfloat16*>(memory.data() + each), 290, width) =
        noise<Eigen::bfloat16>(290, width);
    device.synchronize(std::as_bytes(std::span{memory}));
    const auto attend = [&](auto x, auto position) {
      return expr::attention(x, keys.write(x + x, position), values.write(x, position), {.heads = 8, .causal = true});
    };
    const expr::Function run{device, attend};
    const Rows<> x = noise(1, width, 2);
    Rows<> got(1, width);
    for (const int position : {290, 299}) {
      run(x, position, got);
      const std::vector after(memory.begin(), memory.end());
      CHECK(distance(got, Rows<>(evaluate(attend, x, position))) < 1e-2);
      CHECK(std::ranges::equal(after, memory));
    }
    CHECK(device.usage().copied_bytes < each);
  }
}

TEST_CASE("a Cache in memory that does not suit it is refused") {
  const Device device = Device::simulator(npu1);
  const Tensor<std::uint8_t> memory = device.tensor<std::uint8_t>(1024);
  CHECK_ERROR(expr::Cache(8, 32, {memory, 0, Format::f32}), "a Cache holds bf16 or f16, not f32");
  CHECK_ERROR(expr::Cache(8, 31, {memory}), "must be whole 4-byte words");
  CHECK_ERROR(expr::Cache(8, 32, {memory, 516}), "does not fit a tensor of 1024 bytes from byte 516 on");
  CHECK_ERROR(expr::Cache(8, 32, {memory, 0, Format::f16, 9}), "with 9 spare rows does not fit");
  const expr::Cache first{8, 32, {memory}}, second{8, 32, {memory, 448}};
  Rows<> x = noise(1, 32);
  const expr::Function run{device, [&](auto row) { return first.write(row, 0) + second.write(row, 0); }};
  CHECK_ERROR(run(x, x), "two Caches of one function share memory");
}

}  // namespace
}  // namespace libsteel::test
