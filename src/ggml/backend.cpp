#include "ggml/backend.hpp"

#include "ggml/support.hpp"
#include "ggml/translator.hpp"

#include <ggml-impl.h>

#include <unordered_map>
#include <unordered_set>

namespace libsteel::ggml {
namespace {

bool has_work(const ggml_tensor* node) {
  return (node->flags & GGML_TENSOR_FLAG_COMPUTE) != 0 && !is_idle(node) && !ggml_is_empty(node) &&
         !ggml_is_empty(node->src[0]);
}

/// Records nodes from `first` to `end`, or as many of them as can share a call. Gives the first that is left.
int record(Call& call, const ggml_cgraph& graph, int first, int end) {
  Translator translator{call};
  for (int index = first; index < end; ++index) {
    const ggml_tensor* const node = graph.nodes[index];
    if (!has_work(node)) continue;
    if (!is_supported(node))
      throw api::Error(std::string("cannot compute '") + node->name + "', a " + ggml_op_desc(node) +
                       " that STEEL does not claim");
    try {
      translator.record(node);
    } catch (const NeedsMemory&) {
      return index;
    }
    // Later nodes find the result of one that works in place in its memory.
    if (node->view_src != nullptr && node->op != GGML_OP_SET_ROWS) return index + 1;
  }
  return end;
}

/// The tensors among those nodes that something else reads, whole or through a view.
std::vector<const ggml_tensor*> wanted_outside(const ggml_cgraph& graph, int first, int end) {
  std::unordered_map<const ggml_tensor*, int> uses;
  for (int index = first; index < end; ++index)
    for (const ggml_tensor* const source : graph.nodes[index]->src)
      if (source != nullptr) ++uses[source];
  std::unordered_set<const ggml_tensor*> roots;
  for (int index = first; index < end; ++index) {
    const ggml_tensor* const node = graph.nodes[index];
    const int own_uses = node->src[1] == node ? 1 : 0;  // a cast names itself
    if ((node->flags & GGML_TENSOR_FLAG_OUTPUT) != 0 || uses[node] == own_uses ||
        uses[node] != ggml_node_get_use_count(&graph, index))
      roots.insert(root_of(node));
  }
  std::vector<const ggml_tensor*> all;
  std::copy_if(graph.nodes + first, graph.nodes + end, std::back_inserter(all),
               [&](const ggml_tensor* node) { return roots.contains(node) && has_work(node); });
  return all;
}

}  // namespace

Backend::Backend(const Settings& settings) : executor_(settings.device, settings.options), pool_(settings.device) {
  if (settings.predicts) prediction_.emplace(settings.device);
}

void Backend::compute(const ggml_cgraph& graph) {
  for (int first = 0; first < graph.n_nodes;) first = compute_some(graph, first);
  if (prediction_) prediction_->note(graph);
}

int Backend::compute_some(const ggml_cgraph& graph, int first) {
  for (int end = graph.n_nodes; end > first;) {
    Call call{pool_};
    const int reached = record(call, graph, first, end);
    if (std::exchange(end, reached) != reached) continue;
    for (const ggml_tensor* const node : wanted_outside(graph, first, end)) call.give(call.read(Operand{node}), node);
    if (call.fits()) return call.run(executor_), end;
    end = first + (end - first) / 2;
  }
  throw api::Error(std::string("cannot compute '") + graph.nodes[first]->name + "', as it needs too many tensors");
}

}  // namespace libsteel::ggml
