#pragma once

#include "ggml/call.hpp"
#include "ggml/mask.hpp"

#include <steel/expr/layers.hpp>

namespace libsteel::ggml {

/// Records the nodes that write and read a KV cache. It looks at their indices and masks, which the host has made, and
/// passes on what those say as integer arguments.
class Attention {
 public:
  explicit Attention(Call& call) : call_(call) {}

  void set_rows(const ggml_tensor* node);
  /// For `GGML_OP_FLASH_ATTN_EXT`.
  Value attend(const ggml_tensor* node);

 private:
  /// What the queries of one sequence see. Each layer has the same.
  struct Sight {
    Band band;
    std::optional<Reals> bias = {};  ///< if the band does not say it all
  };
  /// `rows` counts the queries with their padding. Causal ones must not need keys past `spare` behind the last.
  const Sight& sight_of(const Operand& mask, std::int64_t rows, std::int64_t spare);

  /// The rows of keys, or of values, that a sight takes; and as many more as `padding`.
  struct Keys {
    Reals rows;
    Integer count;
  };
  Keys keys_of(const Operand& all, const ggml_tensor* origin, const Band& band, std::int64_t padding,
               const std::optional<Integer>& count);
  Reals attend_sequence(const ggml_tensor* node, int sequence, const Value& queries);

  Call& call_;
  std::map<std::tuple<Operand, std::int64_t, std::int64_t>, Sight> sights_;
};

}  // namespace libsteel::ggml
