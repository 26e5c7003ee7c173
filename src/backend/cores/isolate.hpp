#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

struct KernelObject {
  std::string bytes;
  std::set<std::string_view> kernels;  ///< the symbols that it is linked for
};

/// Gives each object its own copy of what it defines, where a linker would keep one of several inline functions or
/// templates of one name, however they differ. Only these stay shared: the kernels, the core's modes, and what another
/// of the objects uses without defining it. Archives are left as they are.
void isolate(std::vector<KernelObject>& objects);

}  // namespace libsteel::backend
