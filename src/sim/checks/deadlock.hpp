#pragma once

#include <string>

namespace libsteel::sim {

class Array;
class Channel;

/// Who waits for what, among those that could help a channel to end its task and deliver its token.
struct Blockage {
  bool final = true;  ///< none of them can move
  std::string lines;
};

Blockage trace_blockage(Array& array, Channel& awaited);

}  // namespace libsteel::sim
