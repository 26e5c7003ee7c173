#pragma once

#include <steel/ir/pattern.hpp>
#include <steel/target/target.hpp>

#include <cstdint>
#include <optional>
#include <vector>

/// Random designs, as plain graphs that can be evaluated without any part of steel's compiler.
namespace libsteel::test {

inline constexpr int object_size = 16;
inline constexpr int input_size = 1 << 14;

/// A fifo of objects of `object_size` elements. It has one producing node, and any number of consuming ones.
struct Wire {
  int depth = 2;
  bool via_dma = false;
};

struct Port {
  int wire = 0;
  int rate = 1;  ///< objects each time its node fires
};

struct Node {
  enum class Kind : std::uint8_t {
    fill,
    drain,
    worker,     ///< each output is the sum of all inputs, plus its own number
    split,      ///< deals objects out in turn
    join,       ///< gathers them in turn
    transpose,  ///< each object as 4 x 4, as often as the output's rate says
  };

  Kind kind = Kind::worker;
  std::vector<Port> inputs = {}, outputs = {};
  std::vector<ir::Pattern> patterns = {};  ///< of a fill or a drain, one for each transfer
  bool awaited = false;                    ///< a drain that the host waits for before it goes on to the next nodes
  bool biased = false;                     ///< a worker that also adds the call's number, which it gets as a parameter
  bool merged = false;  ///< one of two drains whose objects reach the host through one merge, in any order
};

struct RandomGraph {
  Target target;
  std::vector<Wire> wires;
  std::vector<Node> nodes;
  int output_size = 0;
  bool dynamic = false;   ///< the tensors' extents and the number are known only at the call
  bool in_place = false;  ///< one tensor is both the input and the output
};

/// About half of the seeds give a graph with one mutation, which usually breaks it.
/// A `plain` one has no parameter, merge, dynamic extent or tensor that is updated in place.
RandomGraph random_graph(unsigned seed, bool plain = false);

/// The output of one call; nothing if the call hangs or leaves data behind. With `least_room`, a wire holds only what
/// it declares, as it does in shared memory; otherwise it holds any amount.
std::optional<std::vector<std::int32_t>> evaluate(const RandomGraph& graph, const std::vector<std::int32_t>& input,
                                                  int number, bool least_room);

/// Whether the first drain can write more objects than the first fill has read.
bool first_drain_overtakes(const RandomGraph& graph);

}  // namespace libsteel::test
