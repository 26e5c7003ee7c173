#pragma once

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace libsteel::test {

inline ggml_context_ptr new_context() { return ggml_context_ptr{ggml_init({1 << 20, nullptr, true})}; }

/// Sets a tensor to seeded numbers.
inline void fill(ggml_tensor* tensor, unsigned seed, float size = 1) {
  std::minstd_rand random{seed};
  std::vector<float> values(ggml_nelements(tensor));
  for (float& value : values) value = std::uniform_real_distribution{-size, size}(random);
  std::vector<std::byte> bytes(ggml_nbytes(tensor));
  ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, ggml_nrows(tensor), tensor->ne[0], nullptr);
  ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

inline std::vector<float> floats_of(const ggml_tensor* tensor) {
  std::vector<float> all(ggml_nelements(tensor));
  ggml_backend_tensor_get(tensor, all.data(), 0, ggml_nbytes(tensor));
  return all;
}

/// A layer of a decoder, in the nodes and the buffers that llama.cpp uses.
class Decoder {
 public:
  static constexpr int head = 32, heads = 4, kv_heads = 2, width = head * heads, shared = head * kv_heads, cells = 512;

  /// A token's cell in the cache is its position too.
  struct Batch {
    std::vector<std::int64_t> cells;
    std::function<bool(std::int64_t query, std::int64_t key)> sees = std::greater_equal{};
  };

  /// The last back end is the CPU.
  Decoder(std::vector<ggml_backend_t> backends, ggml_backend_buffer_type_t for_weights) {
    gain_ = ggml_new_tensor_1d(weights_.get(), GGML_TYPE_F32, width);
    mix_ = ggml_new_tensor_2d(weights_.get(), GGML_TYPE_Q8_0, width, width + 2 * shared);
    output_ = ggml_new_tensor_2d(weights_.get(), GGML_TYPE_Q8_0, width, width);
    buffers_[0].reset(ggml_backend_alloc_ctx_tensors_from_buft(weights_.get(), for_weights));
    ggml_backend_buffer_set_usage(buffers_[0].get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    fill(gain_, 1);
    fill(mix_, 2, 0.3F);
    fill(output_, 3, 0.3F);
    keys_ = ggml_set_name(ggml_new_tensor_2d(state_.get(), GGML_TYPE_F16, shared, cells), "cache_k_l0");
    values_ = ggml_set_name(ggml_new_tensor_2d(state_.get(), GGML_TYPE_F16, shared, cells), "cache_v_l0");
    buffers_[1].reset(ggml_backend_alloc_ctx_tensors(state_.get(), backends[0]));
    ggml_backend_buffer_clear(buffers_[1].get(), 0);
    scheduler_.reset(
        ggml_backend_sched_new(backends.data(), nullptr, static_cast<int>(backends.size()), 256, false, true));
  }

  /// Empty if the graph fails.
  std::vector<float> feed(const Batch& batch) {
    const std::int64_t tokens = std::ssize(batch.cells);
    used_ = std::max(used_, std::min<std::int64_t>(std::ranges::max(batch.cells) / 256 * 256 + 256, cells));
    const ggml_context_ptr owner = new_context();
    ggml_context* const c = owner.get();
    ggml_cgraph* const graph = ggml_new_graph_custom(c, 256, false);
    ggml_tensor *x = ggml_new_tensor_2d(c, GGML_TYPE_F32, width, tokens),
                *mask = ggml_new_tensor_2d(c, GGML_TYPE_F32, used_, tokens);
    ggml_tensor *places = ggml_new_tensor_1d(c, GGML_TYPE_I64, tokens),
                *positions = ggml_new_tensor_1d(c, GGML_TYPE_I32, tokens);
    for (ggml_tensor* const input : {x, mask, places, positions}) ggml_set_input(input);

    ggml_tensor* const mixed = ggml_mul_mat(c, mix_, ggml_mul(c, ggml_rms_norm(c, x, 1e-5F), gain_));
    const auto turned = [&](int first, int count) {
      return ggml_rope(
          c, ggml_view_3d(c, mixed, head, count, tokens, head * sizeof(float), mixed->nb[1], first * sizeof(float)),
          positions, head, GGML_ROPE_TYPE_NEOX);
    };
    ggml_build_forward_expand(
        graph, ggml_set_rows(c, keys_, ggml_reshape_2d(c, turned(width, kv_heads), shared, tokens), places));
    ggml_build_forward_expand(
        graph,
        ggml_set_rows(c, values_,
                      ggml_view_2d(c, mixed, shared, tokens, mixed->nb[1], (width + shared) * sizeof(float)), places));
    const auto by_head = [&](ggml_tensor* cache) {
      return ggml_permute(c, ggml_view_3d(c, cache, head, kv_heads, used_, head * cache->nb[0], cache->nb[1], 0), 0, 2,
                          1, 3);
    };
    ggml_tensor* const seen = ggml_flash_attn_ext(c, ggml_permute(c, turned(0, heads), 0, 2, 1, 3), by_head(keys_),
                                                  by_head(values_), ggml_cast(c, mask, GGML_TYPE_F16), 0.2F, 0, 0);
    ggml_tensor* const y = ggml_mul_mat(c, output_, ggml_reshape_2d(c, seen, width, tokens));
    allocate(graph, y);

    fill(x, ++calls_);
    std::vector<float> biases;
    for (const std::int64_t query : batch.cells)
      for (std::int64_t key = 0; key < used_; ++key) biases.push_back(batch.sees(query, key) ? 0 : -INFINITY);
    const std::vector<std::int32_t> narrow(batch.cells.begin(), batch.cells.end());
    for (const auto& [input, data] : {std::pair<ggml_tensor*, const void*>{mask, biases.data()},
                                      {places, batch.cells.data()},
                                      {positions, narrow.data()}})
      ggml_backend_tensor_set(input, data, 0, ggml_nbytes(input));
    return ggml_backend_sched_graph_compute(scheduler_.get(), graph) == GGML_STATUS_SUCCESS ? floats_of(y)
                                                                                            : std::vector<float>{};
  }

  /// Changes the values in place, by an operation that only the CPU has.
  void square_values() {
    const ggml_context_ptr owner = new_context();
    ggml_cgraph* const graph = ggml_new_graph_custom(owner.get(), 256, false);
    allocate(graph, ggml_sqr_inplace(owner.get(), values_));
    ggml_backend_sched_graph_compute(scheduler_.get(), graph);
  }

  [[nodiscard]] int splits() const { return ggml_backend_sched_get_n_splits(scheduler_.get()); }
  [[nodiscard]] ggml_tensor* keys() const { return keys_; }

 private:
  void allocate(ggml_cgraph* graph, ggml_tensor* result) {
    ggml_set_output(result);
    ggml_build_forward_expand(graph, result);
    ggml_backend_sched_reset(scheduler_.get());
    ggml_backend_sched_alloc_graph(scheduler_.get(), graph);
  }

  ggml_context_ptr weights_ = new_context(), state_ = new_context();
  ggml_backend_buffer_ptr buffers_[2];
  ggml_backend_sched_ptr scheduler_;
  ggml_tensor *gain_, *mix_, *output_, *keys_, *values_;
  std::int64_t used_ = 0;  ///< the cells that attention looks at
  unsigned calls_ = 0;
};

}  // namespace libsteel::test
