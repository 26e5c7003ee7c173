// Writes a GGUF file with the shapes of Llama-3.2-1B and the formats of Q4_K_M, for llama-bench. Its weights are noise,
// and it has no vocabulary.
#include <ggml.h>
#include <gguf.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int heads = 32, kv_heads = 8, head = 64, width = 2048, hidden = 8192, vocabulary = 128256;

/// A few rows are rounded, and then repeated.
void fill(ggml_tensor* matrix) {
  constexpr std::int64_t distinct = 61;
  static std::mt19937 random;
  std::normal_distribution<float> noise{0, 1 / std::sqrt(static_cast<float>(matrix->ne[0]))};
  std::vector<float> values(distinct * matrix->ne[0]);
  for (float& value : values) value = noise(random);
  auto* const rows = static_cast<char*>(matrix->data);
  ggml_quantize_chunk(matrix->type, values.data(), rows, 0, distinct, matrix->ne[0], nullptr);
  for (std::int64_t row = distinct; row < matrix->ne[1]; ++row)
    std::memcpy(rows + row * matrix->nb[1], rows + row % distinct * matrix->nb[1], matrix->nb[1]);
}

void describe(gguf_context* file, int layers) {
  gguf_set_val_str(file, "general.architecture", "llama");
  gguf_set_val_str(file, "tokenizer.ggml.model", "none");
  const std::pair<const char*, int> sizes[] = {{"general.file_type", 15},
                                               {"llama.block_count", layers},
                                               {"llama.context_length", 4096},
                                               {"llama.embedding_length", width},
                                               {"llama.feed_forward_length", hidden},
                                               {"llama.attention.head_count", heads},
                                               {"llama.attention.head_count_kv", kv_heads},
                                               {"llama.vocab_size", vocabulary}};
  for (const auto& [key, size] : sizes) gguf_set_val_u32(file, key, size);
  gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
  gguf_set_val_f32(file, "llama.rope.freq_base", 500000);
}

}  // namespace

int main(int count, char** arguments) {
  const auto layers = static_cast<int>(count == 3 ? std::strtol(arguments[2], nullptr, 10) : 16);
  if (count < 2 || count > 3 || layers < 1 || layers > 16)
    return std::fputs("usage: random_gguf FILE [LAYERS, up to 16]\n", stderr), 2;
  ggml_context* const tensors = ggml_init({.mem_size = std::size_t{1} << 30, .mem_buffer = nullptr, .no_alloc = false});
  gguf_context* const file = gguf_init_empty();
  describe(file, layers);
  const auto add = [&](const std::string& name, ggml_type type, int rows, int columns) {
    ggml_tensor* const tensor =
        ggml_set_name(ggml_new_tensor_2d(tensors, type, columns, rows), (name + ".weight").c_str());
    if (rows > 1) fill(tensor);
    if (rows == 1) std::fill_n(static_cast<float*>(tensor->data), columns, 1.0F);
    gguf_add_tensor(file, tensor);
  };
  add("token_embd", GGML_TYPE_Q6_K, vocabulary, width);  // which is the classifier too
  add("output_norm", GGML_TYPE_F32, 1, width);
  add("rope_freqs", GGML_TYPE_F32, 1, head / 2);
  for (int layer = 0; layer < layers; ++layer) {
    const std::string block = "blk." + std::to_string(layer) + ".";
    // Q4_K_M has more bits for two matrices of the first and last two layers, and of every third between them.
    const ggml_type mixed = layer < 2 || layer >= 14 || layer % 3 == 1 ? GGML_TYPE_Q6_K : GGML_TYPE_Q4_K;
    add(block + "attn_norm", GGML_TYPE_F32, 1, width);
    add(block + "attn_q", GGML_TYPE_Q4_K, width, width);
    add(block + "attn_k", GGML_TYPE_Q4_K, kv_heads * head, width);
    add(block + "attn_v", mixed, kv_heads * head, width);
    add(block + "attn_output", GGML_TYPE_Q4_K, width, width);
    add(block + "ffn_norm", GGML_TYPE_F32, 1, width);
    add(block + "ffn_gate", GGML_TYPE_Q4_K, hidden, width);
    add(block + "ffn_up", GGML_TYPE_Q4_K, hidden, width);
    add(block + "ffn_down", mixed, width, hidden);
  }
  const bool written = gguf_write_to_file(file, arguments[1], false);
  gguf_free(file);
  ggml_free(tensors);
  return written ? 0 : 1;
}
