#include "ggml/prediction.hpp"

#include <ggml-impl.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace libsteel::ggml {

void Prediction::note(const ggml_cgraph& graph) {
  std::int64_t bytes = 0;
  for (const ggml_tensor* const node : std::span(graph.nodes, graph.n_nodes)) {
    if (node->op != GGML_OP_MUL_MAT || ggml_is_empty(node)) continue;
    if (first_weights_ == nullptr) first_weights_ = node->src[0];
    if (node->src[0] == first_weights_) batches_[tokens_ = ggml_nrows(node)].emplace_back();
    bytes += static_cast<std::int64_t>(ggml_nbytes(node->src[0]));
  }
  if (batches_.empty()) return;
  const api::Usage now = device_.usage(), before = std::exchange(before_, now);
  Batch& batch = batches_[tokens_].back();
  batch.seconds += now.seconds - before.seconds;
  batch.dispatches += now.dispatches - before.dispatches;
  batch.weight_bytes += bytes;
}

Prediction::~Prediction() {
  const api::Generation generation = device_.target().generation;
  const double dram = 1e9 * api::typical_machine(generation).dram_gb_per_s;
  for (auto& [tokens, all] : batches_) {
    // The median leaves out the switch of design before the first.
    std::ranges::sort(all, {}, &Batch::seconds);
    const Batch& typical = all[(all.size() - 1) / 2];
    // Not to ggml's log, which llama-bench silences.
    (void)std::fprintf(stderr,
                       "steel: predicted for npu%d, in batches of %" PRId64
                       " (median of %zu): %.1f tokens/s, %.3f ms and %" PRId64
                       " dispatch%s a batch; %.1f%% of what DRAM allows for its weights\n",
                       static_cast<int>(generation), tokens, all.size(), static_cast<double>(tokens) / typical.seconds,
                       1e3 * typical.seconds, typical.dispatches, typical.dispatches == 1 ? "" : "es",
                       100 * static_cast<double>(typical.weight_bytes) / dram / typical.seconds);
  }
}

}  // namespace libsteel::ggml
