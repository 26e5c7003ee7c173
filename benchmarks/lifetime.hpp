#pragma once

#include "table.hpp"

#include <steel/compile.hpp>

/// What a user waits for before a call: compiling, loading, and planning for a new shape.
namespace libsteel::bench {

/// Compiles a file with the compiler that built steel, as `c++ -O2 -c`.
std::vector<std::string> compile_command(const std::string& name, const std::string& text);

/// The two yardsticks for what has no counterpart: the compiler's work on an empty file, and on Eigen's header.
void time_against_empty_file(Row& row, const Action& action);
void time_against_eigen_header(Row& row, const Action& action);

/// Runs the action with a new, empty build cache each time.
Action with_empty_cache(Action action);

/// Constructing an operator: it compiles its design, and loads it.
template <class Op>
void add_loads() {
  for (const bool cold : {true, false}) {
    add((cold ? "load/cold/" : "load/warm/") + std::string{Op::name}, {.seconds = cold ? 2 : 10e-3}, [=](Row& row) {
      const Device on = device(0);
      const std::int64_t before = on.loads();
      const Action load = [&] { const Op op{on}; };
      cold ? time_against_eigen_header(row, with_empty_cache(load)) : (load(), time_against_empty_file(row, load));
      row.check(on.loads() > before);
    });
  }
}

/// `accepts(op, turn)` offers another shape for each turn. They come round only after the loaded design forgot them.
template <class Op>
void add_new_shapes(const std::string& name, const Goal& goal, bool (*accepts)(const Op&, int turn)) {
  add("new_shape/" + name, goal, [=](Row& row) {
    const Device on = device();
    const Op op{on};
    bool accepted = true;
    int turn = 0;
    row.time([&] { accepted = accepts(op, turn = (turn + 1) % 300) && accepted; }, "compiling anew",
             [&] { compile(on.target(), Op::design); });
    row.check(accepted);
  });
}

}  // namespace libsteel::bench
