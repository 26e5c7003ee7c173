#include "backend/timing/llvm_text.hpp"

#include <algorithm>
#include <charconv>

namespace libsteel::timing::llvm {
namespace {

using Text = std::string_view;
constexpr std::size_t npos = Text::npos;

Text trimmed(Text text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// The first of `wanted` that is outside all brackets and quotes.
std::size_t find_outside(Text text, Text wanted, std::size_t from = 0) {
  int depth = 0;
  for (std::size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && wanted.find(c) != npos) return at;
    if (c == '"') at = std::min(text.find('"', at + 1), text.size());
    depth += static_cast<int>(Text("([{<").find(c) != npos) - static_cast<int>(Text(")]}>").find(c) != npos);
  }
  return npos;
}

std::vector<Text> split(Text text, Text separators) {
  std::vector<Text> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(find_outside(text, separators), text.size());
    if (const Text part = trimmed(text.substr(0, end)); !part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

/// The value is the last word. That of a constant expression is the global in it.
Operand operand_of(Text field) {
  Text value = split(field, " \n").back();
  const Text type = trimmed(field.substr(0, field.size() - value.size()));
  if (const std::size_t global = value.find('@'); value.starts_with('(') && global != npos)
    value = value.substr(global, find_outside(value, ",)", global) - global);
  return {type, value};
}

/// Takes "words name(arguments) words". An attribute may have arguments too, but no sigil.
Text read_call(Text text, std::vector<Operand>& arguments) {
  for (const Text word : split(text, " \n")) {
    const std::size_t open = find_outside(word, "(");
    if (open == npos || (word[0] != '@' && word[0] != '%')) continue;
    const std::size_t close = find_outside(word, ")", open + 1);
    for (const Text field : split(word.substr(open + 1, close - open - 1), ",")) arguments.push_back(operand_of(field));
    return word[0] == '@' ? word.substr(1, open - 1) : Text();
  }
  return {};
}

void read_phi(Text text, Statement& phi) {
  Text type;
  for (const Text field : split(text, ",")) {
    if (field.starts_with('!')) break;
    const auto [before, pair] = operand_of(field);
    if (!before.empty()) type = before;
    const std::vector<Text> both = split(pair.substr(1, pair.size() - 2), ",");
    phi.operands.push_back({type, operand_of(both[0]).value});
    phi.labels.push_back(both[1].substr(1));
  }
}

Statement read_statement(Text text, int block) {
  Statement statement{.text = text, .block = block};
  const auto take_word = [&] {
    text = trimmed(text);
    const Text word = text.substr(0, find_outside(text, " ,\n"));
    text.remove_prefix(word.size());
    return word;
  };
  statement.opcode = take_word();
  if (statement.opcode.starts_with('%')) {
    statement.result = statement.opcode;
    take_word();
    statement.opcode = take_word();
  }
  if (statement.opcode.ends_with("tail")) statement.opcode = take_word();

  if (statement.opcode == "phi") {
    read_phi(text, statement);
    return statement;
  }
  constexpr Text label = "label %";
  for (std::size_t at = text.find(label); at != npos; at = text.find(label, at)) {
    at += label.size();
    statement.labels.push_back(text.substr(at, find_outside(text, " ,\n]", at) - at));
  }
  if (statement.is_call()) {
    statement.callee = read_call(text, statement.operands);
    return statement;
  }
  for (const Text field : split(text, ",")) {
    if (field.starts_with('!') || field.starts_with("align ") || field.starts_with(label)) break;
    const bool type_alone =
        statement.operands.empty() && (statement.opcode == "load" || statement.opcode == "getelementptr");
    statement.operands.push_back(type_alone ? Operand{field, {}} : operand_of(field.substr(0, field.rfind(" to "))));
  }
  return statement;
}

/// A first block without a name takes the number after those of the parameters.
std::string implicit_label(const Function& function) {
  const auto is_numbered = [](const Operand& parameter) {
    return Operand{{}, parameter.value.substr(1)}.integer().has_value();
  };
  return std::to_string(std::ranges::count_if(function.parameters, is_numbered));
}

std::optional<std::int64_t> leading_integer(Text text) {
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

}  // namespace

std::optional<std::int64_t> Operand::integer() const { return leading_integer(value); }

int vector_bytes(Text type) {
  const std::size_t open = type.find('<'), times = type.find(" x ", open);
  if (times == npos) return 0;
  const Text element = type.substr(times + 3, type.find('>', times) - times - 3);
  return static_cast<int>(leading_integer(type.substr(open + 1)).value_or(0)) * bytes_of(element);
}

int bytes_of(Text type) {
  if (const int bytes = vector_bytes(type); bytes > 0) return bytes;
  for (const Text word : split(type, " ")) {
    if (word == "double") return 8;
    if (word == "bfloat") return 2;
    if (const auto bits = leading_integer(word.substr(1)); bits && word[0] == 'i')
      return static_cast<int>(*bits + 7) / 8;
  }
  return 4;  // a float, or a core's pointer
}

Text Statement::metadata(Text kind) const {
  const std::size_t at = text.rfind(std::string(kind) + " !");
  if (at == npos) return {};
  const Text rest = text.substr(at + kind.size() + 1);
  return rest.substr(0, rest.find_first_of(", \n"));
}

Module::Module(Text text) {
  bool in_function = false;
  while (!text.empty()) {
    // A statement goes on in lines that are indented further, and a switch ends with a line of its own.
    std::size_t end = text.find('\n');
    while (end != npos && (text.substr(end).starts_with("\n   ") || text.substr(end).starts_with("\n  ]")))
      end = text.find('\n', end + 1);
    const Text line = text.substr(0, end);
    text.remove_prefix(std::min(line.size() + 1, text.size()));

    if (line.starts_with("define ")) {
      Function& function = functions_.emplace_back();
      function.header = line;
      function.name = read_call(line, function.parameters);
      function_indices_[function.name] = functions_.size() - 1;
      in_function = true;
    } else if (line == "}") {
      in_function = false;
    } else if (in_function && line.starts_with("  ")) {
      std::vector<Block>& blocks = functions_.back().blocks;
      if (blocks.empty()) blocks.push_back({implicit_label(functions_.back()), {}});
      blocks.back().statements.push_back(read_statement(line, static_cast<int>(blocks.size()) - 1));
    } else if (in_function && !line.empty()) {
      functions_.back().blocks.push_back({std::string(line.substr(0, find_outside(line, ":"))), {}});
    } else if (line.starts_with('!')) {
      nodes_[line.substr(0, line.find(' '))] = line.substr(line.find('=') + 2);
    }
  }
}

const Function* Module::find(Text name) const {
  const auto found = function_indices_.find(name);
  return found == function_indices_.end() ? nullptr : &functions_[found->second];
}

Text Module::node(Text name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? Text() : found->second;
}

Text Module::field(Text name, Text key) const {
  const Text definition = node(name);
  if (!definition.ends_with(')')) return {};
  const std::size_t first = definition.find('(') + 1;
  for (const Text pair : split(definition.substr(first, definition.size() - first - 1), ",")) {
    if (pair.substr(0, pair.find(':')) != key) continue;
    const Text value = pair.substr(key.size() + 2);
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

std::vector<Text> Module::members(Text name) const {
  const Text definition = node(name);
  if (!definition.ends_with('}')) return {};
  const std::size_t first = definition.find('{') + 1;
  return split(definition.substr(first, definition.size() - first - 1), ",");
}

}  // namespace libsteel::timing::llvm
