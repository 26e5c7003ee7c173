#pragma once

#include "ggml/call.hpp"
#include "ggml/prediction.hpp"

namespace libsteel::ggml {

/// What the environment asks of the back end.
struct Settings {
  api::Device device;
  expr::FunctionOptions options;
  bool predicts = false;
};

/// Computes graphs, each in as few calls as it can: one for a whole model.
class Backend {
 public:
  explicit Backend(const Settings& settings);

  void compute(const ggml_cgraph& graph);

 private:
  /// Computes nodes from `first` on, and gives the first that is left.
  int compute_some(const ggml_cgraph& graph, int first);

  expr::Executor executor_;
  TensorPool pool_;
  std::optional<Prediction> prediction_;
};

}  // namespace libsteel::ggml
