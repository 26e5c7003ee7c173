// What a Function promises, whatever it computes.
#include "expr/random_model.hpp"
#include "formats/read_image.hpp"

#include <steel/host/files.hpp>

#include <cstdlib>

#include <thread>

namespace libsteel::test {
namespace {

using Half = Eigen::bfloat16;

TEST_CASE("seeded random models agree with evaluate") {
  const auto setting = [](const char* name, unsigned otherwise) {
    return std::getenv(name) != nullptr ? static_cast<unsigned>(std::stoul(std::getenv(name))) : otherwise;
  };
  for (unsigned first = setting("STEEL_SEED", 1), seed = first; seed < first + setting("STEEL_SEEDS", 4); ++seed) {
    for (const Target target : {npu1, npu2}) {
      const RandomModel model{seed};
      const auto function = [&](auto x, auto halves, auto position) { return model(x, halves, position); };
      const Device device = Device::simulator(target);
      const expr::Function run{device, function};
      for (const int position : {0, 255}) {
        INFO("seed ", seed, " on ", target.columns, " columns, at position ", position, ": ", model.rows, "x",
             model.columns, model.story);
        check_call(device, run, function, 0.03, noise(model.rows, model.columns),
                   noise<Half>(model.rows, model.columns), position);
      }
    }
  }
}

TEST_CASE("a Cache starts as zeros on each device, takes any position, and refuses a row past its end") {
  const expr::Cache cache{10, 6};
  const auto write = [&](auto x, auto position) { return cache.write(x, position); };
  const auto read = [&](auto count) { return cache.read(count); };
  for (const Target target : {npu1, npu2, npu2}) {
    const Device device = Device::simulator(target);
    const Rows<Half> x = noise<Half>(2, 6);
    Rows<Half> want = Rows<Half>::Zero(10, 6), got(10, 6);
    want.middleRows(8, 2) = x;
    expr::Function{device, write}(x, 8, got);
    CHECK(got == want);

    const expr::Function run{device, write};
    want.middleRows(1, 2) = x;
    run(x, 1, got.topRows(3));
    Rows<Half> longer(11, 6);
    CHECK_ERROR(run(x, 9, longer), "a Cache of 10 rows is written past its end");
    CHECK_ERROR(run(x, -1, got.topRows(1)), "a Cache is written at a negative position");
    CHECK_ERROR(run(x, 2, got.topRows(3)), "argument 3 must have as many rows as the function gives");
    expr::Function{device, read}(10, got);
    CHECK(got == want);
  }
}

TEST_CASE("what was read from a Cache is not changed by a later write") {
  const expr::Cache cache{4, 32};
  const auto twice = [&](auto x) {
    const auto first = cache.write(x, 0);
    return std::pair{cache.write(x + 1, 0), first * 2};
  };
  check_function(twice, 0, noise<Half>(3, 32));
}

TEST_CASE("reading a Cache in whole tiles stays clear of one that is written later") {
  const expr::Cache keys{256, 4}, values{256, 4};
  const expr::Weights first = weights(4, 4), second = weights(4, 4);
  const auto model = [&](auto x) {
    const auto k = keys.write(x, 0);
    return std::pair{expr::attention(x, k, values.write(linear(linear(x, first), second), 0), {.heads = 2}),
                     linear(k, first)};
  };
  check_function(model, 0.01, noise(256, 4));
}

TEST_CASE("tokens share one design, one copy of the weights and no copies on the host") {
  const expr::Weights matrix = weights(128, 128, expr::Format::q4_0);
  const expr::Cache keys{600, 64}, values{600, 64};
  const auto model = [&](auto x, auto position) {
    const auto both = expr::linear(x, matrix);
    return expr::attention(x, keys.write(slice_columns(both, 0, 64), position),
                           values.write(slice_columns(both, 64, 64), position),
                           {.heads = 2, .kv_heads = 1, .causal = true});
  };
  const Device device = Device::simulator(npu2, {.checking = true});
  const expr::Function run{device, model};
  check_call(device, run, model, 0.01, noise(250, 128), 0);

  auto x = device.tensor<float>({1, 128}), y = device.tensor<float>({1, 128});
  CHECK(run.compiled(x, 0, y)[0].captured.size() == 2);
  Usage before;
  for (int position = 250; position < 260; ++position) {
    as_matrix(x) = noise(1, 128);
    run(x, position, y);
    CHECK(distance(Rows<>(as_matrix(y)), evaluate(model, as_matrix(x), position)) < 0.01);
    const Usage after = std::exchange(before, device.usage());
    if (position > 250)
      CHECK((before.dispatches == after.dispatches + 1 && before.switches == after.switches &&
             before.copied_bytes == after.copied_bytes));
  }
  CHECK(device.loads() == 2);
  Rows<> prompt(250, 128);
  CHECK(run.compiled(prompt, 0, prompt)[0].captured.back().data == run.compiled(x, 0, y)[0].captured.back().data);
}

/// What one call of a design with no integer arguments puts into the fifos whose names start so.
std::int64_t filled_bytes(const expr::Compiled& compiled, std::string_view fifos) {
  const ir::Design design = formats::read_image(compiled.image.bytes())[0];
  ir::Shapes shapes;
  for (int index = 0; index < design.sequences[0].passed(); ++index)
    shapes.push(design.sequences[0].arguments[index].shape);
  shapes.back() = {compiled.captured[0].shape.count()};
  base::Failure failure;
  const passes::Call call =
      passes::Expansion{design.names, design.host_ends, design.host_ports, design.sequences[0], shapes, failure}.run();
  REQUIRE(!failure);
  std::int64_t bytes = 0;
  for (const passes::Transfer& transfer : call.transfers)
    if (design.names.entries[design.host_ends[transfer.end].name_id].name.view().starts_with(fifos))
      bytes += 4 * transfer.words.count();
  return bytes;
}

TEST_CASE("real widths stream at most 5% of padding") {
  for (const int width : {576, 896, 1152}) {
    const expr::Weights first = weights(width, width, expr::Format::q4_0),
                        second = weights(width, width, expr::Format::q8_0);
    const Device device = Device::simulator(npu2);
    const expr::Function run{device, [&](auto x) { return expr::linear(expr::linear(x, first), second); }};
    Rows<> row(1, width);
    const std::int64_t own = std::int64_t{width} * width / 32 * (18 + 34);
    CHECK(filled_bytes(run.compiled(row, row)[0], "down") <= own + own / 20);
  }
}

TEST_CASE("a function is saved, and timed stage by stage") {
  const expr::Weights up = weights(256, 64), down = weights(64, 256);
  const auto layer = [&](auto x) { return expr::linear(expr::relu(expr::linear(x, up)), down); };
  const Device device = Device::timed(npu2);
  const expr::Function run{device, layer};
  Rows<Half> x = noise<Half>(256, 64), y(256, 64), again(256, 64);
  run(x, y);

  const std::vector<expr::StageTime> stages = run.stages();
  REQUIRE(stages.size() == 2);
  CHECK(stages[0].name == "product of 256 x 64 x 256");
  const Timeline timeline = run.timeline();
  CHECK(stages[0].seconds + stages[1].seconds < timeline.seconds());
  CHECK(stages[1].seconds > 1e-6);

  CHECK(run.compiled(x.topRows(1), y.topRows(1)).size() == 1);
  CHECK(run.timeline().seconds() == timeline.seconds());

  const expr::Compiled compiled = run.compiled(x, y)[0];
  const TemporaryFolder folder;
  save(compiled.image, folder / "layer.steel");
  device.load(load_image(folder / "layer.steel"))(x, again, compiled.captured[0]);
  CHECK(again == y);
}

TEST_CASE("a product's second pass repeats a row as the first does") {
  Rows<> x = noise(64, 32);
  x.col(0).setConstant(1e30F);  // too large for the first
  const Rows<> row = noise(1, 32).array() + 2;
  const auto both = [](auto a, auto b) {
    const auto ordinary = column_index(a) > 0;
    return std::pair{select(ordinary, a * b, 0), select(ordinary, a / b, 0)};
  };
  check_function(both, 1e-3, x, row);
}

TEST_CASE("Weights can be the right side of a matmul") {
  const expr::Weights matrix = weights(40, 24, expr::Format::f32);
  const Rows<> x = noise(5, 40);
  const auto product = [&](auto rows) { return matmul(rows, matrix); };
  CHECK(distance(Rows<>(evaluate(product, x)), Rows<>(x * matrix.values())) < 1e-5);
  check_function(product, 1e-3, x);
}

TEST_CASE("threads share a Function and its weights") {
  const expr::Weights matrix = weights(64, 64);
  const auto layer = [&](auto x) { return expr::linear(x, matrix); };
  const expr::Function run{Device::simulator(npu1), layer};
  const Rows<> x = noise(40, 64), want = evaluate(layer, x);
  std::vector<Rows<>> results;
  for (const int rows : {1, 40, 1}) results.emplace_back(rows, 64);
  std::vector<std::jthread> threads;
  threads.reserve(results.size());
  for (Rows<>& y : results) threads.emplace_back([&] { run(x.topRows(y.rows()), y); });
  threads.clear();
  for (const Rows<>& y : results) CHECK(distance(y, Rows<>(want.topRows(y.rows()))) < 0.01);
}

TEST_CASE("a call takes any layout, and says what does not fit") {
  const Device device = Device::simulator(npu2);
  const expr::Function add{device, [](auto a, auto b) { return a + b; }};
  const Eigen::MatrixXf a = noise(5, 7);
  const Eigen::VectorXf column = noise(5, 1);
  Eigen::MatrixXf sum(5, 7);
  add(a, column, sum);
  CHECK(sum == (a.colwise() + column));
  std::vector<float> row(7, 1), flat(35);
  add(a.reverse(), row, flat);
  CHECK(flat[0] == a(4, 6) + 1);
  Rows<Half> halves(5, 7);
  add(a, 2.0, halves);
  CHECK(halves(1, 2) == Half(a(1, 2) + 2));
  Rows<> none(0, 7);
  add(none, row, none);

  Rows<int> whole(5, 7);
  CHECK_ERROR(add(a, a, whole), "result 1 of the function holds float");
  CHECK_ERROR(add(a, a, row), "result 1 of the function is 5 x 7, but its tensor has shape 7");
  CHECK_ERROR(add(a, a.transpose(), sum), "'add' cannot combine arrays of 5 x 7 and 7 x 5");
  CHECK_ERROR(add(a, a, sum, sum), "the function gives 1 result, but the call has room for 2");
  const expr::Weights matrix = weights(4, 4);
  CHECK_ERROR(compile(npu2, expr::design<Array<float, 4, 4>>([&](auto x) { return x + matrix; })),
              "run it by expr::Function or evaluate");
}

}  // namespace
}  // namespace libsteel::test
