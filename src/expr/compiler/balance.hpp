#pragma once

#include "expr/compiler/program_size.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace libsteel::arrays {

/// Moves a plan's movable tasks so that no column has much more code than it must. It is greedy bin packing: the tasks
/// with the most code choose first, and each takes the columns whose largest program then is smallest.
class Balancer {
 public:
  explicit Balancer(Plan& plan) : plan_(plan), held_(plan.fabric.columns) {}

  void run() {
    // Tasks with the same code stay together, so that layers that repeat stay alike.
    std::map<Primitives, std::vector<Task*>> movable;
    for (Task& task : plan_.tasks) {
      if (task.is_movable)
        movable[primitives_of(task)].push_back(&task);
      else
        hold(primitives_of(task), task.crew);
    }
    std::multimap<int, const Primitives*, std::greater<>> order;
    for (const auto& [code, tasks] : movable) order.emplace(bytes_with({}, code), &code);
    for (const auto& [bytes, code] : order) {
      const std::vector<Task*>& tasks = movable.at(*code);
      const Crew crew = best_for(*code, tasks[0]->crew.columns);
      hold(*code, crew);
      for (Task* const task : tasks) plan_.move(*task, crew.first);
    }
  }

 private:
  using Primitives = std::set<std::string, std::less<>>;

  static Primitives primitives_of(const Task& task) {
    Primitives all;
    for (const Stage& stage : task.stages)
      for (const Group& group : stage.groups)
        for (const Step& step : group.steps)
          for (const Instruction& instruction : step.code) all.emplace(instruction.primitive.view());
    return all;
  }

  [[nodiscard]] int bytes_with(Primitives all, const Primitives& more) const {
    const Generation generation = plan_.fabric.target.generation;
    all.insert(more.begin(), more.end());
    int bytes = 0;
    for (const std::string& primitive : all) bytes += call_figure.on(generation) + bytes_of(primitive, generation);
    return bytes;
  }

  [[nodiscard]] Crew best_for(const Primitives& code, int columns) const {
    std::multimap<int, int> firsts;  // by the largest program
    for (int first = 0; first + columns <= std::ssize(held_); first += columns) {
      int largest = 0;
      for (int column = first; column < first + columns; ++column)
        largest = std::max(largest, bytes_with(held_[column], code));
      firsts.emplace(largest, first);
    }
    return {firsts.begin()->second, columns};
  }

  void hold(const Primitives& code, Crew crew) {
    for (int column = crew.first; column < crew.first + crew.columns; ++column)
      held_[column].insert(code.begin(), code.end());
  }

  Plan& plan_;
  std::vector<Primitives> held_;  ///< by column
};

}  // namespace libsteel::arrays
