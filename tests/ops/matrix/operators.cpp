#include "ops/matrix/matrices.hpp"

#include <steel/ops/attention.hpp>
#include <steel/ops/gemm.hpp>
#include <steel/ops/gemv.hpp>
#include <steel/ops/transpose.hpp>

#include <array>
#include <cstring>
#include <vector>

namespace libsteel::test {
namespace {

using Eigen::Index;
using kernels::SumOf;

/// The weights of blocks, by ggml's definition.
template <class Block>
Exact dequantized(const std::vector<Block>& blocks, Index rows) {
  Exact weights(32 * std::ssize(blocks) / rows, rows);
  for (Index i = 0; i < weights.size(); ++i) {
    const Block& block = blocks[i / 32];
    const int quant = Block::bits == 8 ? static_cast<std::int8_t>(block.quants[i % (4 * Block::bits)])
                                       : (block.quants[i % 16] >> (i % 32 / 16 * 4) & 15) - 8;
    weights(i) = quant * static_cast<double>(std::bit_cast<Eigen::half>(block.scale));
  }
  return weights.transpose();
}

Exact attended(const Exact& q, const Exact& k, const Exact& v, const ops::AttentionOptions& options) {
  const Index size = q.cols() / options.heads;
  Exact out = Exact::Zero(q.rows(), q.cols());
  for (Index row = 0; row < q.rows(); ++row) {
    const Index seen = options.causal ? k.rows() - q.rows() + row + 1 : k.rows();
    for (Index head = 0; head < options.heads && seen > 0; ++head) {
      const Index shared = head / (options.heads / options.kv_heads) * size;
      const Exact keys = k.block(0, shared, seen, size), query = q.block(row, head * size, 1, size).transpose();
      const Exact scores = options.scale.value_or(1 / std::sqrt(size)) * Exact{keys * query};
      const Exact weights = (scores.array() - scores.maxCoeff()).exp().transpose();
      out.block(row, head * size, 1, size) = Exact{weights * Exact{v.block(0, shared, seen, size)}} / weights.sum();
    }
  }
  return out;
}

}  // namespace

TEST_CASE_TEMPLATE("gemm takes any shape on one configuration", T, std::int8_t, std::int16_t, bfloat16) {
  for (const Target target : {npu1, npu2}) {
    const auto gemm = make<ops::Gemm<T>>(target);
    for (const auto [m, k, n] : {std::array{1, 1, 1}, {131, 523, 67}, {521, 9, 577}, {3, 0, 5}, {0, 4, 5}, {4, 4, 0}}) {
      const Dense<T> a = random_matrix<T>(m, k), b = random_matrix<T>(k, n);
      Dense<SumOf<T>> c = Dense<SumOf<T>>::Ones(m, n);
      gemm(a, b, c);
      CHECK_MESSAGE(is_product(exact(c), exact(a), exact(b), unit_of<T>(k)), m, " x ", k, " x ", n);
    }
    CHECK(gemm.device().loads() == 1);
  }
}

TEST_CASE("gemm takes any layout, and keeps weights") {
  const auto gemm = make<ops::Gemm<bfloat16>>(npu1, {.checking = true});
  const Dense<bfloat16> a = random_matrix<bfloat16>(37, 45), b = random_matrix<bfloat16>(45, 70);
  const Dense<bfloat16, Eigen::ColMajor> a_by_columns = a, b_by_columns = b;
  Dense<float> c(37, 70), framed = Dense<float>::Ones(40, 80);
  Eigen::MatrixXf by_columns(37, 70);
  gemm(a, b_by_columns, c);
  CHECK(is_product(exact(c), exact(a), exact(b), unit_of<bfloat16>(45)));
  gemm(a_by_columns, b, by_columns);
  CHECK(exact(by_columns) == exact(c));

  const auto weights = gemm.keep(b);
  gemm(a_by_columns, weights, framed.block(1, 2, 37, 70));
  CHECK(framed.block(1, 2, 37, 70) == c);
  framed.block(1, 2, 37, 70).setOnes();
  CHECK(framed.isOnes());
  gemm(a.colwise().reverse(), weights, by_columns.colwise().reverse());
  CHECK(exact(by_columns) == exact(c));
  std::vector<float> row(70);
  gemm(a.row(3), weights, row);
  CHECK(row[69] == c(3, 69));

  CHECK_ERROR(gemm(a, a, c), "gemm cannot multiply 37 x 45 by 37 x 45");
  CHECK_ERROR(gemm(a, b, framed), "gemm needs c to be 37 x 70, not 40 x 80");
  CHECK_ERROR(gemm(c, b, c), "gemm needs bfloat16 in a, not float");
  CHECK_ERROR(gemm(a, b, std::as_const(c)), "gemm writes c, which is const");
  CHECK_ERROR(compile(npu2.narrowed(2), decltype(gemm)::design), "gemm needs at least 4 columns");
}

TEST_CASE("an earlier call's NaNs stay out of the padding of a later one") {
  const auto nans = [](Index rows, Index columns) -> Dense<bfloat16> {
    return Dense<bfloat16>::Constant(rows, columns, std::numeric_limits<Eigen::bfloat16>::quiet_NaN());
  };
  const Dense<bfloat16> a = random_matrix<bfloat16>(37, 45), b = random_matrix<bfloat16>(45, 70);
  Dense<float> large(100, 100), c(37, 70);
  const auto gemm = make<ops::Gemm<bfloat16>>(npu1);
  gemm(nans(100, 200), nans(200, 100), large);
  gemm(a, b, c);
  CHECK(is_product(exact(c), exact(a), exact(b), unit_of<bfloat16>(45)));

  const auto gemv = make<ops::Gemv<bfloat16>>(npu1);
  gemv(nans(100, 200), nans(200, 1), large.col(0));
  gemv(a, b.col(0), c.col(0).setZero());
  CHECK(is_product(exact(c.col(0)), exact(a), exact(b.col(0)), unit_of<bfloat16>(45)));
}

TEST_CASE("gemm works on tensors in place, and an infinity stays in its row") {
  const auto gemm = make<ops::Gemm<bfloat16>>(npu1);
  auto a = gemm.device().tensor<bfloat16>({2, 256, 256});
  auto c = gemm.device().tensor<float>({512, 256});
  as_matrix(a) = random_matrix<bfloat16>(512, 256);
  as_matrix(a)(511, 255) = std::numeric_limits<Eigen::bfloat16>::infinity();
  const Dense<bfloat16> b = random_matrix<bfloat16>(256, 256, false);
  gemm(a, b, c);
  CHECK(is_product(exact(as_matrix(c)).topRows(511), exact(as_matrix(a)).topRows(511), exact(b), unit_of<float>(256)));
  CHECK(as_matrix(c).row(511).array().isInf().all());
}

TEST_CASE("gemm's blocks may lie further apart than a descriptor can step") {
  const Dense<std::int8_t> a = random_matrix<std::int8_t>(513, 3), b = random_matrix<std::int8_t>(3, 2100);
  Dense<std::int32_t> c(513, 2100);
  make<ops::Gemm<std::int8_t>>(npu2)(a, b, c);
  CHECK(exact(c) == Exact{exact(a) * exact(b)});
}

TEST_CASE("bfp16 is opt-in, on npu2 alone") {
  using Lossy = ops::Gemm<bfloat16, float, ops::Precision::bfp16>;
  const Dense<bfloat16> a = random_matrix<bfloat16>(40, 100, false), b = random_matrix<bfloat16>(100, 70, false);
  Dense<float> c(40, 70);
  make<Lossy>(npu2)(a, b, c);
  CHECK(is_product(exact(c), exact(a), exact(b), 0x1p-6));
  CHECK_FALSE(is_product(exact(c), exact(a), exact(b), unit_of<bfloat16>(100)));
  CHECK_ERROR(compile(npu1, Lossy::design), "gemm has bfp16 only on npu2");
}

TEST_CASE_TEMPLATE("gemv takes any shape", T, std::int8_t, std::int16_t, bfloat16) {
  for (const Target target : {npu1, npu2}) {
    const auto gemv = make<ops::Gemv<T>>(target);
    for (const auto [m, k] : {std::array{1, 1}, {64, 512}, {601, 523}, {3, 0}, {0, 3}}) {
      const Dense<T> w = random_matrix<T>(m, k), x = random_matrix<T>(k, 1);
      Dense<SumOf<T>> y = Dense<SumOf<T>>::Ones(m, 1), again = y;
      gemv(w, x, y);
      CHECK_MESSAGE(is_product(exact(y), exact(w), exact(x), unit_of<T>(k)), m, " x ", k);
      gemv(gemv.keep(Dense<T, Eigen::ColMajor>{w}), x, again);
      CHECK(again == y);
    }
  }
}

TEST_CASE_TEMPLATE("gemv reads ggml's blocks", Block, ops::Q4Block, ops::Q8Block) {
  static_assert(sizeof(Block) == (Block::bits == 4 ? 18 : 34));
  // Each row has one of these scales, and then its neighbours: zero, denormals, the largest, and ordinary ones.
  constexpr std::uint16_t scales[] = {0x0000, 0x0001, 0x83f0, 0x7bee, 0x2e66, 0xb801};
  for (const Target target : {npu1, npu2}) {
    const auto gemv = make<ops::Gemv<Block>>(target, {.checking = true});
    for (const auto [m, k] : {std::array{70, 17 * 32}, {64, 512}}) {
      std::vector<Block> w(m * k / 32);
      std::memcpy(w.data(), random_matrix<std::uint8_t>(w.size(), sizeof(Block)).data(), w.size() * sizeof(Block));
      for (int i = 0; i < std::ssize(w); ++i) w[i].scale = scales[i / (k / 32) % 6] + i % (k / 32);
      const Dense<bfloat16> x = random_matrix<bfloat16>(k, 1);
      Dense<float> y(m, 1), again(m, 1);
      gemv(w, x, y);
      CHECK(is_product(exact(y), dequantized(w, m), exact(x), unit_of<float>(k) + 0x1p-15));
      gemv(gemv.keep(w, k), x, again);
      CHECK(again == y);
      CHECK_ERROR(gemv.keep(w, 48), "into rows of 48 in whole blocks of 32");
      CHECK_ERROR(gemv.keep(w), "needs the number of columns");
    }
  }
}

TEST_CASE_TEMPLATE("transpose keeps every bit", T, std::uint8_t, bfloat16, float) {
  for (const Target target : {npu1, npu2}) {
    const auto transpose = make<ops::Transpose<T>>(target);
    for (const auto [rows, columns] : {std::array{1, 1}, {192, 192}, {601, 67}, {70, 593}, {0, 3}}) {
      Dense<T> from(rows, columns), to(columns, rows);
      const Dense<std::uint8_t> bits = random_matrix<std::uint8_t>(from.size(), sizeof(T));
      std::copy_n(bits.data(), bits.size(), reinterpret_cast<std::uint8_t*>(from.data()));
      transpose(from, to);
      const Dense<T> back = to.transpose();
      CHECK(std::equal(bits.data(), bits.data() + bits.size(), reinterpret_cast<const std::uint8_t*>(back.data())));
    }
    const Dense<T, Eigen::ColMajor> from = random_matrix<T>(5, 7);
    Dense<T, Eigen::ColMajor> to(7, 5);
    transpose(from, to);
    CHECK(exact(to) == exact(from).transpose());
  }
}

TEST_CASE("attention agrees with Eigen") {
  struct Case {
    int queries, keys, size;
    ops::AttentionOptions options;
  };
  const Case cases[] = {{1, 1, 1, {}},
                        {70, 70, 128, {.heads = 2, .causal = true}},
                        {37, 101, 23, {.heads = 15, .kv_heads = 5, .causal = true}},
                        {9, 1000, 64, {.scale = 20.0F}},
                        {9, 4, 8, {.causal = true, .scale = -1.0F}},
                        {3, 0, 8, {}}};
  for (const Target target : {npu1, npu2}) {
    const auto attention = make<ops::Attention<>>(target);
    for (const auto& [queries, keys, size, options] : cases) {
      const auto q = random_matrix<bfloat16>(queries, options.heads * size);
      const auto k = random_matrix<bfloat16>(keys, options.kv_heads * size, false);
      const auto v = random_matrix<bfloat16>(keys, options.kv_heads * size, false);
      Dense<bfloat16, Eigen::ColMajor> out(queries, q.cols());
      attention(q, k, v, out, options);
      const Exact error = exact(out) - attended(exact(q), exact(k), exact(v), options);
      CHECK_MESSAGE((error.array().abs() <= 0x1p-6).all(), queries, " queries, ", keys, " keys");
    }
  }
}

TEST_CASE("attention keeps a cache, and names what it refuses") {
  const auto attention = make<ops::Attention<>>(npu1, {.checking = true});
  const auto x = random_matrix<bfloat16>(33, 16, false);
  ops::Attention<>::Cache cache{attention.device(), 2, 8, 33};
  Dense<bfloat16> out(1, 16);
  cache.append(x.topRows(32), x.topRows(32));
  cache.append(x.row(32), x.row(32));
  attention(x.row(32), cache, out, {.heads = 2});
  CHECK((exact(out) - attended(exact(x).row(32), exact(x), exact(x), {.heads = 2})).cwiseAbs().maxCoeff() <= 0x1p-6);

  CHECK_ERROR(cache.append(x.row(0), x.row(0)), "attention has a cache for 33 tokens, too few for 34");
  CHECK_ERROR(attention(x, cache, out, {.heads = 3}), "cannot share 2 heads of keys evenly among 3");
  CHECK_ERROR(attention(x, x, x, out, {.heads = 3}), "cannot cut the 16 columns of k into 3 heads");
  const Dense<bfloat16> wide(1, 129);
  CHECK_ERROR(attention(wide, wide, wide, out), "built for heads of 1 to 128 elements, not 129");
}

}  // namespace libsteel::test
