#include "adf/sources.hpp"

#include "adf/registry.hpp"
#include "backend/cores/toolchain.hpp"

#include <dlfcn.h>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <map>

namespace steel_adf {
namespace {

bool is_name(std::string_view text) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  return std::ranges::all_of(text, allowed);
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

Sources sources_of(const Network& network) {
  Sources sources;
  const std::vector<CompiledFile> files = compiled_files();
  std::map<std::string, int> units;
  std::map<std::string, std::string> installers;
  for (const Node& node : network.nodes) {
    const KernelRecord& kernel = *node.record;
    if (!is_name(kernel.initialization))
      fail("the initialization_function of kernel '{}' is not a function's name{}", node.name, at(kernel.where));

    const auto [unit, is_new] =
        units.emplace(fmt::format("{}\n{}", kernel.where.file_name(), kernel.source), units.size());
    if (is_new) {
      auto [text, folders] = kernel_preamble(node, files);
      folders.push_back(libsteel::backend::include_root() + "/steel/aie");
      sources.units.push_back({std::move(text), kernel.where, std::move(folders)});
    }
    const std::string body = fmt::format(
        "{}steel_adf_install(task, [](steel_adf::Queue* queues) {{ steel_adf::call(static_cast<{}>(&::{}), queues); "
        "}});",
        kernel.initialization.empty() ? "" : kernel.initialization + "(); ", boost::core::demangle(kernel.type),
        node.function);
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
