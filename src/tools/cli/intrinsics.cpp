#include "tools/cli/command.hpp"

#include <steel/expr/registry.hpp>

#include <fmt/core.h>

namespace libsteel::cli {
namespace {

void intrinsics(const Arguments& arguments) {
  const expr::Registry registry;
  const std::vector<std::string>& name = arguments.at("NAME");
  if (name.empty()) {
    for (const auto& entry : registry) fmt::print("{:<37} {}\n", entry.signature, entry.comment);
    return;
  }
  const auto* const entry = registry.find(name[0]);
  if (entry == nullptr) fail("there is no intrinsic '{}'; `steel intrinsics` lists them", name[0]);
  fmt::print("{}\n{}\n{}", entry->signature, entry->comment, ir::print(entry->body).view());
}

}  // namespace

Command intrinsics_command() {
  return {"intrinsics",
          "List the intrinsics of array expressions",
          {{"NAME", "One to print with its body", Arity::optional}},
          intrinsics};
}

}  // namespace libsteel::cli
