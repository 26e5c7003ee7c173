// A decoder block. The prompt goes through operators that each fill the array. Then tokens come one at a time, and
// each runs on one configuration.
#include "decoder/step_design.hpp"
#include "verdict.hpp"

#include <steel/ops.hpp>

#include <cstdio>

namespace decoder {
namespace {

/// The operators for many tokens at once.
struct PromptOperators {
  Device device;
  ops::Gemm<bfloat16> gemm{device};
  ops::Convert<float, bfloat16> narrow{device};
  ops::RmsNorm rms_norm{device};
  ops::Rope rope{device};
  ops::Add<bfloat16> add{device};
  ops::SwiGlu swiglu{device};
  Attention attention{device};

  [[nodiscard]] auto keep_matrix(const Rows& weights) const { return gemm.keep(weights.transpose()); }
  [[nodiscard]] auto keep_gain(const Rows& gain) const { return rms_norm.keep(gain); }

  [[nodiscard]] Rows project(const Rows& x, const ops::Gemm<bfloat16>::Weights& weights) const {
    Floats sums(x.rows(), weights.columns);
    Rows y(x.rows(), weights.columns);
    gemm(x, weights, sums);
    narrow(sums, y);
    return y;
  }
};

/// A sequence of `add_vector_operators`, on a row of any length.
struct VectorOperator {
  LoadedDesign sequence;

  void operator()(const Rows& a, const Rows& b, Rows& y) const {
    Rows padded = Rows::Zero(3, (a.cols() + width - 1) / width * width);
    padded.topLeftCorner(2, a.cols()) << a, b;
    sequence(padded.row(0), padded.row(1), padded.row(2));
    y = padded.bottomLeftCorner(1, a.cols());
  }
};

/// The operators for one token: the sequences of one design.
struct StepOperators {
  Device device;
  LoadedDesign design = device.load(compile(device.target(), step_design));
  Gemv gemv{device, design["gemv"]};
  Attention attention{device, design["attention"]};
  VectorOperator rms_norm{design["rms_norm"]}, rope{design["rope"]}, add{design["add"]}, swiglu{design["swiglu"]};

  [[nodiscard]] auto keep_matrix(const Rows& weights) const { return gemv.keep(weights); }
  [[nodiscard]] static Rows keep_gain(const Rows& gain) { return gain; }

  [[nodiscard]] Rows project(const Rows& x, const Gemv::Weights& weights) const {
    Rows y(1, weights.rows);
    gemv(weights, x, y);
    return y;
  }
};

/// A cosine and a sine for each pair of `x`, whose first row is at `position`.
Rows rotations(const Rows& x, Eigen::Index position) {
  Floats table(x.rows(), x.cols());
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    for (Eigen::Index column = 0; column < x.cols(); column += 2) {
      table(row, column) = std::cos(angle(position + row, column));
      table(row, column + 1) = std::sin(angle(position + row, column));
    }
  }
  return table.cast<Eigen::bfloat16>();
}

/// The block on either set of operators, with its weights on the device.
template <class Operators>
auto make_block(const Operators& on, const Model& model) {
  const auto keep = [&](const Rows& matrix) { return on.keep_matrix(matrix); };
  const Weights<decltype(keep({})), decltype(on.keep_gain({}))> w{on.keep_gain(model.attention_gain),
                                                                  on.keep_gain(model.feed_gain),
                                                                  keep(model.query),
                                                                  keep(model.key),
                                                                  keep(model.value),
                                                                  keep(model.output),
                                                                  keep(model.gate),
                                                                  keep(model.up),
                                                                  keep(model.down)};

  return [on, w](Rows x, Attention::Cache& cache) {
    Rows normal(x.rows(), width), attended(x.rows(), width);
    on.rms_norm(x, w.attention_gain, normal);
    Rows q = on.project(normal, w.query), k = on.project(normal, w.key);
    on.rope(q, rotations(q, cache.size()), q);
    on.rope(k, rotations(k, cache.size()), k);
    cache.append(k, on.project(normal, w.value));
    on.attention(q, cache, attended, {.heads = heads, .causal = true});
    on.add(x, on.project(attended, w.output), x);

    on.rms_norm(x, w.feed_gain, normal);
    Rows gate = on.project(normal, w.gate);
    on.swiglu(gate, on.project(normal, w.up), gate);
    on.add(x, on.project(gate, w.down), x);
    return x;
  };
}

int run() {
  constexpr int prompt = 29, length = 36;
  const Device device = Device::open();
  const Model model = random_model();
  const Rows tokens = random_rows(length, width);
  Attention::Cache cache{device, kv_heads, head_size, length};
  Rows out(length, width);

  out.topRows(prompt) = make_block(PromptOperators{device}, model)(tokens.topRows(prompt), cache);

  const auto before = device.loads();
  const auto step = make_block(StepOperators{device}, model);
  for (int token = prompt; token < length; ++token) out.row(token) = step(tokens.row(token), cache);
  const auto loads = static_cast<int>(device.loads() - before);

  // Each of a dozen operators rounds to bfloat16, by up to 0.4%.
  const Floats expected = reference(model, tokens);
  const float error = ((out.cast<float>() - expected).rowwise().norm().array() / expected.rowwise().norm().array())
                          .maxCoeff<Eigen::PropagateNaN>();
  std::printf("designs loaded for %d steps: %d; the worst token is off by %.1f%%\n", length - prompt, loads,
              100 * error);
  return loads == 1 ? verdict("decoder", error < 0.025F) : 1;
}

}  // namespace
}  // namespace decoder

int main() { return decoder::run(); }
