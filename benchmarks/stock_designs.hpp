#pragma once

#include <steel/image/image.hpp>
#include <steel/target/target.hpp>

#include <cstdlib>
#include <functional>
#include <regex>
#include <string>
#include <vector>

/// All the device code that steel ships, as designs.
namespace libsteel::bench {

struct StockDesign {
  std::string name;
  std::function<Image(Target)> compile;
};

inline constexpr int kernel_calls = 16;

/// For each stock kernel of the target and each of its types, one core that calls it `kernel_calls` times between
/// `event0()` and `event1()`. A call copies (In 1, Out 1) of int32.
std::vector<StockDesign> stock_kernels(Target target);

/// Each operator, and array expressions that between them use every operation.
std::vector<StockDesign> stock_operators(Target target);

/// Whether the name matches the regular expression in `DESIGN_FILTER`, if that is set.
inline bool is_chosen(const StockDesign& design) {
  const char* filter = std::getenv("DESIGN_FILTER");
  return filter == nullptr || std::regex_search(design.name, std::regex(filter, std::regex::extended));
}

}  // namespace libsteel::bench
