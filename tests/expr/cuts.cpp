// Functions that are too large for one design.
#include "expr/agree.hpp"

#include <steel/target/tile.hpp>

namespace libsteel::test {
namespace {

using expr::Expr;

constexpr expr::FunctionOptions as_on_an_npu{.program_bytes = hw::program_bytes};

constexpr auto activations = [](auto x) {
  const auto positive = x > 0;  // a truth value, and a narrow one, that the last part needs
  const auto narrow = expr::cast<bfloat16>(x);
  x = expr::gelu(tanh(x) + exp(x)) / (1 + expr::sigmoid(x));
  x = expr::silu(x - row_max(x)) * rsqrt(row_mean(x * x) + 1);
  return select(positive, x, narrow + min(x, 0.1F));
};

TEST_CASE("a function is cut where its program would not fit, and its timeline covers every part") {
  const Rows<> x = noise(20, 70), want = evaluate(activations, x);
  for (const Target target : {npu1, npu2}) {
    const Device device = Device::timed(target);
    const expr::Function run{device, activations, as_on_an_npu};
    Rows<> got(20, 70);
    run(x, got);
    CHECK(distance(got, want) < 2e-3);
    const std::vector<expr::Compiled> parts = run.compiled(x, got);
    CHECK(parts.size() == 2);
    CHECK(device.usage().dispatches == 2);
    double seconds = 0;
    for (const expr::Compiled& part : parts) {
      CHECK(part.program_bytes <= hw::program_bytes);
      seconds += part.design.timeline().seconds();
    }
    CHECK(run.timeline().seconds() == doctest::Approx(seconds));
    CHECK(run.stages().size() >= parts.size());
  }
}

TEST_CASE("the columns divide a transformer's code among them, so that it stays one design") {
  constexpr int width = 64;
  const expr::Weights gain = weights(1, width);
  // Each further format takes more room.
  for (const expr::Format other : {expr::Format::q4_0, expr::Format::q5_k}) {
    const expr::Weights first = weights(width, width, expr::Format::q4_0), second = weights(width, width, other);
    const expr::Cache keys{700, width}, values{700, width};
    const auto model = [&](auto x, auto position) {
      const auto h = x * rsqrt(row_mean(x * x) + 1e-5F) * gain;
      const auto q = expr::rope(expr::linear(h, first), position, {.head = 32});
      x = x + expr::attention(q, keys.write(q, position), values.write(expr::linear(h, second), position),
                              {.heads = 2, .causal = true});
      return expr::silu(expr::linear(x, first)) * expr::linear(x, second) + x;
    };
    for (const Target target : {npu1, npu2}) {
      const Device device = Device::simulator(target);
      const expr::Function run{device, model, as_on_an_npu};
      for (const auto& [rows, position] : {std::pair{600, 0}, std::pair{1, 600}}) {
        Rows<> x = noise(rows, width);
        check_call(device, run, model, 0.02, x, position);
        CHECK(run.compiled(x, position, x).size() == 1);
      }
    }
  }
}

TEST_CASE("a design that would not fit is refused with its estimate, and so is an operation that no cut helps") {
  CHECK_ERROR(compile(npu2, expr::design<Array<float, 8, 64>>(activations)), "the function's program is estimated at");
  Rows<> got(2, 8);
  const expr::Function run{Device::simulator(), activations, {.program_bytes = 1000}};
  CHECK_ERROR(run(noise(2, 8), got), "bytes, but a core holds 1000");
}

TEST_CASE("a decoder that is cut keeps its caches, and a refused call writes none") {
  constexpr int width = 64, length = 6;
  const expr::Weights query = weights(width, width, expr::Format::q4_0), key = weights(width, width);
  const std::vector<expr::Cache> caches{{length + 1, width}, {length, width}};
  const auto model = [&](auto x, auto position) {
    for (const expr::Cache& cache : caches) {
      const auto h = x * rsqrt(row_mean(x * x) + 1e-5F);
      const auto keys = cache.write(expr::rope(expr::linear(h, key), position, {.head = 32}), position);
      x = x + expr::attention(expr::silu(expr::linear(h, query)), keys, keys, {.heads = 2, .causal = true});
      x = expr::gelu(tanh(x)) / (1 + exp(x)) + expr::sigmoid(x);  // more than any division of the columns has room for
    }
    return x;
  };
  const Rows<> tokens = noise(length, width), want = evaluate(model, tokens, 0);
  const Device device = Device::simulator(npu1);
  const expr::Function run{device, model, as_on_an_npu};
  Rows<> got(2, width);
  for (int position = 0; position < length; position += 2) {
    run(tokens.middleRows(position, 2), position, got);
    CHECK(distance(got, Rows<>(want.middleRows(position, 2))) < 0.02);
  }
  CHECK(run.compiled(tokens.topRows(2), 0, got).size() > 1);

  // Only the last cache is too short.
  const std::int64_t before = device.usage().dispatches;
  CHECK_ERROR(run(tokens.topRows(2), length - 1, got), "a Cache of 6 rows is written past its end");
  CHECK_ERROR(run(tokens.topRows(2), 0, std::as_const(got)), "argument 3");
  CHECK(device.usage().dispatches == before);
}

TEST_CASE("a cut crosses more values than a call has tensors") {
  const auto function = [](auto x) {
    std::vector<Expr<float>> terms;
    for (int index = 1; index <= 20; ++index) terms.push_back(x + index);
    x = activations(x);
    for (const Expr<float>& term : terms) x = max(x, -term) + term;
    return std::pair{x, expr::cast<std::int8_t>(terms[4])};
  };
  const Rows<> x = noise(3, 5);
  const auto [sums, bytes] = evaluate(function, x);
  Rows<> got_sums(3, 5);
  Rows<std::int8_t> got_bytes(3, 5);
  expr::Function{Device::simulator(npu1), function, as_on_an_npu}(x, got_sums, got_bytes);
  CHECK(distance(got_sums, Rows<>(sums)) < 1e-4);
  CHECK(got_bytes == Rows<std::int8_t>(bytes));
}

TEST_CASE("a function that must be cut across rows that an integer decides is compiled for each value") {
  const auto function = [](auto x, auto count) { return activations(expr::slice_rows(x, 0, count) + 1); };
  const expr::Function run{Device::simulator(npu1), function, as_on_an_npu};
  const Rows<> x = noise(8, 32);
  Rows<> got(5, 32);
  run(x, 5, got);
  CHECK(distance(got, Rows<>(evaluate(function, x, 5))) < 2e-3);
  CHECK_ERROR(run(x, 4, got), "result 1 of the function is 4 x 32");
}

TEST_CASE("too many sizes that depend on the call, or too many distinct stages, make a cut too") {
  const Rows<> x = noise(64, 32);
  const auto check = [&](const auto& function, int rows) {
    const expr::Function run{Device::simulator(npu1), function};
    Rows<> got(rows, 32);
    for (const int number : {1, 2}) {
      run(x, number, got);
      CHECK(distance(got, Rows<>(evaluate(function, x, number))) < 1e-5);
    }
    CHECK(run.compiled(x, 0, got).size() > 1);
  };
  check(
      [](auto sum, auto number) {
        for (int factor = 2; factor < 32; ++factor) sum = max(sum, -sum) + expr::cast<float>(number * factor);
        return sum;
      },
      64);
  check(
      [](auto sum, auto /*number*/) {
        for (int step = 0; step < 400; ++step) sum = max(sum, static_cast<float>(-step)) + static_cast<float>(step);
        return sum;
      },
      64);
}

}  // namespace
}  // namespace libsteel::test
