// Writes text with a checkpoint of llama2.c. The whole model is one array function, and a token is one dispatch.
#include "llama2/checkpoint.hpp"
#include "llama2/options.hpp"
#include "llama2/tokenizer.hpp"
#include "verdict.hpp"

#include <steel/expr.hpp>

#include <cstdio>
#include <iostream>
#include <sstream>

namespace llama2 {
namespace {

using namespace steel;

/// Takes a row for each new token and the position of the first, and gives their logits. It remembers `context` tokens.
auto model_of(const Checkpoint& w, int context) {
  const Sizes s = w.sizes;
  std::vector<expr::Cache> keys, values;
  for (int layer = 0; layer < s.layers; ++layer) {
    keys.emplace_back(context, s.kv_width());
    values.emplace_back(context, s.kv_width());
  }
  return [&w, s, keys, values](auto x, auto position) {
    const auto normal = [](auto rows, const Weights& gain) {
      return rows * rsqrt(row_mean(rows * rows) + 1e-5F) * gain;
    };
    const auto turned = [&](auto rows) { return expr::rope(rows, position, {.head = s.head()}); };
    for (int i = 0; i < s.layers; ++i) {
      const auto h = normal(x, w.attention_gain[i]);
      const auto k = keys[i].write(turned(expr::linear(h, w.key[i])), position);
      const auto v = values[i].write(expr::linear(h, w.value[i]), position);
      const auto attended = expr::attention(turned(expr::linear(h, w.query[i])), k, v,
                                            {.heads = s.heads, .kv_heads = s.kv_heads, .causal = true});
      x = x + expr::linear(attended, w.output[i]);
      const auto f = normal(x, w.feed_gain[i]);
      x = x + expr::linear(expr::silu(expr::linear(f, w.gate[i])) * expr::linear(f, w.up[i]), w.down[i]);
    }
    return expr::linear(normal(x, w.last_gain), w.classifier);
  };
}

/// Gives a function from a token and its position to the logits of the next token.
auto on_device(const Device& device, const Checkpoint& w, const auto& model) {
  return [&w, run = expr::Function{device, model}, x = device.tensor<float>({1, w.sizes.width}),
          logits = device.tensor<float>({1, w.sizes.vocabulary()})](int token, int position) mutable {
    as_matrix(x) = w.embeddings.row(token);
    run(x, position, logits);
    return as_matrix(logits);
  };
}

/// Prints the prompt, and then always the likeliest token. Gives how many tokens went through `step`.
int write_text(const Tokenizer& tokenizer, const std::vector<int>& prompt, int steps, auto step) {
  int position = 0;
  for (int token = prompt.front(); position < steps;) {
    step(token, position).row(0).maxCoeff(&token);
    if (++position < std::ssize(prompt)) token = prompt[position];
    if (token == Tokenizer::start || token == Tokenizer::end) break;
    std::cout << tokenizer.decode(token) << std::flush;
  }
  std::cout << '\n' << std::flush;
  return position;
}

void generate(const Options& options) {
  const Checkpoint w{Reader{options.files[0]}, options.format};
  const Tokenizer tokenizer{Reader{options.files[1]}, w.sizes.vocabulary()};
  const int steps = std::min(options.steps, w.sizes.context);
  const std::vector<int> prompt = tokenizer.encode(options.prompt);
  if (std::ssize(prompt) - 1 > steps)
    throw std::runtime_error("the prompt has " + std::to_string(prompt.size() - 1) +
                             " tokens, but --steps and the model's context allow " + std::to_string(steps));
  const auto model = model_of(w, steps);
  if (options.on_host) {
    write_text(tokenizer, prompt, steps,
               [&](int token, int position) { return evaluate(model, w.embeddings.row(token), position); });
    return;
  }
  const Device device = Device::open();
  const int tokens = write_text(tokenizer, prompt, steps, on_device(device, w, model));
  const auto dispatches = static_cast<double>(device.usage().dispatches);
  std::fprintf(stderr, "%d tokens; dispatches per token: %g\n", tokens, dispatches / tokens);
}

/// Takes the tokens of a random model one by one on the device, and all at once on the host.
int check_itself() {
  constexpr Sizes sizes{
      .width = 48, .hidden = 100, .layers = 2, .heads = 4, .kv_heads = 2, .signed_vocabulary = -40, .context = 6};
  const RealMatrix floats = RealMatrix::Random(1, static_cast<int>(sizes.floats())) / 2;
  auto file = std::make_unique<std::stringstream>();
  file->write(reinterpret_cast<const char*>(&sizes), sizeof sizes);
  file->write(reinterpret_cast<const char*>(floats.data()), floats.size() * std::int64_t{sizeof(float)});
  const std::int64_t bytes = file->tellp();
  const Checkpoint w{Reader{"random", std::move(file), bytes}, Format::bf16};

  const auto model = model_of(w, sizes.context);
  const RealMatrix want = evaluate(model, w.embeddings.topRows(sizes.context), 0);
  const Device device = Device::open();
  auto step = on_device(device, w, model);
  bool right = true;
  for (int token = 0; token < sizes.context; ++token) right &= step(token, token).isApprox(want.row(token), 0.03F);
  return verdict("llama2", right && device.usage().dispatches == sizes.context);
}

}  // namespace
}  // namespace llama2

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty()) return llama2::check_itself();
  if (arguments.front() == "--help")
    std::cout << llama2::usage;
  else
    llama2::generate(llama2::Options{arguments});
} catch (const std::exception& error) {
  std::fprintf(stderr, "llama2: %s\n", error.what());
  return 1;
}
