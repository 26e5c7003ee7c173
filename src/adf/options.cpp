#include "adf/options.hpp"

#include "adf/registry.hpp"
#include "backend/cores/kernels.hpp"
#include "base/disk.hpp"
#include "formats/elf.hpp"

#include <steel/aie/steel_adf/options.hpp>

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Note {
  std::string file;
  std::optional<Words> options;
  std::string binary;
};

/// Files note themselves before `main`, in any order.
struct Notes {
  std::mutex mutex;
  std::vector<Note> all;
};
Notes& notes() {
  static auto* const only = new Notes;
  return *only;
}

std::string binary_with(const void* address) {
  Dl_info ignored{};
  link_map* binary = nullptr;
  dladdr1(address, &ignored, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
  std::error_code failed;
  return binary == nullptr || *binary->l_name == '\0' ? "/proc/self/exe" : fs::absolute(binary->l_name, failed);
}

/// Clang escapes a word's spaces and backslashes. What it hands to the preprocessor unread counts like the rest.
Words words_of(std::string_view line) {
  Words plain(1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ' || (line[at] == ',' && plain.back().starts_with("-Wp,"))) {
      plain.emplace_back(line[at] == ',' ? "-Wp," : "");
    } else {
      plain.back() += line[line[at] == '\\' && at + 1 < line.size() ? ++at : at];
    }
  }
  for (std::string& word : plain)
    if (word.starts_with("-Wp,")) word.erase(0, 4);
  std::erase_if(plain, [](const std::string& word) { return word == "-Xpreprocessor" || word == "-Xclang"; });
  return plain;
}

/// The command lines that Clang has recorded. GCC's records, which lack the macros, start with its name.
std::vector<Words> command_lines(const std::string& binary) {
  const std::optional<std::string> bytes = libsteel::try_read_file(binary);
  if (!bytes) return {};
  const libsteel::formats::Elf elf = libsteel::formats::read_elf(libsteel::as_bytes(*bytes));
  const libsteel::formats::Elf::Section* const section = elf.section(".GCC.command.line");
  std::istringstream records(section != nullptr ? std::string(libsteel::as_text(section->content)) : "");
  std::vector<Words> lines;
  for (std::string line; std::getline(records, line, '\0');)
    if (!line.starts_with("GNU ")) lines.push_back(words_of(line));
  return lines;
}

fs::path real(const fs::path& path) {
  std::error_code gone;
  return fs::canonical(path, gone);
}

/// Compilers drop all after a line break. The blank line is for a final backslash, which would join the next directive.
std::string redefinition(const std::string& whole) {
  const std::string option = whole.substr(0, whole.find_first_of("\r\n"));
  const std::string name = option.substr(0, option.find_first_of("=("));
  const std::string line = fmt::format("#undef {}\n{}\n", name, libsteel::backend::define_directive(option));
  // The cores are compiled for their device.
  return name == "__AIE_ARCH__" ? fmt::format("#ifndef {}\n{}#endif\n", name, line) : line;
}

/// Where the compiler ran that gave a file this name; empty if the name does not tell.
fs::path build_dir_of(const fs::path& name) {
  if (name.is_absolute()) return {};
  const std::vector<std::string> homes = libsteel::backend::candidate_build_dirs(name.native());
  return homes.empty() ? "" : homes[0];
}

/// `home` is where the compiler ran, if that is known.
Options read_options(const Words& words, const fs::path& home) {
  std::vector<std::pair<std::string, std::string>> given;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    constexpr std::string_view names[] = {"-D",       "-U",         "-I",       "-iquote",
                                          "-isystem", "-idirafter", "-include", "-imacros"};
    if (std::ranges::count(names, word) > 0 && at + 1 < words.size()) {
      given.emplace_back(word, words[++at]);
    } else if (word.size() > 2) {
      given.emplace_back(word.substr(0, 2), word.substr(2));
    }
  }

  Options options;
  const auto find = [&](const fs::path& name) { return home.empty() ? resolve_build_path(name) : real(home / name); };
  for (const auto& [name, value] : given) {
    if (name == "-D") options.directives += redefinition(value);
    if (name == "-U" && value != "__AIE_ARCH__") options.directives += fmt::format("#undef {}\n", value);
  }
  for (const std::string_view kind : {"-imacros", "-include"})
    for (const auto& [name, value] : given)
      if (name == kind) options.directives += include_directive(find(value).empty() ? value : find(value).native());
  // A device's compiler has a C library of its own, which the host's must not hide.
  for (const std::string_view kind : {"-iquote", "-I", "-isystem", "-idirafter"})
    for (const auto& [name, value] : given)
      if (const fs::path folder = name == kind ? find(value) : ""; !folder.empty() && folder != "/usr/include")
        options.folders.push_back(folder);
  return options;
}

}  // namespace

bool note_file(const char* file, bool has_options, std::initializer_list<const char*> options) noexcept {
  const std::scoped_lock lock{notes().mutex};
  notes().all.push_back({file, std::nullopt, binary_with(file)});
  if (has_options) notes().all.back().options.emplace(options.begin(), options.end());
  return true;
}

void Options::append(const Options& more) {
  directives += more.directives;
  folders.insert(folders.end(), more.folders.begin(), more.folders.end());
}

fs::path resolve_build_path(const fs::path& name) {
  const fs::path path = build_dir_of(name) / name;
  return path.is_absolute() ? real(path) : "";
}

std::string include_directive(const std::string& path) {
  // A header's name has no escapes, but an absolute one may stand in either kind of brackets.
  const bool angled = path.starts_with('/') && path.find('"') != std::string::npos;
  if (path.find_first_of(std::string_view(angled ? ">\r\n\0" : "\"\r\n\0", 4)) != std::string::npos)
    fail("a kernel needs a file that has a quote or a line break in its path, '{}'", path);
  return angled ? fmt::format("#include <{}>\n", path) : fmt::format("#include \"{}\"\n", path);
}

std::vector<CompiledFile> compiled_files() {
  const std::scoped_lock lock{notes().mutex};
  std::map<std::string, std::vector<Words>> lines_in;
  std::vector<CompiledFile> files;
  for (const Note& note : notes().all) {
    const fs::path name = note.file, found = resolve_build_path(name), home = build_dir_of(name);
    const std::size_t before = files.size();
    if (note.options) {
      files.push_back({name, found, read_options(*note.options, home)});
      continue;
    }
    if (!lines_in.contains(note.binary)) lines_in[note.binary] = command_lines(note.binary);
    for (const Words& line : lines_in[note.binary])
      if (std::ranges::count(line, note.file) > 0) files.push_back({name, found, read_options(line, home)});
    if (files.size() == before) files.push_back({name, found, std::nullopt});
  }
  return files;
}

std::optional<Options> given_options() {
  const char* const setting = std::getenv("STEEL_ADF_FLAGS");
  if (setting == nullptr) return std::nullopt;
  Words flags;
  std::istringstream text(setting);
  for (std::string flag; text >> std::quoted(flag); flags.push_back(flag))
    if (flag.size() <= 2 || flag.ends_with('\\') || (!flag.starts_with("-D") && !flag.starts_with("-I")))
      fail("STEEL_ADF_FLAGS has '{}'; it takes -DNAME, -DNAME=VALUE and -IFOLDER", flag);
  return read_options(flags, fs::current_path());
}

}  // namespace steel_adf
