#pragma once

#include "expr/compiler/code_sizes.hpp"
#include "expr/compiler/table.hpp"

#include <algorithm>

namespace libsteel::arrays {

/// For the error of the size model. docs/cycle-model.md has its record.
inline constexpr int margin_percent = 10;
/// An allowance for Peano's start-up code, which sets the stack pointer and calls `main`.
inline constexpr int start_up_bytes = 128;

/// 0 if there is no figure for it.
inline int bytes_of(std::string_view primitive, Generation generation) {
  const auto* const figure = std::ranges::find(primitive_figures, primitive, &CodeFigure::name);
  return figure != std::end(primitive_figures) ? figure->on(generation) : 0;
}

/// The bytes that the largest program of a core is estimated to take under Peano, with the margin.
inline int estimate_program(const Plan& plan, const Table& table, base::Failure& failure) {
  const Generation generation = plan.fabric.target.generation;
  const auto bytes_of = [&](std::string_view primitive) {
    const int bytes = arrays::bytes_of(primitive, generation);
    if (bytes == 0) failure("steel has no figure for the size of its primitive '", primitive, "'");
    return bytes;
  };
  const int common = start_up_bytes + walker_figure.on(generation) + bytes_of("take") + bytes_of("give") +
                     plan.parameters.size() * parameter_figure.on(generation);
  int most = 0;
  for (int column = 0; column < plan.fabric.columns; ++column) {
    int bytes = common;
    for (int index = 0; index < table.primitives.size(); ++index)
      if (table.holds(column, index)) bytes += call_figure.on(generation) + bytes_of(table.primitives[index].view());
    most = std::max(most, bytes);
  }
  return base::divide_up(most * (100 + margin_percent), 100);
}

}  // namespace libsteel::arrays
