#include "backend/binaries.hpp"
#include "tools/cli/choices.hpp"
#include "tools/views/array_map.hpp"
#include "tools/views/mlir.hpp"

#include <steel/draw.hpp>

#include <fmt/core.h>

namespace libsteel::cli {
namespace {

constexpr Parameter picture_option{"-o,--output", "The SVG file to write"};

std::vector<ir::Design> designs_in(Bytes bytes) { return backend::Contents(bytes).designs; }

void mlir(const Arguments& arguments) {
  const auto designs = read_as(arguments.at("IMAGE")[0], designs_in);
  const ir::Design& design = choose_design(designs, arguments.at(target_option.name));
  const int sequence = choose_sequence(design, arguments.at(sequence_option.name));
  const ir::Shapes shapes = fill_shapes(design.sequences[sequence], arguments.at(extents_option.name));
  fmt::print("{}", views::write_mlir(design, sequence, shapes));
}

void show(const Arguments& arguments) {
  const std::vector<std::string>& target = arguments.at(target_option.name);
  Files files;
  files.reads(arguments.at("FILE")[0]);
  files.writes(arguments.at(picture_option.name)[0]);
  std::vector<ir::Design> designs;
  const auto xclbin = read_as(arguments.at("FILE")[0], [&](Bytes bytes) -> std::optional<formats::Xclbin> {
    if (formats::looks_like_xclbin(bytes)) return formats::read_xclbin(bytes);
    designs = designs_in(bytes);
    return std::nullopt;
  });
  if (xclbin && !target.empty())
    fail<UsageError>("--target goes with an image or a package: an xclbin holds one design");
  const views::ArrayMap map = xclbin ? views::map_of(*xclbin) : views::map_of(choose_design(designs, target));
  replace_file(arguments.at(picture_option.name)[0], views::draw(map), Durability::power);
}

std::vector<std::int64_t> numbers(const Arguments& arguments, const char* option) {
  std::vector<std::int64_t> all;
  for (const std::string& digits : arguments.at(option)) {
    const auto number = parse_number<std::int64_t>(digits);
    if (!number) fail<UsageError>("{} takes whole numbers, not '{}'", option, digits);
    all.push_back(*number);
  }
  return all;
}

void pattern(const Arguments& arguments) {
  const auto shape = numbers(arguments, "--shape"), sizes = numbers(arguments, "--sizes");
  const auto strides = numbers(arguments, "--strides"), offset = numbers(arguments, "--offset");
  if (shape.empty() || sizes.empty() || sizes.size() != strides.size())
    fail<UsageError>("a pattern needs --shape, --sizes, and as many --strides as sizes");
  ir::Pattern visits{offset.empty() ? 0 : offset[0], {}};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) visits.dims.push({sizes[axis], strides[axis]});
  views::draw_pattern(visits, shape, arguments.at(picture_option.name)[0]);
}

}  // namespace

Command mlir_command() {
  return {"mlir",
          "Print a design in the dialects of AMD's mlir-aie",
          {{"IMAGE", "An image or a package"}, target_option, sequence_option, extents_option},
          mlir};
}

Command show_command() {
  return {"show",
          "Draw the array, with its workers, routes and memory",
          {{"FILE", "An image, a package or an xclbin"}, picture_option, target_option},
          show};
}

Command pattern_command() {
  return {"pattern",
          "Draw the order in which an access pattern visits an array",
          {{"--shape", "The array's extents", Arity::many},
           {"--sizes", "The steps along each axis of the pattern, outermost first", Arity::many},
           {"--strides", "The elements that each of those steps moves by", Arity::many},
           {"--offset", "The first element; by default 0", Arity::optional},
           picture_option},
          pattern};
}

}  // namespace libsteel::cli
