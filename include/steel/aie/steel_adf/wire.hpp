// What the host and the cores share when a graph is wired directly, to be timed.
//
// After a graph has run, the bytes on each connection and the calls of each kernel are known. So it can run again as
// one call of a design without frames, in which each kernel has a core and each connection a route.
#pragma once

#include <stdint.h>

namespace steel_adf {

enum class Carrier : uint32_t {
  none,  ///< nothing comes, and what is sent is dropped
  ring,  ///< the objects of a fifo
  port,  ///< the core's own stream port
  cascade,
  table,  ///< of a run-time parameter: for each value, the first call that sees it, then its words
};

/// How one port of a kernel is connected.
struct Wire {
  Carrier carrier;
  uint32_t unit;   ///< bytes that move at a time
  uint32_t bytes;  ///< yet to move
  uint32_t units;  ///< yet to move; padding follows the bytes, until every end of the connection has whole units
  uint32_t slot;   ///< of a ring
  uint32_t next;   ///< a ring's next object, or a table's next word in the core's memory
};

/// Starts a core's memory. A queue for each port follows, then a wire for each.
struct WiredHeader {
  uint32_t zero;  ///< the checker cannot know that it is
  uint32_t ports, calls;
  uint32_t padding;
};

}  // namespace steel_adf
