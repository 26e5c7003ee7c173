#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The preprocessor's options for a kernel, from `compile_commands.json` and from `STEEL_ADF_FLAGS`.
namespace steel_adf {

struct Flags {
  struct Option {
    std::string name, value;  ///< "-D" and "TAPS=16"; a path is absolute if it exists
    bool operator==(const Option&) const = default;
  };
  std::vector<Option> options;
  bool complete = false;  ///< the file was compiled with these, so a macro that they lack was not defined

  /// Directives that have the effect of -D, -U, -include and -imacros.
  [[nodiscard]] std::string directives() const;
  /// To include, in the order of search.
  [[nodiscard]] std::vector<std::string> folders() const;
  /// Whether a -D or a -U names it.
  [[nodiscard]] bool tells_of(std::string_view macro) const;
};

/// Those of `STEEL_ADF_FLAGS`.
Flags given_flags();

/// The `compile_commands.json` of the program's build; empty if there is none.
class CompilationDatabase {
 public:
  /// It is in `build_folder`, if that has one, or else in the executable's folder or one above.
  explicit CompilationDatabase(std::string_view build_folder);

  /// Of a file with that real path. If the build compiles it in several ways, those that all ways have.
  [[nodiscard]] std::optional<Flags> flags_of(const std::filesystem::path& file) const;

 private:
  struct Entry {
    std::filesystem::path folder, file;
    std::string command;  ///< for a shell, if there are no `arguments`
    std::vector<std::string> arguments;
  };
  std::filesystem::path program_;
  std::vector<Entry> entries_;
};

/// The real path of something that the compiler named, perhaps from a folder that nothing records; empty if it is gone.
std::filesystem::path resolve_build_path(const std::filesystem::path& name);

/// Throws `steel::Error` on a path that no directive can name.
std::string include_directive(const std::string& path);

}  // namespace steel_adf
