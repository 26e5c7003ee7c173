#pragma once

#include "base/disk.hpp"
#include "base/messages.hpp"

#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The `steel` tool. A subcommand is one file that describes itself as a `Command`; only main.cpp sees the parser.
namespace libsteel::cli {

/// Ends the tool with status 2, where any other `Error` ends it with 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

enum class Arity { one, optional, many };

struct Parameter {
  const char* name;  ///< "FILE" is positional, "-o,--output" is an option with a value
  const char* help;
  Arity arity = Arity::one;
};

/// What was given for each parameter, by its name.
using Arguments = std::map<std::string, std::vector<std::string>>;

struct Command {
  const char* name;
  const char* help;
  std::vector<Parameter> parameters;
  void (*action)(const Arguments&);
};

Command build_command();
Command doctor_command();
Command inspect_command();
Command intrinsics_command();
Command mlir_command();
Command pattern_command();
Command run_command();
Command show_command();

/// Nothing, unless all of `digits` is a decimal number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view digits) {
  Number value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc{} && end == digits.end() ? std::optional(value) : std::nullopt;
}

/// The files that a command reads and writes. No output may be an input or another output, under whatever name.
class Files {
 public:
  void reads(const std::string& path) { inputs_.push_back(path); }

  /// Throws `UsageError` on a clash with the files so far.
  void writes(const std::string& path) {
    for (const std::string& input : inputs_)
      if (same(path, input)) fail<UsageError>("'{}' would be written over the input '{}'", path, input);
    for (const std::string& output : outputs_)
      if (same(path, output)) fail<UsageError>("two outputs would be written to {}", path);
    outputs_.push_back(path);
  }

 private:
  static bool same(const std::filesystem::path& a, const std::filesystem::path& b) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
    return fs::weakly_canonical(fs::absolute(a, ignored), ignored) ==
           fs::weakly_canonical(fs::absolute(b, ignored), ignored);
  }

  std::vector<std::string> inputs_, outputs_;
};

/// Calls `read` on the file's bytes. Its `Error` then starts with the path.
template <class Read>
auto read_as(const std::string& path, const Read& read) {
  const std::string content = read_file(path);
  try {
    return read(as_bytes(content));
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace libsteel::cli
