#pragma once

#include "base/messages.hpp"

#include <steel/aie/steel_adf/records.hpp>

#include <string>
#include <vector>

namespace steel_adf {

using libsteel::fail;

/// For an error that a destructor cannot throw: prints it, and makes the program's exit status 1.
void report_unthrown(const steel::Error& error);

/// " (graph.h:12)"
std::string at(const Location& where);

constexpr const char* spelled(Direction direction) {
  constexpr const char* names[] = {"in", "out", "inout"};
  return names[static_cast<int>(direction)];
}

void note_graph(const void* graph);
/// The kernels that a graph's constructor created, with those of the graphs nested in it.
std::vector<const KernelRecord*> claim_kernels(const void* graph);

}  // namespace steel_adf
