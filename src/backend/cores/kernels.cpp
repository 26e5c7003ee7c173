#include "backend/cores/kernels.hpp"

#include "backend/cores/prototypes.hpp"
#include "base/disk.hpp"
#include "base/messages.hpp"

#include <steel/base/error.hpp>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path resolved(const fs::path& path) {
  std::error_code failed;
  const fs::path real = fs::weakly_canonical(path, failed);
  return failed ? path : real;
}

/// Whether any user could have put the file there, and one did who is neither this one nor the program's owner.
bool owned_by_other_user(const fs::path& file) {
  struct stat status{}, program{};
  if (stat(file.c_str(), &status) != 0 || stat("/proc/self/exe", &program) != 0) return false;
  if (status.st_uid == geteuid() || status.st_uid == program.st_uid) return false;
  for (fs::path folder = file; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (stat(folder.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0) return true;
  }
  return false;
}

/// A place that steel only guesses must not bring in another user's code.
bool may_guess(const fs::path& file) { return is_there(file) && !owned_by_other_user(resolved(file)); }

/// The program's folder and the current one.
std::vector<fs::path> near_folders() {
  std::error_code ignored;
  return {fs::read_symlink("/proc/self/exe", ignored).parent_path(), fs::current_path(ignored)};
}

/// Where the declaring file may be, the likeliest first.
std::vector<fs::path> declaring_files(const ir::Source& source) {
  const fs::path spelled = source.declared_in.view();
  if (spelled.is_absolute()) return {spelled};
  std::vector<fs::path> files;
  if (spelled.has_filename())
    for (const std::string& home : candidate_build_dirs(spelled.native())) files.push_back(home / spelled);
  // Where it is found, a kernel that is missing must not be replaced by a namesake from elsewhere.
  if (files.empty())
    for (const fs::path& folder : near_folders()) files.push_back(folder / spelled);
  return files;
}

using Symbols = std::map<std::string_view, const ir::Kernel*>;

Symbols symbols_in(const ir::Design& design, int source) {
  Symbols symbols;
  for (const ir::Kernel& kernel : design.kernels)
    if (kernel.source == source) symbols.emplace(symbol_of(kernel), &kernel);
  return symbols;
}

std::string line_directive(int line, std::string_view file) {
  std::string escaped;
  for (const char c : file) {
    const auto code = static_cast<unsigned char>(c);
    escaped += c == '"' || c == '\\' || code < ' ' ? fmt::format("\\{:03o}", code) : std::string(1, c);
  }
  return fmt::format("#line {} \"{}\"\n", std::max(line, 1), escaped);
}

/// As `-D` would have it, but a directive spares what comes before the user's source.
std::string define_directive(const ir::Design& design, int source, std::string_view define) {
  if (!is_identifier(define.substr(0, define.find_first_of("=("))) || define.ends_with('\\') ||
      define.find_first_of("\r\n") != std::string_view::npos)
    fail("the define '{}' of {} is not NAME or NAME=VALUE on one line", define, kernels_in(design, source));
  return backend::define_directive(define);
}

}  // namespace

std::string define_directive(std::string_view define) {
  const std::size_t equals = define.find('=');
  return fmt::format("#define {} {}\n", define.substr(0, equals),
                     equals == std::string_view::npos ? "1" : define.substr(equals + 1));
}

bool is_identifier(std::string_view name) {
  constexpr std::string_view allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return !name.empty() && name.find_first_not_of(allowed) == std::string_view::npos && name.front() > '9';
}

std::set<int> kernels_called(const ir::Code& program) {
  std::set<int> kernels;
  for (const ir::Op& op : program.ops)
    if (op.code == ir::Opcode::call) kernels.insert(op.kernel());
  return kernels;
}

std::set<int> sources_linked(const ir::Design& design, const ir::Code& program) {
  std::set<int> sources;
  for (const int kernel : kernels_called(program)) {
    const int source = design.kernels[kernel].source;
    sources.insert(source);
    sources.insert(design.sources[source].companions.begin(), design.sources[source].companions.end());
  }
  return sources;
}

std::string_view symbol_of(const ir::Kernel& kernel) {
  if (!is_identifier(kernel.symbol.view())) fail("the kernel name '{}' is not a C identifier", kernel.symbol.view());
  return kernel.symbol.view();
}

std::string kernels_in(const ir::Design& design, int source) {
  Symbols symbols = symbols_in(design, source);
  for (int other = 0; other < design.sources.size(); ++other)
    if (design.sources[other].companions.find(source) >= 0) symbols.merge(symbols_in(design, other));
  std::string list;
  for (const auto& [symbol, kernel] : symbols) {
    if (!list.empty()) list += symbol == symbols.rbegin()->first ? " and " : ", ";
    list += fmt::format("'{}'", symbol);
  }
  return fmt::format("kernel{} {}", symbols.size() == 1 ? "" : "s", list);
}

std::vector<std::string> candidate_build_dirs(std::string_view path) {
  std::vector<fs::path> folders = near_folders();
  for (fs::path folder = folders[0]; folder.has_relative_path();) folders.push_back(folder = folder.parent_path());
  std::erase_if(folders, [&](const fs::path& folder) { return !may_guess(folder / path); });
  return {folders.begin(), folders.end()};
}

std::string locate(const ir::Design& design, int source, std::string_view path) {
  const bool guessed = !path.starts_with('/') && !design.sources[source].declared_in.view().starts_with('/');
  std::string tried;
  for (const fs::path& file : declaring_files(design.sources[source])) {
    const fs::path candidate = resolved(file.parent_path() / path);
    if (guessed ? may_guess(candidate) : is_there(candidate)) return candidate;
    const std::string quoted =
        fmt::format("'{}'{}", candidate.native(), is_there(candidate) ? " (another user's)" : "");
    if (tried.find(quoted) == std::string::npos) tried += (tried.empty() ? "" : ", ") + quoted;
  }
  fail("cannot find '{}' for {}; tried {}", path, kernels_in(design, source), tried);
}

Unit make_unit(const ir::Design& design, int source) {
  const ir::Source& from = design.sources[source];
  Unit unit{std::string(prototype_recorder), {}};
  for (const base::Text& define : from.defines) unit.text += define_directive(design, source, define.view());

  fs::path file;
  if (from.kind == ir::SourceKind::file) {
    file = locate(design, source, from.content.view());
    const std::string content = read_file(file);
    if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF"))
      fail("'{}', given for {}, is UTF-16; save it as UTF-8", file.native(), kernels_in(design, source));
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    unit.text += line_directive(1, file.native());
    unit.text.append(content, content.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  } else {
    // Text needs no file: its program may have been moved far from its source.
    file = declaring_files(from).front();
    file = file.has_filename() && may_guess(file) ? resolved(file) : fs::path();
    unit.text += line_directive(from.line, file.empty() ? from.declared_in.view() : file.native());
    unit.text += from.content.view();
  }
  unit.text += "\n\n";
  for (const auto& [symbol, kernel] : symbols_in(design, source)) unit.text += record_prototype(*kernel);

  if (!file.empty()) unit.flags = {"-iquote", unit.folders.emplace_back(file.parent_path())};
  if (from.kind == ir::SourceKind::text && from.content.view().find(ir::Header::folder) != std::string_view::npos)
    for (const ir::Header& header : design.headers) unit.headers.emplace(header.path.view(), header.text.view());
  for (const base::Text& folder : from.include_folders)
    unit.flags.push_back("-I" + unit.folders.emplace_back(locate(design, source, folder.view())));
  return unit;
}

}  // namespace libsteel::backend
