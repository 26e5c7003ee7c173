#pragma once

#include "ggml/attention.hpp"

namespace libsteel::ggml {

/// Records ggml's nodes as the operations of array functions.
class Translator {
 public:
  explicit Translator(Call& call) : call_(call), attention_(call) {}

  /// The node must be supported, and not idle. It may throw `NeedsMemory`.
  void record(const ggml_tensor* node);

 private:
  Value value_of(const ggml_tensor* node);
  Value arithmetic(const ggml_tensor* node);
  Value along_rows(const ggml_tensor* node);
  Value gated(const ggml_tensor* node);
  Value linear(const ggml_tensor* node);
  Value rotated(const ggml_tensor* node);
  Value picked(const ggml_tensor* node);

  Call& call_;
  Attention attention_;
  // Each layer has the same of these.
  std::map<std::tuple<Operand, std::int64_t, std::int64_t>, Integer> columns_;
  std::map<const ggml_tensor*, std::vector<float>> factors_;
};

}  // namespace libsteel::ggml
