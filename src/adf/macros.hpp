#pragma once

#include <set>
#include <string>
#include <vector>

namespace steel_adf {

/// The names that the conditional directives of these texts depend on, whether or not the preprocessor reaches them.
/// Include guards are left out, and so are the names by which compilers and AMD's tools make themselves known.
std::set<std::string> tested_macros(const std::vector<std::string>& texts);

}  // namespace steel_adf
