#include "adf/sources.hpp"

#include "adf/registry.hpp"
#include "backend/cores/jobs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;

std::string core_prologue(const std::string& directives) {
  return "#define STEEL_ADF_CORE\n#define STEEL_AIE_VERSAL 1\n" + directives + "#include <adf.h>\n";
}

/// What the preprocessor meets in the user's own files.
struct PreprocessorTrace {
  struct Macro {
    fs::path file;
    std::string name, directive;
  };
  std::set<fs::path> files;
  std::vector<Macro> macros;  ///< defined or undefined before the file of interest starts
};

/// The text of a string literal. Clang writes bytes beyond ASCII in octal.
std::string unescaped(std::string_view literal) {
  std::string text;
  for (std::size_t at = 0; at < literal.size(); ++at) {
    if (literal[at] != '\\' || at + 1 == literal.size()) {
      text += literal[at];
    } else if (++at; literal[at] >= '0' && literal[at] <= '3') {
      text += static_cast<char>(std::stoi(std::string(literal.substr(at, 3)), nullptr, 8));
      at += 2;
    } else {
      text += literal[at] == 't' ? '\t' : literal[at];
    }
  }
  return text;
}

/// The output has a line `# 1 "file" flags` at each change of file. Flag 3 marks the system's headers.
PreprocessorTrace read_output(const std::string& output, const fs::path& of_interest) {
  const std::string own = fs::canonical(libsteel::backend::include_root() + "/steel").native() + "/";
  PreprocessorTrace reading;
  std::map<std::string, fs::path> real_paths;
  fs::path file;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) {
      const std::size_t first = line.find('"') + 1, last = line.rfind('"');
      const std::string name = unescaped(line.substr(first, last - first)), flags = line.substr(last + 1);
      const auto [known, is_new] = real_paths.try_emplace(name);
      if (is_new && name.starts_with('/') && flags.find('3') == std::string::npos)
        known->second = resolve_build_path(name);
      file = known->second.native().starts_with(own) ? "" : known->second;
      reading.files.insert(file);
    } else if (!file.empty() && (line.starts_with("#define ") || line.starts_with("#undef ")) &&
               !reading.files.contains(of_interest)) {
      const std::size_t name = line.find(' ') + 1;
      reading.macros.push_back({file, line.substr(name, line.find_first_of(" (", name) - name), line + "\n"});
    }
  }
  return reading;
}

class PreambleBuilder {
 public:
  PreambleBuilder(const Node& node, const std::vector<CompiledFile>& files)
      : node_(node),
        files_(files),
        creator_(resolve_build_path(node.record->where.file_name())),
        source_(find_source()) {}

  Options run() && {
    // A source that is missing is the compiler's to report.
    if (!source_.empty() && !find_compiled() && !find_includer())
      adopt_common_options(files_, "the program's files were");
    if (env_options_) options_.append(*env_options_);
    options_.directives =
        fmt::format("{}{}#line {}\n{}", core_prologue(options_.directives), earlier_macros_, node_.record->where.line(),
                    include_directive(source_.empty() ? node_.record->source : source_.native()));
    return std::move(options_);
  }

 private:
  /// Beside the file that creates the kernel, in the include folders, or in the current folder.
  [[nodiscard]] fs::path find_source() const {
    std::vector<fs::path> folders;
    if (!creator_.empty()) folders.push_back(creator_.parent_path());
    const auto add = [&](const std::optional<Options>& options) {
      if (options) folders.insert(folders.end(), options->folders.begin(), options->folders.end());
    };
    add(env_options_);
    folders.push_back(fs::current_path());
    for (const CompiledFile& file : files_) add(file.options);
    for (const fs::path& folder : folders)
      if (const fs::path found = resolve_build_path(folder / node_.record->source); !found.empty()) return found;
    return {};
  }

  [[noreturn]] void cannot_know(const std::string& why) const {
    fail("the macros of kernel '{}' are not known, as {}{}", node_.name, why, at(node_.record->where));
  }

