// Derives the figures of expr/compiler/code_sizes.hpp again.
#include "expr/compiler/code_sizes.hpp"

#include "backend/cores/generate.hpp"
#include "backend/cores/jobs.hpp"
#include "backend/timing/sizes.hpp"
#include "base/disk.hpp"
#include "expr/compiler/cores.hpp"
#include "formats/read_image.hpp"
#include "support/support.hpp"

#include <steel/expr.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <regex>

namespace libsteel::test {
namespace {

using arrays::CodeFigure;

/// Another version of Clang moves a figure a little. The estimate's margin covers this much.
constexpr double drift = 1.03;

std::vector<std::string> assemblies_of(Generation generation, const std::vector<std::string>& sources) {
  const backend::Toolchain clang = backend::timed_toolchain(generation, {});
  std::vector<backend::Job> jobs;
  for (const std::string& source : sources) {
    jobs.push_back({{{"sized.cpp", source}}, clang.compile_flags, true, [](std::string_view) { return "sized.cpp"; }});
    // The code is not run, so it is for one processor, and the figures are the same on every host.
    jobs.back().arguments.insert(jobs.back().arguments.end(), {"-march=x86-64-v4", "-c", "sized.cpp"});
  }
  std::vector<std::string> all;
  for (backend::Product& product : backend::run_jobs(clang, jobs)) all.push_back(std::move(product.bytes));
  return all;
}

int bytes_of(const std::string& assembly, std::string_view entry, Generation generation) {
  const timing::CodeSize size = timing::code_size(assembly, entry, generation);
  CHECK_MESSAGE(!size.needs_library, std::string(entry), " calls a library, whose size is unknown");
  return size.bytes;
}

void check(const CodeFigure& stated, const CodeFigure& found) {
  const std::string line = fmt::format(R"({{"{}", {}, {}}},)", found.name, found.on_npu1, found.on_npu2);
  if (found.on_npu1 != stated.on_npu1 || found.on_npu2 != stated.on_npu2) fmt::print("    {}\n", line);
  CHECK_MESSAGE((found.on_npu1 <= stated.on_npu1 * drift && found.on_npu2 <= stated.on_npu2 * drift),
                "it has outgrown its figure, which should be ", line);
}

/// The walker's source as Peano gets it, without the simulator's parts.
std::string walker_source(Target target, int primitives, int parameters) {
  arrays::Plan plan{arrays::Fabric::choose(target, false, 0)};
  plan.fabric.table_bytes = 4096;
  plan.parameters.resize(parameters);
  arrays::Table table;
  table.words.resize(plan.fabric.table_bytes / 2);
  for (int index = 0; index < primitives; ++index) table.primitives.push(base::text("primitive", index));
  table.holders.resize(primitives, 1);
  const Image image = compile(target, [&](Program& program) {
    ir::Builder& builder = builder_of(program);
    const arrays::Cores cores{builder, plan, table};
    builder.add_sequence({"main"}, [&] {
      const int extents[] = {16};
      const ir::ArgumentId tensor = builder.add_tensor(ir::Access::in_out, {ir::Scalar::i32, 4}, extents);
      ir::TracedPattern nothing;
      nothing.axes[nothing.rank++] = {{{}, 0}, {{}, 1}};
      for (const auto parameter : cores.parameters)
        builder.set(parameter, ir::Scalar::i32, builder.constant(ir::Scalar::i32, 0));
      for (int way = 0; way < 3; ++way)
        for (const auto end : cores.host[way]) builder.transfer(end, {way < 2, tensor, nothing, {}});
    });
  });
  return "#undef STEEL_SIMULATED\n#undef STEEL_TIMED\n" +
         backend::generate_core(formats::read_image(image.bytes())[0], 0);
}

TEST_CASE("each primitive has a figure") {
  // A primitive is a function at the start of a line that is not forced inline.
  const std::regex function(R"(\n(?:inline )?void (\w+)\()");
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(backend::include_root() + "/steel/kernels")) {
    if (!file.path().filename().native().starts_with("primitive_")) continue;
    const std::string text = libsteel::read_file(file.path());
    for (std::sregex_iterator at(text.begin(), text.end(), function); at != std::sregex_iterator(); ++at, ++count) {
      const std::string name = (*at)[1];
      const auto is_its = [&](const CodeFigure& figure) {
        return figure.name.substr(0, figure.name.find('<')) == name;
      };
      CHECK_MESSAGE(std::ranges::any_of(arrays::primitive_figures, is_its), "add a line {\"", name,
                    "\", 1, 1} for each instance, and run this test for the figures");
    }
  }
  CHECK(count > 20);
}

TEST_CASE("no primitive has outgrown its figure") {
  std::vector<CodeFigure> found(std::begin(arrays::primitive_figures), std::end(arrays::primitive_figures));
  for (const Generation generation : {Generation::npu1, Generation::npu2}) {
    // Those of a header are compiled together, as reading the AIE API takes longer than most of them do.
    std::map<std::string_view, std::size_t> units;
    std::vector<std::string> sources;
    for (const CodeFigure& figure : found) {
      const auto [unit, fresh] = units.try_emplace(arrays::header_of(figure.name), sources.size());
      if (fresh) sources.emplace_back();
      if (figure.on(generation) > 0) sources[unit->second] += arrays::source_of(figure.name).view();
    }
    const std::vector<std::string> assemblies = assemblies_of(generation, sources);
    for (CodeFigure& figure : found)
      if (int& bytes = generation == Generation::npu1 ? figure.on_npu1 : figure.on_npu2; bytes > 0)
        bytes = bytes_of(assemblies[units.at(arrays::header_of(figure.name))], arrays::symbol_of(figure.name).view(),
                         generation);
  }
  for (std::size_t index = 0; index < found.size(); ++index) check(arrays::primitive_figures[index], found[index]);
}

TEST_CASE("the walker has not outgrown its figures") {
  constexpr int few = 4, primitives = 32, parameters = 8;
  CodeFigure walker{"walker"}, call{"call"}, parameter{"parameter"};
  for (const Target target : {npu1, npu2}) {
    std::vector<int> bytes;
    for (const std::string& assembly :
         assemblies_of(target.generation, {walker_source(target, few, 0), walker_source(target, few + primitives, 0),
                                           walker_source(target, few, parameters)}))
      bytes.push_back(bytes_of(assembly, "main", target.generation));
    const auto own = target.generation == Generation::npu1 ? &CodeFigure::on_npu1 : &CodeFigure::on_npu2;
    call.*own = base::divide_up(bytes[1] - bytes[0], primitives);
    parameter.*own = base::divide_up(bytes[2] - bytes[0], parameters);
    walker.*own = bytes[0] - few * (bytes[1] - bytes[0]) / primitives;
  }
  check(arrays::walker_figure, walker);
  check(arrays::call_figure, call);
  check(arrays::parameter_figure, parameter);
}

}  // namespace
}  // namespace libsteel::test
