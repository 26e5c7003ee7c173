#pragma once

#include "backend/cores/toolchain.hpp"

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// One run of a toolchain's compiler, in an empty folder.
struct Job {
  std::map<std::string, std::string> files;  ///< put in that folder, by path
  std::vector<std::string> arguments;        ///< all but those that name outputs
  bool includes = false;                     ///< whether it reads headers
  /// The sentence that introduces the compiler's complaint.
  std::function<std::string(std::string_view complaint)> blame;
  /// The user's folders that are searched for headers. A new file there may hide one that was found elsewhere.
  std::vector<std::string> folders = {};
  /// One sentence that stands in for a complaint, if it is understood; else nothing.
  std::function<std::string(std::string_view complaint)> explain = {};
};

struct Product {
  std::string bytes;
  std::string report = {};  ///< what `-fstack-usage` wrote, if anything
};

/// Each job's product. Jobs that the cache cannot answer run in parallel, and equal ones once. Their warnings
/// go to stderr.
std::vector<Product> run_jobs(const Toolchain& toolchain, const std::vector<Job>& jobs);

}  // namespace libsteel::backend
