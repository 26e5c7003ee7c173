// Finds a kernel's source and its flags, and makes sure that no macro takes a default for want of one.
#include "adf/sources.hpp"

#include "adf/macros.hpp"
#include "adf/registry.hpp"
#include "backend/cores/jobs.hpp"
#include "base/disk.hpp"

#include <boost/algorithm/string/join.hpp>

#include <algorithm>
#include <set>

namespace steel_adf {
namespace {

namespace fs = std::filesystem;
namespace backend = libsteel::backend;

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

/// The texts of the user's files. The preprocessor's output has a line `# 1 "file" flags` at each change of file, where
/// flag 3 marks the system's headers.
std::vector<std::string> own_files(std::string_view output) {
  const std::string steels = fs::canonical(backend::include_root() + "/steel").native() + "/";
  std::set<std::string_view> seen;
  std::vector<std::string> texts;
  for (std::size_t at = 0; (at = output.find("\n# 1 \"/", at)) != std::string_view::npos;) {
    at = output.find('"', at) + 1;
    const std::string_view line = output.substr(at, output.find('\n', at) - at), name = line.substr(0, line.rfind('"'));
    if (line.find('3', name.size()) != std::string_view::npos || !seen.insert(name).second) continue;
    const fs::path file = resolve_build_path(unescaped(name));
    if (!file.empty() && !file.native().starts_with(steels)) texts.push_back(libsteel::read_file(file));
  }
  return texts;
}

class PreambleBuilder {
 public:
  PreambleBuilder(const Node& node, const CompilationDatabase& database, const Location& init)
      : node_(node), creator_(resolve_build_path(node.record->where.file_name())) {
    const Flags given = given_flags();
    std::optional<Flags> programs = database.flags_of(creator_);
    if (!programs) programs = database.flags_of(resolve_build_path(init.file_name()));
    flags_ = {programs.value_or(Flags{}).options};
    source_ = find_source(given);
    if (std::optional<Flags> own = database.flags_of(source_)) flags_ = std::move(*own);
    flags_.options.insert(flags_.options.end(), given.options.begin(), given.options.end());
    folders_ = flags_.folders();
    folders_.push_back(backend::include_root() + "/steel/aie");
  }

  [[nodiscard]] Unit run() const {
    // A source that is missing is the compiler's to report.
    if (!source_.empty() && !flags_.complete) refuse_unknown_macros();
    return {text_with(""), node_.record->where, folders_, flags_.complete};
  }

 private:
  [[nodiscard]] fs::path find_source(const Flags& given) const {
    std::vector<std::string> folders = given.folders();
    if (!creator_.empty()) folders.insert(folders.begin(), creator_.parent_path());
    folders.push_back(fs::current_path());
    std::ranges::copy(flags_.folders(), std::back_inserter(folders));
    for (const fs::path folder : folders)
      if (const fs::path found = resolve_build_path(folder / node_.record->source); !found.empty()) return found;
    return {};
  }

  [[nodiscard]] std::string text_with(const std::string& directives) const {
    return fmt::format("#define STEEL_ADF_CORE\n#define STEEL_AIE_VERSAL 1\n{}#include <adf.h>\n{}#line {}\n{}",
                       flags_.directives(), directives, node_.record->where.line(),
                       include_directive(source_.empty() ? node_.record->source : source_.native()));
  }

  [[nodiscard]] backend::Job preprocess(const std::string& directives, const char* option) const {
    backend::Job job{
        {{"file.cpp", text_with(directives)}}, {"-std=c++20", "-w", "-E", option, "file.cpp"}, true, {}, folders_};
    for (const std::string& folder : folders_) job.arguments.push_back("-I" + folder);
    job.blame = [&](std::string_view /*complaint*/) {
      return fmt::format("cannot preprocess kernel '{}'; give any -I or -D that it needs in STEEL_ADF_FLAGS",
                         node_.name);
    };
    return job;
  }

  [[nodiscard]] std::string refusal(const std::vector<std::string>& macros) const {
    return fmt::format(
        "kernel '{0}' tests the macro {1}, which steel was not told about; put -D{2}=VALUE in STEEL_ADF_FLAGS, or "
        "-U{2} if the program is built without it{3}",
        node_.name, boost::algorithm::join(macros, " with "), macros[0], at(node_.record->where));
  }

  /// A macro that the source never sets matters if any #if that the cores reach names it, which poisoning it shows. Any
  /// other matters if the code changes once it starts as something that no #if accepts.
  void refuse_unknown_macros() const {
    const backend::Toolchain host = backend::host_toolchain(steel::Generation::npu1, "");
    const std::string whole = backend::run_jobs(host, {preprocess("", "-dD")})[0].bytes;
    std::vector<std::string> unknown;
    for (const std::string& macro : tested_macros(own_files(whole)))
      if (!flags_.tells_of(macro)) unknown.push_back(macro);
    if (unknown.empty()) return;

    const auto code_with = [&](const std::vector<std::string>& macros) {
      std::string directives;
      for (const std::string& macro : macros) {
        const auto has = [&](const std::string& line) { return whole.find(line) != std::string::npos; };
        const bool is_set =
            has("#define " + macro + " ") || has("#define " + macro + "(") || has("#undef " + macro + "\n");
        directives += fmt::format("#ifndef {0}\n#{1} {0} {2}\n#endif\n", macro, is_set ? "define" : "pragma GCC poison",
                                  is_set ? "@" : "");
      }
      backend::Job job = preprocess(directives, "-P");
      if (!macros.empty()) job.explain = [&](std::string_view /*complaint*/) { return refusal(macros); };
      std::string code = std::move(backend::run_jobs(host, {job})[0].bytes);
      std::erase_if(code, [](char c) { return c == ' ' || c == '\n'; });
      return code;
    };
    const std::string plain = code_with({});
    for (const std::string& macro : unknown)
      if (code_with({macro}) != plain) fail("{}", refusal({macro}));
    if (unknown.size() > 1 && code_with(unknown) != plain) fail("{}", refusal(unknown));
  }

  const Node& node_;
  fs::path creator_, source_;
  Flags flags_;
  std::vector<std::string> folders_;
};

}  // namespace

Unit kernel_preamble(const Node& node, const CompilationDatabase& database, const Location& init) {
  return PreambleBuilder(node, database, init).run();
}

}  // namespace steel_adf
