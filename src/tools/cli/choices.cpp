#include "tools/cli/choices.hpp"

namespace libsteel::cli {

const ir::Design& choose_design(const std::vector<ir::Design>& designs, const std::vector<std::string>& wanted) {
  const ir::Design* chosen = nullptr;
  std::string names;
  for (const ir::Design& design : designs) {
    names += spell(names.empty() ? "" : ", ", design.target);
    if (!wanted.empty() && wanted[0] != spell(design.target)) continue;
    if (chosen == nullptr || design.target.generation > chosen->target.generation) chosen = &design;
  }
  if (chosen == nullptr) fail<UsageError>("the image has no such target, only {}", names);
  return *chosen;
}

int choose_sequence(const ir::Design& design, const std::vector<std::string>& wanted) {
  std::string names;
  for (int index = 0; index < design.sequences.size(); ++index) {
    const ir::Text& name = design.sequences[index].name;
    if (wanted.empty() || wanted[0] == name.view()) return index;
    names += spell(index == 0 ? "'" : ", '", name, "'");
  }
  fail<UsageError>("the image has no such sequence, only {}", names);
}

ir::Shapes fill_shapes(const ir::Sequence& sequence, const std::vector<std::string>& extents) {
  ir::Shapes shapes;
  std::size_t open = 0;
  for (const ir::Argument& argument : std::span(sequence.arguments.data(), sequence.passed())) {
    shapes.push(argument.shape);
    for (std::int64_t& extent : shapes.back()) {
      if (extent != ir::dynamic_extent || ++open > extents.size()) continue;
      const auto number = parse_number<std::int64_t>(extents[open - 1]);
      if (!number) fail<UsageError>("the extent '{}' is not a whole number", extents[open - 1]);
      extent = *number;
    }
  }
  if (open != extents.size())
    fail<UsageError>("--extents needs one number for each dynamic extent and scalar argument: {}, not {}", open,
                     extents.size());
  return shapes;
}

}  // namespace libsteel::cli
