#include "backend/cores/generate.hpp"
#include "backend/designs.hpp"
#include "backend/lower.hpp"
#include "cli/command.hpp"
#include "cli/listing.hpp"

#include <filesystem>

namespace steel::cli {
namespace {

constexpr const char* output_option = "-o,--output";

/// The named design, or else the one for the newest NPU.
const ir::Design& choose_design(const std::vector<ir::Design>& designs, const std::vector<std::string>& wanted) {
  const ir::Design* chosen = nullptr;
  std::string names;
  for (const ir::Design& design : designs) {
    names += spell(names.empty() ? "" : ", ", design.target);
    if (!wanted.empty() && wanted[0] != spell(design.target)) continue;
    if (chosen == nullptr || design.target.generation > chosen->target.generation) chosen = &design;
  }
  if (chosen == nullptr) throw UsageError(fmt::format("the image has no such target, only {}", names));
  return *chosen;
}

int choose_sequence(const ir::Design& design, const std::vector<std::string>& wanted) {
  std::string names;
  for (int index = 0; index < design.sequences.size(); ++index) {
    const ir::Text& name = design.sequences[index].name;
    if (wanted.empty() || wanted[0] == name.view()) return index;
    names += spell(index == 0 ? "'" : ", '", name, "'");
  }
  throw UsageError(fmt::format("the image has no such sequence, only {}", names));
}

/// The sequence's shapes, with `extents` in place of the dynamic ones.
ir::Shapes fill_shapes(const ir::Sequence& sequence, const std::vector<std::string>& extents) {
  ir::Shapes shapes;
  std::size_t open = 0;
  for (const ir::Argument& argument : sequence.arguments) {
    shapes.push(argument.shape);
    for (std::int64_t& extent : shapes.back()) {
      if (extent != ir::dynamic_extent || ++open > extents.size()) continue;
      const auto number = parse_number<std::int64_t>(extents[open - 1]);
      if (!number) throw UsageError(fmt::format("the extent '{}' is not a whole number", extents[open - 1]));
      extent = *number;
    }
  }
  if (open != extents.size())
    throw UsageError(fmt::format("--extents needs one number for each dynamic extent and scalar argument: {}, not {}",
                                 open, extents.size()));
  return shapes;
}

void build(const Arguments& arguments) {
  const auto designs = read_as(arguments.at("IMAGE")[0], backend::read_image);
  const ir::Design& design = choose_design(designs, arguments.at("--target"));
  const int sequence = choose_sequence(design, arguments.at("--sequence"));
  const auto steps =
      backend::plan_call(design, sequence, fill_shapes(design.sequences[sequence], arguments.at("--extents")));
  const auto instructions = formats::write_instructions(backend::make_instructions(design, steps));

  const std::filesystem::path folder = arguments.at(output_option)[0];
  if (std::error_code error; std::filesystem::create_directories(folder, error), error)
    throw Error(fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
  const auto write = [&](const std::string& name, std::string_view content) {
    backend::replace_file(folder / name, content, backend::Durability::power);
  };
  if (!design.cores.empty()) {
    for (const ir::Core& core : design.cores)
      write(fmt::format("core_{}_{}.cpp", core.tile.col, core.tile.row), backend::generate_core(design, core.program));
    throw Error(
        fmt::format("the design has {}, whose machine code needs AMD's compiler Peano, which steel cannot "
                    "drive yet; only their sources were written to '{}'",
                    spell(base::counted(design.cores.size(), "core")), folder.string()));
  }
  write("design.xclbin", backend::as_text(formats::write_xclbin(backend::make_xclbin(design))));
  write("insts.bin", backend::as_text(instructions));
  fmt::print("wrote design.xclbin and insts.bin for {} to '{}'\n", spell(design.target), folder.string());
}

}  // namespace

Command build_command() {
  return {"build",
          "Turn an image into an xclbin, an instruction stream and the cores' sources",
          {{"IMAGE", "What steel::save wrote"},
           {output_option, "The folder to write to"},
           {"--target", "One of the image's targets, such as npu1; by default the newest", Arity::optional},
           {"--sequence", "The name of a Runtime; by default the first", Arity::optional},
           {"--extents", "The value of each dynamic extent and scalar argument, in order", Arity::many}},
          build};
}

}  // namespace steel::cli
