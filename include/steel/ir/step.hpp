#pragma once

#include <steel/ir/pattern.hpp>

#include <cstdint>

namespace libsteel::api::ir {

/// One step of a call, for given shapes: what the backend turns into instructions, one for one.
struct Step {
  enum class Kind : std::uint8_t {
    start,       ///< writes descriptor `bd` of host port `port` and queues it
    await,       ///< takes one token of host port `port`
    write_word,  ///< word `word` of region `target` = `value`
    write_lock,  ///< lock `target` = `value`
  };

  Kind kind = Kind::start;
  int port = 0;
  int bd = 0;
  int buffer = 0;      ///< counts the tensor arguments only
  Pattern words = {};  ///< of that buffer; legal for a shim
  Dim iteration = {};  ///< around `words`; a stride of 0 stays in place
  int repeats = 1;     ///< runs of the descriptor, a multiple of `iteration.size`
  bool token = false;

  int target = 0;
  int word = 0;
  std::uint32_t value = 0;
};

}  // namespace libsteel::api::ir
