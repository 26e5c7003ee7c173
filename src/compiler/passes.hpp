#pragma once

#include <steel/image/image.hpp>
#include <steel/ir/graph.hpp>

namespace libsteel::passes {

/// The library's machine code of the compiler: from the graph of each target to the image. Throws the failure.
Image compile_graphs(base::Vec<ir::Graph> graphs);

}  // namespace libsteel::passes
