#pragma once

#include "expr/compiler/plan.hpp"

namespace libsteel::arrays {

inline void list(Text& out, const Step& step) {
  out << "      step" << (step.turns > 1 ? base::text(" x ", step.turns) : Text{}) << "\n";
  for (const Way way : {Way::along, Way::down}) {
    const Take& take = step.take(way);
    const char* const name = way == Way::along ? "along" : "down";
    if (take.flushes) out << "        flush " << name << "\n";
    if (take.bytes > 0)
      out << "        take " << name << " " << take.parts << " x " << take.bytes << " bytes to " << take.to << "\n";
  }
  for (const Instruction& instruction : step.code) {
    out << "        " << instruction.primitive;
    for (const std::int64_t word : instruction.words) out << " " << word;
    out << "\n";
  }
  if (step.give.bytes > 0) out << "        give " << step.give.bytes << " bytes from " << step.give.from << "\n";
}

/// What the cores do, as text.
inline Text listing(const Plan& plan) {
  Text out;
  for (const Task& task : plan.tasks) {
    out << "level " << task.level << ": " << task.name << "\n";
    for (const Stage& stage : task.stages) {
      out << "  " << stage.count << " x, on " << stage.active.rows << " x " << stage.active.columns << " cores\n";
      for (const Group& group : stage.groups) {
        out << "    " << group.count << " x\n";
        for (const Step& step : group.steps) list(out, step);
      }
    }
  }
  return out;
}

}  // namespace libsteel::arrays
