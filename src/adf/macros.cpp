#include "adf/macros.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace steel_adf {
namespace {

/// Its tokens. A line ends at no comment, and at no backslash.
using Line = std::vector<std::string_view>;

bool is_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

/// The length of the word, comment, string or other character that starts the text.
std::size_t token_size(std::string_view text) {
  if (is_word(text[0])) return std::ranges::find_if_not(text, is_word) - text.begin();
  if (text.starts_with("//")) return text.find_first_of("\r\n");
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("\\\r\n") || text.starts_with("'\"'")) return 3;
  if (text[0] != '"') return text[0] == '\\' ? 2 : 1;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return end < text.size() && text[end] == '"' ? end + 1 : end;
}

std::vector<Line> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Line> lines(1);
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_size(text));
    text.remove_prefix(token.size());
    if (token == "\n" || token == "\r") {
      if (!lines.back().empty()) lines.emplace_back();
    } else if (token != " " && token != "\t" && token[0] != '\\' && (token[0] != '/' || token.size() == 1)) {
      lines.back().push_back(token);
    }
  }
  return lines;
}

/// "if" for an #if; empty for a line of code.
std::string_view directive_of(const Line& line) { return line.size() > 1 && line[0] == "#" ? line[1] : ""; }

/// Whether the block that starts there defines the name as nothing or 1, holds more than that, and has no other branch.
bool guards_block(const std::vector<Line>& lines, std::size_t start, std::string_view name) {
  bool defines = false;
  for (std::size_t at = start + 1, depth = 0; at < lines.size(); ++at) {
    const Line& line = lines[at];
    const std::string_view directive = directive_of(line);
    if (depth == 0 && (directive == "endif" || directive.starts_with("el")))
      return defines && directive == "endif" && at > start + 2;
    depth += directive.starts_with("if") ? 1 : directive == "endif" ? -1 : 0;
    defines = defines || line == Line{"#", "define", name} || line == Line{"#", "define", name, "1"};
  }
  return false;
}

bool may_be_users(std::string_view token) {
  constexpr std::string_view operators[] = {"defined", "true", "false", "and", "or", "not"};
  constexpr std::string_view tools[] = {"__AIE",   "__ADF",   "__X86",    "__NEW_X86", "__PS_",
                                        "__chess", "__CHESS", "__PEANO",  "__clang",   "__GNUC",
                                        "__has_",  "__cpp_",  "_MSC_VER", "_WIN32",    "_WIN64"};
  return is_word(token[0]) && token[0] > '9' && std::ranges::count(operators, token) == 0 &&
         std::ranges::none_of(tools, [&](std::string_view start) { return token.starts_with(start); });
}

/// The names in a directive from a token on, but for the operands of `__has_include` and its like.
std::vector<std::string_view> names_in(const Line& line, std::size_t first) {
  std::vector<std::string_view> names;
  for (std::size_t at = first; at < line.size(); ++at) {
    if (may_be_users(line[at])) names.push_back(line[at]);
    if (line[at].starts_with("__has_") && at + 1 < line.size() && line[at + 1] == "(")
      while (at < line.size() && line[at] != ")") ++at;
  }
  return names;
}

/// The names in the body of a #define, without its parameters.
std::vector<std::string_view> names_in_body(const Line& line) {
  std::vector<std::string_view> names = names_in(line, 3);
  if (line[3] == "(" && line[3].begin() == line[2].end())
    for (std::size_t at = 4; at < line.size() && line[at] != ")"; ++at) std::erase(names, line[at]);
  return names;
}

}  // namespace

std::set<std::string> tested_macros(const std::vector<std::string>& texts) {
  std::vector<std::string_view> pending;
  std::set<std::string_view> guards, used;
  std::map<std::string_view, std::vector<std::string_view>> expansions;
  for (const std::string& text : texts) {
    const std::vector<Line> lines = lines_of(text);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const std::string_view directive = directive_of(lines[at]);
      if (directive == "define" && lines[at].size() > 3)
        std::ranges::copy(names_in_body(lines[at]), std::back_inserter(expansions[lines[at][2]]));
      const bool tests = directive.starts_with("if") || directive.starts_with("elif");
      if (!tests && !directive.empty() && directive != "define") continue;
      for (const std::string_view name : names_in(lines[at], tests ? 2 : directive.empty() ? 0 : 3))
        if (tests && !guards_block(lines, at, name))
          pending.push_back(name);
        else
          (tests ? guards : used).insert(name);
    }
  }
  // What looks like a guard is a default if anything uses its value.
  std::ranges::set_intersection(guards, used, std::back_inserter(pending));
  std::set<std::string> tested;
  for (std::size_t at = 0; at < pending.size(); ++at)
    if (tested.emplace(pending[at]).second) std::ranges::copy(expansions[pending[at]], std::back_inserter(pending));
  return tested;
}

}  // namespace steel_adf