  /// Any of these files could be the kernel's, so their macros must agree. Adopts their options, or refuses.
  void adopt_common_options(const std::vector<CompiledFile>& files, const std::string& subject) {
    bool first = true;
    for (const auto& [name, found, options] : files) {
      if (!options && env_options_) continue;
      if (!options)
        cannot_know(
            fmt::format("'{}' was compiled without the flags of `pkg-config --cflags steel-adf`", name.native()));
      if (std::exchange(first, false)) options_.directives = options->directives;
      if (options_.directives != options->directives) {
        if (!env_options_)
          cannot_know(subject + " compiled with several sets of them; put the right one in STEEL_ADF_FLAGS");
        options_.directives.clear();
      }
      options_.append({"", options->folders});
    }
  }

  /// The usual case: the source was itself given to the compiler.
  bool find_compiled() {
    std::vector<CompiledFile> same = files_;
    // Files that could not be located are matched by their name alone.
    const bool found_by_path = std::ranges::count(files_, source_, &CompiledFile::found) > 0;
    std::erase_if(same, [&](const CompiledFile& file) {
      return found_by_path ? file.found != source_ : !file.found.empty() || file.name.filename() != source_.filename();
    });
    adopt_common_options(same, fmt::format("'{}' was", node_.record->source));
    return !same.empty();
  }

  [[nodiscard]] PreprocessorTrace preprocess(const CompiledFile& like, const fs::path& file, bool for_cores) const {
    Options options = like.options.value_or(Options{});
    if (env_options_) options.append(*env_options_);
    options.folders.push_back(libsteel::backend::include_root() + "/steel/aie");
    const std::string text =
        (for_cores ? core_prologue(options.directives) : options.directives) + include_directive(file);
    libsteel::backend::Job job{{{"file.cpp", text}}, {"-std=c++20", "-w", "-E", "-dD", "file.cpp"}, true, {}};
    for (const std::string& folder : options.folders) job.arguments.push_back("-I" + folder);
    job.blame = [&](std::string_view /*complaint*/) {
      return fmt::format("cannot find the macros that kernel '{}' has in '{}'", node_.name, like.name.native());
    };
    const libsteel::backend::Toolchain host = libsteel::backend::host_toolchain(steel::Generation::npu1, "");
    return read_output(libsteel::backend::run_jobs(host, {job}).at(0).bytes, source_);
  }

  /// Or another file includes it, and may define macros first. Of several such files, the one that also creates the
  /// kernel is preferred.
  bool find_includer() {
    const CompiledFile* includer = nullptr;
    PreprocessorTrace whole;
    for (const CompiledFile& file : files_) {
      if (file.found.empty() || (!file.options && !env_options_)) continue;
      PreprocessorTrace reading = preprocess(file, file.found, false);
      const bool creates = reading.files.contains(creator_);
      if (!reading.files.contains(source_) || (includer != nullptr && !creates)) continue;
      includer = &file;
      whole = std::move(reading);
      if (creates) break;
    }
    if (includer == nullptr) return false;
    options_ = includer->options.value_or(Options{});
    if (!whole.macros.empty()) keep_macros(whole, preprocess(*includer, source_, true));
    return true;
  }

  /// Keeps the macros that the including file defines before the source, except those from headers that the source
  /// includes anyway.
  void keep_macros(const PreprocessorTrace& whole, const PreprocessorTrace& alone) {
    std::set<std::string> own;
    for (const auto& [file, name, directive] : whole.macros) {
      if (alone.files.contains(file)) {
        own.insert(name);
      } else if (own.contains(name)) {
        cannot_know(fmt::format("'{}' changes {} after one of the kernel's headers defines it", file.native(), name));
      } else {
        earlier_macros_ += directive;
      }
    }
  }

  const Node& node_;
  const std::vector<CompiledFile>& files_;
  const std::optional<Options> env_options_ = given_options();
  const fs::path creator_, source_;
  Options options_;
  std::string earlier_macros_;
};

}  // namespace

Options kernel_preamble(const Node& node, const std::vector<CompiledFile>& files) {
  return PreambleBuilder(node, files).run();
}

}  // namespace steel_adf
