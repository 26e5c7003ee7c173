#include "adf/flags.hpp"

#include "adf/registry.hpp"
#include "backend/cores/kernels.hpp"
#include "base/disk.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* database_name = "compile_commands.json";

fs::path real(const fs::path& path) {
  std::error_code gone;
  return fs::canonical(path, gone);
}

std::string_view macro_in(std::string_view option) { return option.substr(0, option.find_first_of("=(\r\n")); }

/// Compilers drop all after a line break. The blank line is for a final backslash, which would join the next directive.
std::string directive_for(const Flags::Option& option) {
  const std::string_view name = macro_in(option.value);
  const std::string line =
      option.name == "-D"
          ? libsteel::backend::define_directive(option.value.substr(0, option.value.find_first_of("\r\n")))
          : "";
  // The cores are compiled for their device.
  return name == "__AIE_ARCH__" ? "" : fmt::format("#undef {}\n{}\n", name, line);
}

/// What a compiler's driver hands on unread counts like the rest.
Words unwrapped(const Words& words) {
  Words plain;
  for (const std::string& word : words) {
    if (word.starts_with("-Wp,")) {
      std::istringstream parts(word.substr(4));
      for (std::string part; std::getline(parts, part, ',');) plain.push_back(part);
    } else if (word != "-Xpreprocessor" && word != "-Xclang") {
      plain.push_back(word);
    }
  }
  return plain;
}

/// `home` is where the compiler ran.
Flags read_flags(const Words& words, const fs::path& home) {
  constexpr std::string_view names[] = {"-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"};
  Flags flags{{}, true};
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word.starts_with('@')) flags.complete = false;  // a file of further options
    const auto* name = std::ranges::find_if(names, [&](std::string_view known) { return word.starts_with(known); });
    if (name == std::end(names) || word == "-include-pch") continue;
    std::string value = word == *name && at + 1 < words.size() ? words[++at] : word.substr(name->size());
    if (*name != "-D" && *name != "-U" && !real(home / value).empty()) value = real(home / value);
    flags.options.push_back({std::string(*name), std::move(value)});
  }
  return flags;
}

/// Removes a shell's quotes, and expands nothing. `wordexp` would, and refuses the bare braces that CMake writes.
Words shell_words(std::string_view command) {
  Words words(1);
  char quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    const bool escapes = c == '\\' && at + 1 < command.size() &&
                         (quote == 0 || (quote == '"' && command.find_first_of("\"\\$`", at + 1) == at + 1));
    if (escapes) {
      words.back() += command[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && c == ' ') {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

std::string Flags::directives() const {
  std::string text;
  for (const Option& option : options)
    if (option.name == "-D" || option.name == "-U") text += directive_for(option);
  for (const std::string_view kind : {"-imacros", "-include"})
    for (const auto& [name, value] : options)
      if (name == kind) text += include_directive(value);
  return text;
}

std::vector<std::string> Flags::folders() const {
  std::vector<std::string> found;
  // A device's compiler has a C library of its own, which the host's must not hide.
  for (const std::string_view kind : {"-iquote", "-I", "-isystem", "-idirafter"})
    for (const auto& [name, value] : options)
      if (name == kind && value == real(value) && value != "/usr/include") found.push_back(value);
  return found;
}

bool Flags::tells_of(std::string_view macro) const {
  return std::ranges::any_of(options, [&](const Option& option) {
    return (option.name == "-D" || option.name == "-U") && macro_in(option.value) == macro;
  });
}

Flags given_flags() {
  Words words;
  std::istringstream text{std::string(libsteel::setting("STEEL_ADF_FLAGS"))};
  for (std::string word; text >> std::quoted(word); words.push_back(word))
    if (word.size() <= 2 || word.ends_with('\\') || word[0] != '-' ||
        std::string_view("DUI").find(word[1]) == std::string_view::npos)
      fail("STEEL_ADF_FLAGS has '{}'; it takes -DNAME, -DNAME=VALUE, -UNAME and -IFOLDER", word);
  return {read_flags(words, fs::current_path()).options};
}

CompilationDatabase::CompilationDatabase(std::string_view build_folder) : program_(real("/proc/self/exe")) {
  fs::path path;
  if (!build_folder.empty()) path = real(fs::path(build_folder) / database_name);
  // One that lies elsewhere, or that a link in a source tree leads to, may be of another build.
  for (const std::string& folder : libsteel::backend::candidate_build_dirs(database_name))
    if (const fs::path found = real(fs::path(folder) / database_name);
        path.empty() && program_.native().starts_with((found.parent_path() / "").native()))
      path = found;
  if (path.empty()) return;
  try {
    for (const nlohmann::json& entry : nlohmann::json::parse(libsteel::read_file(path)))
      entries_.push_back({entry.at("directory").get<std::string>(), entry.at("file").get<std::string>(),
                          entry.value("command", ""), entry.value("arguments", Words{})});
  } catch (const nlohmann::json::exception& error) {
    fail("cannot read the flags of the graph's kernels in '{}': {}", path.native(), error.what());
  }
}

std::optional<Flags> CompilationDatabase::flags_of(const fs::path& file) const {
  // Meson and CMake keep a target's objects in a folder that is named after it.
  const auto is_programs = [name = "/" + program_.filename().native()](const std::string& word) {
    return word.ends_with(".o") &&
           (("/" + word).find(name + ".p/") != std::string::npos || word.find(name + ".dir/") != std::string::npos);
  };
  std::vector<Flags> any, own;
  for (const auto& [folder, name, command, arguments] : entries_) {
    if (name.filename() != file.filename() || real(folder / name) != file) continue;
    const Words words = arguments.empty() ? shell_words(command) : arguments;
    (std::ranges::any_of(words, is_programs) ? own : any).push_back(read_flags(unwrapped(words), folder));
  }
  const std::vector<Flags>& ways = own.empty() ? any : own;
  if (ways.empty()) return std::nullopt;
  Flags common = ways[0];
  for (const Flags& way : ways) {
    common.complete = common.complete && way.complete && way.directives() == ways[0].directives();
    std::erase_if(common.options,
                  [&](const Flags::Option& option) { return std::ranges::count(way.options, option) == 0; });
  }
  return common;
}

fs::path resolve_build_path(const fs::path& name) {
  if (name.is_absolute()) return real(name);
  const std::vector<std::string> homes = libsteel::backend::candidate_build_dirs(name.native());
  return homes.empty() ? "" : real(homes[0] / name);
}

std::string include_directive(const std::string& path) {
  // A header's name has no escapes, but an absolute one may stand in either kind of brackets.
  const bool angled = path.starts_with('/') && path.find('"') != std::string::npos;
  if (path.find_first_of(std::string_view(angled ? ">\r\n\0" : "\"\r\n\0", 4)) != std::string::npos)
    fail("a kernel needs a file that has a quote or a line break in its path, '{}'", path);
  return angled ? fmt::format("#include <{}>\n", path) : fmt::format("#include \"{}\"\n", path);
}

}  // namespace steel_adf
