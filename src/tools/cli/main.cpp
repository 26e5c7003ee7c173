#include "tools/cli/command.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

namespace {

using namespace libsteel::cli;

constexpr int failed = 1, wrong_usage = 2;

void add(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* const subcommand = app.add_subcommand(command.name, command.help);
  for (const Parameter& parameter : command.parameters) {
    const auto keep = [&values = arguments[parameter.name]](const CLI::results_t& given) {
      values = given;
      return true;
    };
    CLI::Option* const option = subcommand->add_option(parameter.name, CLI::callback_t(keep), parameter.help);
    option->required(parameter.arity == Arity::one);
    if (parameter.arity == Arity::many) option->expected(1, -1)->allow_extra_args();
  }
  subcommand->callback([&arguments, action = command.action] { action(arguments); });
}

int report(const char* message, int status) {
  fmt::print(stderr, "steel: {}\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Builds, runs and inspects designs for AMD Ryzen AI NPUs", "steel");
  app.set_version_flag("--version", "steel " STEEL_VERSION);
  app.require_subcommand(1);
  Arguments arguments;
  for (const Command& command : {build_command(), run_command(), inspect_command(), show_command(), pattern_command(),
                                 mlir_command(), intrinsics_command(), doctor_command()})
    add(app, command, arguments);

  try {
    app.parse(argc, argv);
    return std::fflush(stdout) == 0 ? 0 : report("cannot write to the standard output", failed);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_usage;
  } catch (const UsageError& error) {
    return report(error.what(), wrong_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", failed);
  } catch (const std::exception& error) {
    return report(error.what(), failed);
  }
}
