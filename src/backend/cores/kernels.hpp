#pragma once

#include <steel/ir/design.hpp>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// From a kernel's declaration to the files that hold its code.
namespace libsteel::backend {

bool is_identifier(std::string_view name);

/// Indexes the design's kernels.
std::set<int> kernels_called(const ir::Code& program);

/// The sources of those kernels, with their companions.
std::set<int> sources_linked(const ir::Design& design, const ir::Code& program);

/// Throws `Error` unless it is an identifier.
std::string_view symbol_of(const ir::Kernel& kernel);

/// "kernel 'a'", or "kernels 'a' and 'b'": those that come from one source.
std::string kernels_in(const ir::Design& design, int source);

/// The user's compiler named a relative path from a folder that nothing records, but the program usually lies in or
/// under that folder. These are the folders from which the path leads to something, the likeliest first.
std::vector<std::string> candidate_build_dirs(std::string_view path);

/// The absolute name of a file or folder that `design.sources[source]` names. Throws `Error`, listing the places tried.
std::string locate(const ir::Design& design, int source, std::string_view path);

/// A translation unit, with the flags that are its own.
struct Unit {
  std::string text;
  std::vector<std::string> flags;
  std::vector<std::string> folders = {};            ///< those that the flags add to the search for headers
  std::map<std::string, std::string> headers = {};  ///< from the image, by path
};

/// The translation unit for a source that is not prebuilt. It blames errors on the user's file and line, and its object
/// records the prototypes for `check_prototype`.
Unit make_unit(const ir::Design& design, int source);

/// The directive that has the effect of `-D` with `NAME` or `NAME=VALUE`.
std::string define_directive(std::string_view define);

}  // namespace libsteel::backend
