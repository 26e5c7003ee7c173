#include "adf/sources.hpp"

#include "adf/registry.hpp"

#include <dlfcn.h>
#include <boost/algorithm/string/join.hpp>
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

/// The statements that start a kernel on its core, and make it the task `task`.
std::string installation(const Node& node) {
  const KernelRecord& kernel = *node.record;
  const std::string type = boost::core::demangle(kernel.type);
  std::string text = kernel.initialization.empty() ? "" : kernel.initialization + "(); ";
  std::string callee = fmt::format("static_cast<{}>(&::{})", type, node.function);
  if (kernel.function == nullptr) {
    std::vector<std::string> arguments;
    for (const auto& [mangled, bytes_each, is_array, bytes] : kernel.arguments) {
      const std::string number = boost::core::demangle(mangled), name = fmt::format("steel_given{}", arguments.size());
      text += fmt::format("alignas({}) static unsigned char {}[] = {{{}}}; ", is_array ? "64" : number, name,
                          numbers_of(bytes));
      if (is_array) text += fmt::format("static_assert(sizeof({}) == {}); ", number, bytes_each);
      arguments.push_back(fmt::format("*reinterpret_cast<{} (*){}>({})", number,
                                      is_array ? fmt::format("[{}]", bytes.size() / bytes_each) : "", name));
    }
    // A core runs no constructors of its own accord.
    text += fmt::format(
        "alignas({0}) static unsigned char steel_place[sizeof({0})]; static {0}* steel_object; "
        "steel_object = ::new (steel_place) {0}({1}); ",
        "::" + type, boost::algorithm::join(arguments, ", "));
    callee = "*steel_object, &::" + node.function;
  }
  return fmt::format("{}steel_adf_install(task, [](steel_adf::Queue* queues) {{ steel_adf::call({}, queues); }});",
                     text, callee);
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

const char* const rounds_source = R"(#include <steel/aie/steel_adf/rounds.hpp>
using steel_adf::rounds;
extern "C" {
void steel_adf_open(uint32_t* memory) {
  set_rnd(rnd_floor);  // as after a reset, which is what ADF kernels start with
  rounds.open(memory);
}
void steel_adf_install(uint32_t task, void (*call)(steel_adf::Queue*)) { rounds.install(task, call); }
void steel_adf_bind(uint32_t slot, uint32_t* object) { rounds.bind(slot, object); }
void steel_adf_send() { rounds.send(); }
void steel_adf_work() { rounds.work(); }
void steel_adf_wait(const steel_adf::Queue* queue) { rounds.wait(queue); }
})";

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
  std::map<std::string, std::string> installers;
  const std::vector<int> copies = source_copies(network);
  for (const Node& node : network.nodes) {
    const KernelRecord& kernel = *node.record;
    if (!is_name(kernel.initialization))
      fail("the initialization_function of kernel '{}' is not a function's name{}", node.name, at(kernel.where));

    const auto [unit, is_new] = units.emplace(
        fmt::format("{}\n{}\n{}\n", kernel.where.file_name(), kernel.source, copies[sources.unit_of.size()]),
        units.size());
    if (is_new) sources.units.push_back(kernel_preamble(node, database, init));
    const std::string body = installation(node);
    std::string& installer = installers[unit->first + body];
    if (installer.empty()) {
      std::string stem = node.function;
      std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
      installer = fmt::format("adf{}_{}", installers.size(), stem);
      sources.units[unit->second].text +=
          fmt::format("#line {}\nextern \"C\" void {}(uint32_t task) {{ {} }}\n", kernel.where.line(), installer, body);
    }
    sources.unit_of.push_back(unit->second);
    sources.installers.push_back(installer);
  }
  return sources;
}

}  // namespace steel_adf
