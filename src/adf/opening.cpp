#include "adf/opening.hpp"

#include "adf/registry.hpp"
#include "backend/cores/jobs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;

std::string core_start(const std::string& directives) {
  return "#define STEEL_ADF_CORE\n#define STEEL_AIE_VERSAL 1\n" + directives + "#include <adf.h>\n";
}

/// What the preprocessor meets in the user's own files.
struct Reading {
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
Reading read_output(const std::string& output, const fs::path& of_interest) {
  const std::string own = fs::canonical(steel::backend::include_root() + "/steel").native() + "/";
  Reading reading;
  std::map<std::string, fs::path> real_paths;
  fs::path file;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) {
      const std::size_t first = line.find('"') + 1, last = line.rfind('"');
      const std::string name = unescaped(line.substr(first, last - first)), flags = line.substr(last + 1);
      const auto [known, is_new] = real_paths.try_emplace(name);
      if (is_new && name.starts_with('/') && flags.find('3') == std::string::npos) known->second = find_again(name);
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

class Opener {
 public:
  Opener(const Node& node, const std::vector<CompiledFile>& files)
      : node_(node), files_(files), creator_(find_again(node.record->where.file_name())), source_(find_source()) {}

  Options run() && {
    // A source that is missing is the compiler's to report.
    if (!source_.empty() && !find_compiled() && !find_includer()) agree(files_, "the program's files were");
    if (given_) options_.append(*given_);
    options_.directives =
        fmt::format("{}{}#line {}\n{}", core_start(options_.directives), earlier_macros_, node_.record->where.line(),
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
    add(given_);
    folders.push_back(fs::current_path());
    for (const CompiledFile& file : files_) add(file.options);
    for (const fs::path& folder : folders)
      if (const fs::path found = find_again(folder / node_.record->source); !found.empty()) return found;
    return {};
  }

  [[noreturn]] void cannot_know(const std::string& why) const {
    refuse("the macros of kernel '{}' are not known, as {}{}", node_.name, why, at(node_.record->where));
  }

  /// Takes the options of files that each may be the kernel's.
  void agree(const std::vector<CompiledFile>& files, const std::string& subject) {
    bool first = true;
    for (const auto& [name, found, options] : files) {
      if (!options && given_) continue;
      if (!options)
        cannot_know(
            fmt::format("'{}' was compiled without the flags of `pkg-config --cflags steel-adf`", name.native()));
      if (std::exchange(first, false)) options_.directives = options->directives;
      if (options_.directives != options->directives) {
        if (!given_) cannot_know(subject + " compiled with several sets of them; put the right one in STEEL_ADF_FLAGS");
        options_.directives.clear();
      }
      options_.append({"", options->folders});
    }
  }

  /// The usual case: the source was itself given to the compiler.
  bool find_compiled() {
    std::vector<CompiledFile> same = files_;
    const bool in_place = std::ranges::count(files_, source_, &CompiledFile::found) > 0;
    std::erase_if(same, [&](const CompiledFile& file) {
      return in_place ? file.found != source_ : !file.found.empty() || file.name.filename() != source_.filename();
    });
    agree(same, fmt::format("'{}' was", node_.record->source));
    return !same.empty();
  }

  [[nodiscard]] Reading preprocess(const CompiledFile& like, const fs::path& file, bool for_cores) const {
    Options options = like.options.value_or(Options{});
    if (given_) options.append(*given_);
    options.folders.push_back(steel::backend::include_root() + "/steel/aie");
    const std::string text =
        (for_cores ? core_start(options.directives) : options.directives) + include_directive(file);
    steel::backend::Job job{{{"file.cpp", text}}, {"-std=c++20", "-w", "-E", "-dD", "file.cpp"}, true, {}};
    for (const std::string& folder : options.folders) job.arguments.push_back("-I" + folder);
    job.blame = [&](std::string_view /*complaint*/) {
      return fmt::format("cannot find the macros that kernel '{}' has in '{}'", node_.name, like.name.native());
    };
    const steel::backend::Toolchain host = steel::backend::host_toolchain(steel::Generation::npu1, "");
    return read_output(steel::backend::run_jobs(host, {job}).at(0).bytes, source_);
  }

  /// Or another file includes it, and may define macros first. That which also creates the kernel counts.
  bool find_includer() {
    const CompiledFile* includer = nullptr;
    Reading whole;
    for (const CompiledFile& file : files_) {
      if (file.found.empty() || (!file.options && !given_)) continue;
      Reading reading = preprocess(file, file.found, false);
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

  /// Those of the files that the source does not include itself.
  void keep_macros(const Reading& whole, const Reading& alone) {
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
  const std::optional<Options> given_ = given_options();
  const fs::path creator_, source_;
  Options options_;
  std::string earlier_macros_;
};

}  // namespace

Options opening(const Node& node, const std::vector<CompiledFile>& files) { return Opener(node, files).run(); }

}  // namespace steel_adf
