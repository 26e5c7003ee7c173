#include "backend/cores/identity.hpp"

#include "backend/cores/cache.hpp"
#include "backend/cores/process.hpp"
#include "base/disk.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

std::set<std::string> words_in(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("\"'`=;(){}|&<>:").find(c) != std::string::npos; }, ' ');
  std::istringstream words(text);
  std::set<std::string> found;
  for (std::string word; words >> word;) found.insert(word);
  return found;
}

bool is_script(const std::string& path) {
  std::ifstream file(path);
  return file.get() == '#' && file.get() == '!';
}

/// All that can be seen without running the program. A launcher goes on to its namesake on the PATH, and a script to
/// a program that it names, in a word or in a variable.
void describe(const std::string& program, std::set<std::string>& seen, std::string& out) {
  const fs::path path = fs::path(program).lexically_normal();
  if (!seen.insert(path).second) return;
  out += stamp(program);
  for (const std::string& namesake : find_programs(path.filename())) describe(namesake, seen, out);
  if (!is_script(program)) return;
  for (std::string word : words_in(try_read_file(program).value_or(""))) {
    if (word.starts_with('$')) word.erase(0, 1);
    if (const std::string_view value = setting(word.c_str()); !value.empty()) word = value;
    if (word.starts_with('-')) word.erase(0, 1);  // ${CXX:-g++}
    for (const std::string& name : {word, path.parent_path().native() + "/" + word})
      for (const std::string& named : find_programs(name)) describe(named, seen, out);
  }
}

/// The programs that the driver says it would start, one a line.
std::string ask_for_programs(const std::string& compiler, const Cache& cache) {
  const TempDir temp_dir = cache.temp_dir();
  std::string programs;
  for (const std::string& word :
       words_in(run({compiler, "-###", "-fsyntax-only", "-x", "c++", "/dev/null"}, temp_dir.path()).output))
    if (word.starts_with('/') && find_program(word)) programs += word + "\n";
  return programs;
}

std::string stamps_of(const std::string& programs) {
  std::istringstream lines(programs);
  std::string stamps;
  for (std::string program; std::getline(lines, program);) stamps += stamp(program);
  return stamps;
}

}  // namespace

std::string stamp(const std::string& path) {
  std::error_code ignored;
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{}\n", fs::canonical(path, ignored).native(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string identify(const std::string& compiler) {
  std::set<std::string> seen;
  std::string identity;
  describe(compiler, seen, identity);

  // The entry is the driver's answer, a zero byte, and those programs' stamps at the time.
  Cache cache;
  const std::string key = digest("programs of " + identity);
  const auto entry_for = [](const std::string& programs) { return programs + '\0' + stamps_of(programs); };
  std::optional<std::string> entry = cache.find(key);
  if (!entry || *entry != entry_for(entry->substr(0, entry->find('\0')))) {
    entry = entry_for(ask_for_programs(compiler, cache));
    cache.store(key, {}, {}, *entry);
  }
  identity += *entry;
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) identity += fmt::format("\n{}={}", name, setting(name));
  return identity;
}

}  // namespace libsteel::backend
