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

inline bool is_file(const PortRecord* port) { return port->io != nullptr && port->io->bits > 0; }

/// Where a port's data comes from.
const PortRecord* source_of(const PortRecord* port);

void note_graph(const adf::graph* graph, const Location& constructor);
void forget_graph(const adf::graph* graph);
/// The kernels that a graph's constructor created, with those of the graphs nested in it.
std::vector<const KernelRecord*> claim_kernels(const adf::graph* graph);

}  // namespace steel_adf
