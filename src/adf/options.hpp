#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// What the user's compiler was told, for each file of the program that includes <adf.h>.
namespace steel_adf {

/// A command line's options for the preprocessor.
struct Options {
  std::string directives;            ///< that have the effect of its -D, -U and -include
  std::vector<std::string> folders;  ///< to include; absolute

  void append(const Options& more);
};

struct CompiledFile {
  std::filesystem::path name;      ///< as the compiler had it
  std::filesystem::path found;     ///< its real path; empty if it is gone
  std::optional<Options> options;  ///< none, if they were not recorded
};

std::vector<CompiledFile> compiled_files();

/// Those of `STEEL_ADF_FLAGS`, if it is set.
std::optional<Options> given_options();

/// The real path of something that the compiler named, perhaps from a folder that nothing records; empty if it is gone.
std::filesystem::path resolve_build_path(const std::filesystem::path& name);

/// Throws `steel::Error` on a path that no directive can name.
std::string include_directive(const std::string& path);

}  // namespace steel_adf
