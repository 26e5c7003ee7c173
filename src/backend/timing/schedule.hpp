#pragma once

#include "backend/timing/dataflow.hpp"

#include <cstdint>

/// Estimates what Peano's schedulers make of a dataflow.
namespace libsteel::timing {

/// The cycles for which the busiest slot is in use. For a loop, that is the resource-bound initiation interval.
int busiest_slot(const Dataflow& flow);

/// The cycles from the first operation until the last result is ready, by list scheduling.
int length_of(const Dataflow& flow);

struct LoopSchedule {
  double interval;    ///< the cycles from one turn's start to the next's
  double overhead;    ///< to fill and drain the pipeline, once for each run of the loop
  Habit limit;        ///< why the interval is longer than the busiest slot needs
  double stages = 1;  ///< how many turns are under way at once
  double spills = 0;  ///< the loads and stores of each turn for values that find no register
};

/// Software pipelining. A `tuned` compiler always reaches the least interval that slots and dependences allow.
LoopSchedule schedule_loop(const Dataflow& flow, TripCount turns, Generation generation, bool tuned);

}  // namespace libsteel::timing
