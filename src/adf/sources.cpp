#include "adf/sources.hpp"

#include "adf/registry.hpp"

#include <dlfcn.h>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <map>

namespace steel_adf {
namespace {

bool is_name(std::string_view text) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  return std::ranges::all_of(text, allowed);
}

std::string numbers_of(std::string_view bytes) {
  std::string list;
  for (const unsigned char byte : bytes) list += std::to_string(byte) + ",";
  return list;
}

/// The statements that construct a kernel's object. A core runs no constructors of its own accord.
std::string construction(const KernelRecord& kernel) {
  std::string text;
  std::vector<std::string> arguments;
  for (const auto& [mangled, bytes_each, is_array, bytes] : kernel.arguments) {
    const std::string number = boost::core::demangle(mangled), name = fmt::format("steel_given{}", arguments.size());
    text += fmt::format("alignas({}) static unsigned char {}[] = {{{}}}; ", is_array ? "64" : number, name,
                        numbers_of(bytes));
    if (is_array) text += fmt::format("static_assert(sizeof({}) == {}); ", number, bytes_each);
    arguments.push_back(fmt::format("*reinterpret_cast<{} (*){}>({})", number,
                                    is_array ? fmt::format("[{}]", bytes.size() / bytes_each) : "", name));
  }
  return text + fmt::format(
                    "alignas(::{0}) static unsigned char steel_place[sizeof(::{0})]; @_object = ::new (steel_place) "
                    "::{0}({1}); ",
                    boost::core::demangle(kernel.type), boost::algorithm::join(arguments, ", "));
}

std::string spelled(const PortSpec& spec) {
  return fmt::format(
      "{{steel_adf::Carrier({}), steel_adf::Locking({}), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}",
      static_cast<int>(spec.carrier), static_cast<int>(spec.locking), spec.output, spec.coded, spec.refuses_last,
      spec.index, spec.number, spec.sample_bytes, spec.block, spec.margin, spec.rate, spec.slot, spec.unit, spec.state,
      spec.data);
}

/// The functions that start a kernel and call it, on one line, with "@" for their symbol.
std::string entry_points(const Network& network, const Node& node) {
  const KernelRecord& kernel = *node.record;
  const bool is_object = kernel.function == nullptr;
  const std::string type = boost::core::demangle(kernel.type);
  std::string start = node.task == 0 ? "set_rnd(rnd_floor); " : "";  // as after a reset
  if (!kernel.initialization.empty()) start += kernel.initialization + "(); ";
  if (is_object) start += construction(kernel);
  std::string parameters, specs, ports;
  for (const int index : node.ports) {
    const PortSpec& spec = network.ports[index].spec;
    const std::string object = spec.carrier == Carrier::object ? fmt::format("steel_object{}", spec.index) : "";
    if (!object.empty()) parameters += ", uint32_t* __restrict " + object;
    specs += fmt::format("static constexpr steel_adf::PortSpec steel_spec{}{}; ", spec.index, spelled(spec));
    ports += fmt::format(", steel_adf::PortHandle{{&steel_spec{}, (uint8_t*)steel_memory, (uint8_t*){}}}", spec.index,
                         object.empty() ? "nullptr" : "__builtin_assume_aligned(" + object + ", 64)");
  }
  return fmt::format(
      "static {0} @_object{6}; extern \"C\" void @_start() {{ {1}}} "
      "extern \"C\" void @(uint32_t* __restrict steel_memory{2}) {{ {3}"
      "steel_memory = (uint32_t*)__builtin_assume_aligned(steel_memory, 64); "
      "decltype(steel_adf::signature_of({4}))::call<{4}>(@_object{5}); }}",
      is_object ? "::" + type + "*" : "void* const", start, parameters, specs,
      is_object ? "&::" + node.function : fmt::format("static_cast<{}>(&::{})", type, node.function), ports, "{}");
}

/// Each object that a core links has its own static variables. So kernels on one core share a copy of their source
/// only if they are different functions, and the graph put them there. Returns each node's copy.
std::vector<int> source_copies(const Network& network) {
  const auto is_placed = [](const KernelRecord& kernel) { return !kernel.together.empty() || kernel.column != -1; };
  std::vector<int> copies(network.nodes.size());
  for (const CoreAssignment& core : network.cores)
    for (const int index : core.nodes) {
      const Node& node = network.nodes[index];
      const auto clashes = [&](int earlier) {
        const Node& other = network.nodes[earlier];
        return copies[earlier] == copies[index] && other.record->source == node.record->source &&
               (other.function == node.function || !is_placed(*other.record) || !is_placed(*node.record));
      };
      while (std::any_of(core.nodes.begin(), core.nodes.begin() + node.task, clashes)) ++copies[index];
    }
  return copies;
}

}  // namespace

std::string function_name(const KernelRecord& kernel) {
  if (kernel.function == nullptr) return boost::core::demangle(kernel.type) + "::" + kernel.method;
  Dl_info found{};
  const auto* address = reinterpret_cast<const void*>(kernel.function);
  if (dladdr(address, &found) == 0 || found.dli_sname == nullptr || found.dli_saddr != address)
    fail(
        "cannot find the name of a kernel's function{}: it must not be static or hidden, and the program must be "
        "linked with -rdynamic",
        at(kernel.where));
  if (!std::string_view(found.dli_sname).starts_with("_Z")) return found.dli_sname;
  std::string name = boost::core::demangle(found.dli_sname);
  if (name == found.dli_sname)  // Clang's symbols can be newer than the C++ library
    fail("cannot decode the symbol {} of a kernel's function{}; call it from one that is no template", name,
         at(kernel.where));
  for (int depth = 0; !name.empty();) {
    depth += name.back() == ')' ? 1 : name.back() == '(' ? -1 : 0;
    name.pop_back();
    if (depth == 0) break;
  }
  return name.starts_with("void ") ? name.substr(5) : name;  // a template's symbol has its result
}

Sources sources_of(const Network& network, const CompilationDatabase& database, const Location& init) {
  Sources sources;
  std::map<std::string, int> units;
  std::map<std::string, std::string> symbols;
  const std::vector<int> copies = source_copies(network);
  for (const Node& node : network.nodes) {
    const KernelRecord& kernel = *node.record;
    if (!is_name(kernel.initialization))
      fail("the initialization_function of kernel '{}' is not a function's name{}", node.name, at(kernel.where));

    const auto [unit, is_new] = units.emplace(
        fmt::format("{}\n{}\n{}\n", kernel.where.file_name(), kernel.source, copies[sources.unit_of.size()]),
        units.size());
    if (is_new) sources.units.push_back(kernel_preamble(node, database, init));
    const std::string functions = entry_points(network, node);
    std::string& symbol = symbols[unit->first + functions];
    if (symbol.empty()) {
      symbol = fmt::format("adf{}_{}", symbols.size(), node.function);
      std::ranges::replace_if(symbol, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
      sources.units[unit->second].text += fmt::format("#line {}\n{}\n", kernel.where.line(),
                                                      boost::algorithm::replace_all_copy(functions, "@", symbol));
    }
    sources.unit_of.push_back(unit->second);
    sources.symbols.push_back(symbol);
  }
  return sources;
}

}  // namespace steel_adf
