#include "backend/cores/build.hpp"
#include "backend/binaries.hpp"
#include "backend/cores/generate.hpp"
#include "backend/cores/kernels.hpp"
#include "backend/cores/pack.hpp"
#include "backend/lower.hpp"
#include "formats/read_image.hpp"
#include "runtime/schedule/planner.hpp"
#include "tools/cli/choices.hpp"
#include "tools/cli/command.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace libsteel::cli {
namespace {

constexpr const char* output_option = "-o,--output";

void write(Files& files, const std::filesystem::path& file, std::string_view content) {
  files.writes(file);
  replace_file(file, content, Durability::power);
}

void write_folder(const std::vector<ir::Design>& designs, const Arguments& arguments, Files& files) {
  const ir::Design design = backend::with_rounding_decided(choose_design(designs, arguments.at("--target")));
  const int sequence = choose_sequence(design, arguments.at("--sequence"));
  const auto steps =
      host::plan_call(design, sequence, fill_shapes(design.sequences[sequence], arguments.at("--extents")));
  const formats::InstructionStream stream = backend::make_instructions(design, steps);
  const auto instructions = formats::write_instructions(stream);

  const std::filesystem::path folder = arguments.at(output_option)[0];
  if (std::error_code error; std::filesystem::create_directories(folder, error), error)
    fail("cannot make the folder '{}': {}", folder.string(), error.message());
  const auto core_file = [&](const ir::CoreConfig& core, const char* ending) {
    return folder / fmt::format("core_{}_{}.{}", core.tile.col, core.tile.row, ending);
  };
  // The sources come first: they are of use even if they cannot be compiled.
  for (const ir::CoreConfig& core : design.cores)
    write(files, core_file(core, "cpp"), backend::generate_core(design, core.program));
  const std::vector<std::string> executables = backend::build_machine_code(design).files;
  for (int index = 0; index < design.cores.size(); ++index)
    write(files, core_file(design.cores[index], "elf"), executables[index]);

  write(files, folder / "design.xclbin", as_text(formats::write_xclbin(backend::make_xclbin(design, executables))));
  write(files, folder / "insts.bin", as_text(instructions));
  write(files, folder / "insts.elf", as_text(formats::write_instructions_elf(stream)));
  fmt::print("wrote design.xclbin, insts.bin and insts.elf for {} to '{}'\n", spell(design.target), folder.string());
  if (const ir::Sequence& called = design.sequences[sequence]; called.has_scratch())
    fmt::print("buffer {} is scratch memory, of at least {} bytes\n", called.tensors() - 1,
               host::scratch_bytes(called, steps));
}

backend::PackOptions pack_options(const Arguments& arguments) {
  const std::vector<std::string>& device = arguments.at("--for");
  if (!device.empty() && device[0] != "npu" && device[0] != "simulator")
    fail<UsageError>("--for takes npu or simulator, not '{}'", device[0]);
  std::set<std::string> cpus;
  for (const std::string& cpu : arguments.at("--cpu")) {
    if (cpu != "any" && std::ranges::count(backend::cpu_levels, cpu) == 0)
      fail<UsageError>("--cpu takes any, x86-64-v2, x86-64-v3 or x86-64-v4, not '{}'", cpu);
    cpus.insert(cpu == "any" ? "" : cpu);
  }
  backend::PackOptions options;
  if (!cpus.empty()) options.cpus.assign(cpus.begin(), cpus.end());
  options.npu = device.empty() || device[0] == "npu";
  if (!device.empty() && options.npu) options.cpus.clear();
  return options;
}

/// The variable in a header is named after the file.
std::string variable_for(const std::filesystem::path& header) {
  std::string name = header.stem();
  if (!backend::is_identifier(name))
    fail<UsageError>("--embed names the variable after the file, but '{}' is not an identifier", name);
  return name;
}

std::string header_for(const std::string& variable, Bytes package) {
  std::string numbers;
  for (std::size_t at = 0; at < package.size(); ++at)
    numbers += std::to_string(package[at]) + (at % 32 == 31 ? ",\n" : ",");
  return fmt::format(
      "// A package, written by `steel build`.\n#pragma once\n\n#include <steel/package.hpp>\n\n"
      "inline constexpr std::uint8_t {0}_bytes[] = {{\n{1}}};\n"
      "inline constinit const steel::Package {0}{{steel::Bytes{{{0}_bytes}}}};\n",
      variable, numbers);
}

void build(const Arguments& arguments) {
  const std::vector<std::string>&file = arguments.at("--package"), &header = arguments.at("--embed");
  const bool packing = !file.empty() || !header.empty(), loose = !arguments.at(output_option).empty();
  if (!packing && !loose) fail<UsageError>("name what to write, with --output, --package or --embed");
  for (const char* option : {"--target", "--sequence", "--extents"})
    if (!loose && !arguments.at(option).empty())
      fail<UsageError>("{} goes with --output: a package holds all of an image", option);
  const backend::PackOptions options = pack_options(arguments);
  const std::string variable = header.empty() ? "" : variable_for(header[0]);

  std::vector<std::uint8_t> image;
  const auto designs = read_as(arguments.at("IMAGE")[0], [&](Bytes bytes) {
    image.assign(bytes.begin(), bytes.end());
    return formats::read_image(bytes);
  });
  Files files;
  files.reads(arguments.at("IMAGE")[0]);
  if (loose) write_folder(designs, arguments, files);
  if (!packing) return;
  const std::vector<std::uint8_t> package = backend::build_package(image, options);
  if (!file.empty()) write(files, file[0], as_text(package));
  if (!header.empty()) write(files, header[0], header_for(variable, package));
}

}  // namespace

Command build_command() {
  return {
      "build",
      "Turn an image into a package, or into an xclbin, an instruction stream and the cores' sources",
      {{"IMAGE", "What steel::save wrote"},
       {"--package", "The package to write", Arity::optional},
       {"--embed", "A C++ header to write, which holds the package in a variable of the file's name", Arity::optional},
       {"--for", "npu or simulator: the one device that the package has cores for; by default both", Arity::optional},
       {"--cpu", "What the simulator's cores are built for: any (the default), x86-64-v2, -v3, -v4, or several",
        Arity::many},
       {output_option, "The folder to write the xclbin and the rest to", Arity::optional},
       target_option,
       sequence_option,
       extents_option},
      build};
}

}  // namespace libsteel::cli
