#pragma once

#include <steel/expr/recording.hpp>

#include <ggml.h>

#include <map>
#include <vector>

namespace libsteel::ggml {

/// Adds up what a timed device predicts for a model's batches of tokens, and prints that at the end of its life.
class Prediction {
 public:
  explicit Prediction(const api::Device& device) : device_(device), before_(device.usage()) {}
  Prediction(const Prediction&) = delete;
  Prediction& operator=(const Prediction&) = delete;
  ~Prediction();

  /// After a graph, or a split of one, has been computed.
  void note(const ggml_cgraph& graph);

 private:
  struct Batch {
    double seconds = 0;
    std::int64_t dispatches = 0, weight_bytes = 0;
  };

  api::Device device_;
  api::Usage before_;
  const ggml_tensor* first_weights_ = nullptr;          ///< a product with them starts a batch
  std::map<std::int64_t, std::vector<Batch>> batches_;  ///< by their tokens
  std::int64_t tokens_ = 0;                             ///< of the latest
};

}  // namespace libsteel::ggml
