#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// The objects of one source and its companions.
struct KernelObjects {
  std::vector<std::string> files;
  std::set<std::string_view> kernels;  ///< the symbols that they are linked for
};

/// Gives each source its own copy of what it defines, where a linker would keep one of several inline functions or
/// templates of one name, however they differ. Only these stay shared: the kernels, the core's modes, and what another
/// of the sources uses without defining it. Archives are left as they are.
void isolate(std::vector<KernelObjects>& sources);

}  // namespace libsteel::backend
