// Calls on matrices so thin that their padding would not fit the room that an operator allows itself.
#include "ops/matrix/matrices.hpp"

#include <steel/ops/attention.hpp>
#include <steel/ops/gemm.hpp>
#include <steel/ops/gemv.hpp>
#include <steel/ops/rows.hpp>
#include <steel/ops/transpose.hpp>

#include <array>
#include <vector>

namespace libsteel::test {
namespace {

/// The dispatches that `action` makes.
std::int64_t dispatches(const auto& op, const auto& action) {
  const std::int64_t before = op.device().usage().dispatches;
  action();
  return op.device().usage().dispatches - before;
}

}  // namespace

TEST_CASE("gemm cuts a thin product along its long axis") {
  const auto gemm = make<ops::Gemm<std::int8_t>>(npu1);
  for (const auto [m, k, n] : {std::array{50'001, 3, 2}, {2, 100'003, 3}, {2, 3, 170'001}}) {
    const auto a = random_matrix<std::int8_t>(m, k), b = random_matrix<std::int8_t>(k, n);
    Dense<std::int32_t> c = Dense<std::int32_t>::Ones(m, n), again = c;
    CHECK(dispatches(gemm, [&] { gemm(a, b, c); }) > 1);
    CHECK_MESSAGE(is_product(exact(c), exact(a), exact(b), 0), m, " x ", k, " x ", n);
    const auto kept = gemm.keep(b);
    CHECK(kept.panels.size() < 1 << 26);
    gemm(a, kept, again);
    CHECK(again == c);
  }
}

TEST_CASE("gemm cuts kept panels too") {
  const auto gemm = make<ops::Gemm<std::int8_t>>(npu1);
  for (const auto [k, n] : {std::array{240'001, 2}, {3, 90'001}}) {
    const auto a = random_matrix<std::int8_t>(1, k), b = random_matrix<std::int8_t>(k, n);
    Dense<std::int32_t> c(1, n);
    const auto kept = gemm.keep(b);
    CHECK(kept.panels.rank() == 3);
    CHECK(dispatches(gemm, [&] { gemm(a, kept, c); }) > 1);
    CHECK(is_product(exact(c), exact(a), exact(b), 0));
  }
}

TEST_CASE("gemv cuts a thin matrix, and keeps it without its padding") {
  const auto gemv = make<ops::Gemv<std::int16_t>>(npu1);
  for (const auto [m, k] : {std::array{140'001, 3}, {1, 560'001}}) {
    const auto w = random_matrix<std::int16_t>(m, k), x = random_matrix<std::int16_t>(k, 1);
    Dense<std::int32_t> y(m, 1);
    const auto kept = gemv.keep(w);
    CHECK(kept.padded.size() == w.size());
    CHECK(dispatches(gemv, [&] { gemv(kept, x, y); }) > 1);
    CHECK(is_product(exact(y), exact(w), exact(x), 0));
  }
}

TEST_CASE("conv2d works in bands of rows, or of one row") {
  const auto conv = make<ops::Conv2d<std::int8_t>>(npu1);
  for (const ops::ConvShape shape : {ops::ConvShape{701, 803, 3, 2, 2, 5}, {1, 150'001, 3, 3, 1, 1}, {370, 401}}) {
    const auto image = random_matrix<std::int8_t>(shape.height * shape.width, 1);
    const auto filters = random_matrix<std::int8_t>(shape.filter_height * shape.filter_width, 1);
    Dense<std::int32_t> out(shape.output_height() * shape.output_width(), 1);
    CHECK(dispatches(conv, [&] { conv(image, filters, out, shape); }) > 1);
    CHECK(is_product(exact(out), patches(exact(image), shape), exact(filters), 0));
  }
}

TEST_CASE("conv2d cuts very long sums") {
  const auto conv = make<ops::Conv2d<std::int8_t>>(npu1);
  const ops::ConvShape shape{1, 3, 1, 2};
  const auto image = random_matrix<std::int8_t>(3, 140'001), filters = random_matrix<std::int8_t>(280'002, 3);
  Dense<std::int32_t> out(2, 3);
  CHECK(dispatches(conv, [&] { conv(image, filters, out, shape); }) > 1);
  CHECK(is_product(exact(out), patches(exact(image), shape), exact(filters), 0));
}

TEST_CASE("transpose turns a thin matrix in bands, even onto itself") {
  const auto transpose = make<ops::Transpose<std::int32_t>>(npu1);
  constexpr int count = 200'001;
  auto all = transpose.device().tensor<std::int32_t>({count, 2});
  for (int i = 0; i < 2 * count; ++i) all[i] = i;
  CHECK(dispatches(transpose, [&] { transpose(all, all.view(0, {2, count})); }) > 1);
  int wrong = 0;
  for (int i = 0; i < 2 * count; ++i) wrong += all[i] != i % count * 2 + i / count ? 1 : 0;
  CHECK(wrong == 0);
}

TEST_CASE("softmax takes very many short rows in bands") {
  const auto softmax = make<ops::Softmax>(npu1);
  const auto few = random_matrix<bfloat16>(1001, 2, false);
  Dense<bfloat16> expected = few, all = few.replicate(620, 1);
  softmax(few, expected);
  CHECK(dispatches(softmax, [&] { softmax(all, all); }) > 1);
  CHECK(all == expected.replicate(620, 1));
}

TEST_CASE("attention takes very many queries, or heads, in bands") {
  const auto attention = make<ops::Attention<>>(npu1);
  // Equal scores give the mean of the values that a query sees.
  for (const auto [queries, heads] : {std::array{140'001, 1}, {3, 4300}}) {
    const Dense<bfloat16> q = Dense<bfloat16>::Zero(queries, heads), v = random_matrix<bfloat16>(2, heads, false);
    Dense<bfloat16> out = Dense<bfloat16>::Ones(queries, heads);
    CHECK(dispatches(attention, [&] { attention(q, v, v, out, {.heads = heads, .causal = true}); }) > 1);
    Exact expected = Exact::Zero(queries, heads);
    expected.row(queries - 2) = exact(v).row(0);
    expected.row(queries - 1) = exact(v).colwise().mean();
    CHECK((exact(out) - expected).cwiseAbs().maxCoeff() <= 0x1p-6);
  }
}

}  // namespace libsteel::test
