#pragma once

#include "backend/timing/prices.hpp"
#include "backend/timing/values.hpp"

#include <span>
#include <vector>

namespace libsteel::timing {

struct Registers {
  double vectors = 0, accumulators = 0;
};

/// The core's operations for a run of statements with no call or branch in it, and what each must wait for.
struct Dataflow {
  struct Edge {
    int from, latency;
    bool in_register = true;  ///< else it is an order of accesses to memory
  };
  struct Node {
    Step step;
    std::vector<Edge> inputs;  ///< from earlier nodes
    const llvm::Statement* statement;
    Habit habit;
    Bank bank = Bank::scalar;  ///< where its result is kept
    int registers = 0;         ///< that its result takes
  };
  /// From one turn of a loop into the next.
  struct Carried {
    Edge edge;
    int to;
    Habit habit;
  };

  std::vector<Node> nodes;
  std::vector<Carried> carried;
  Registers constants;    ///< that a loop reads but does not change
  bool in_place = false;  ///< a loop writes memory that it may read
  bool indexed = false;   ///< a loop finds an address from an index, and not by stepping a pointer
};

/// If `is_loop`, the statements are a whole block that jumps to itself.
Dataflow make_dataflow(std::span<const llvm::Statement> statements, bool is_loop, const Values& values,
                       Generation generation);

}  // namespace libsteel::timing
