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
  /// By sequence. `rows` counts the queries of one, with their padding, for which there are `spare` keys behind the
  /// last.
  const std::vector<Sight>& sights_of(const Operand& mask, std::int64_t rows, std::int64_t spare);

  /// The rows of keys, or of values, that a sequence sees.
  struct Keys {
    Reals rows;
    Integer count;
  };
  Keys keys_of(const Operand& all, int sequence, const ggml_tensor* origin, const Band& band,
               const std::optional<Integer>& given_count);
  Reals attend_sequence(const ggml_tensor* node, int sequence, const Value& queries);

  Call& call_;
  std::map<std::tuple<Operand, std::int64_t, std::int64_t>, std::vector<Sight>> sights_;
};

}  // namespace libsteel::ggml
