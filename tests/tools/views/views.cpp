#include "backend/lower.hpp"
#include "formats/read_image.hpp"
#include "support/gemm_design.hpp"
#include "support/process.hpp"
#include "support/support.hpp"
#include "tools/views/array_map.hpp"
#include "tools/views/designs.hpp"
#include "tools/views/mlir.hpp"
#include "tools/views/svg.hpp"

#include <steel/draw.hpp>

#include <regex>
#include <set>
#include <sstream>

namespace libsteel::test {
namespace {

ir::Design placed(const auto& design) { return formats::read_image(compile(npu2, design).bytes())[0]; }

/// Every dynamic extent is `extent`.
std::string mlir_of(const ir::Design& design, int extent = 0) {
  ir::Shapes shapes;
  for (const ir::Argument& argument : design.sequences[0].arguments) {
    shapes.push(argument.shape);
    for (std::int64_t& one : shapes.back()) one = one == ir::dynamic_extent ? extent : one;
  }
  return views::write_mlir(design, 0, shapes);
}

int count(std::string_view text, std::string_view part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

/// Each pair of a source and a sink.
std::set<std::string> links_of(const views::ArrayMap& map) {
  std::set<std::string> links;
  for (const views::Route& route : map.routes)
    for (const views::Endpoint sink : route.sinks)
      links.emplace(base::text(route.source.tile, route.source.port, " to ", sink.tile, sink.port).view());
  return links;
}

/// The lines that set a kernel's modes have the form of any other kernel's, but have not been through mlir-aie.
std::string without_modes(const std::string& text) {
  std::istringstream lines(text);
  std::string rest;
  for (std::string line; std::getline(lines, line);)
    if (line.find("steel_start_in_mode") == std::string::npos) rest += line + "\n";
  return rest;
}

/// With the sequence as a set of lines, which leaves out the order of its tasks and waits, and which tasks are freed
/// without a wait.
std::string in_any_order(const std::string& text) {
  const std::size_t sequence = text.find("aie.runtime_sequence");
  std::istringstream lines(std::regex_replace(text.substr(sequence), std::regex("%task[0-9]+"), "%task"));
  std::set<std::string> forms;
  for (std::string line; std::getline(lines, line);)
    if (line.find("dma_free_task") == std::string::npos) forms.insert(line);
  std::string all = text.substr(0, sequence);
  for (const std::string& form : forms) all += form + "\n";
  return all;
}

// A change here must pass mlir-aie again, as docs/mlir.md describes.
TEST_CASE("the MLIR is the text that mlir-aie accepted") {
  CHECK(without_modes(mlir_of(placed(streams))) == read_text(STEEL_ACCEPTED "/accepted/streams.mlir"));
  CHECK(in_any_order(mlir_of(placed(moves), 9)) == in_any_order(read_text(STEEL_ACCEPTED "/accepted/moves.mlir")));
  CHECK(without_modes(mlir_of(placed(computes))) == read_text(STEEL_ACCEPTED "/accepted/computes.mlir"));
}

TEST_CASE("an exported kernel starts in its mode") {
  const std::string text = mlir_of(placed(streams));
  CHECK_CONTAINS(text, "func.call @steel_start_in_mode_");
  CHECK_CONTAINS(text, "() attributes {link_with = \"steel_modes.o\"}");
}

TEST_CASE("a name stays text in MLIR") {
  const std::string text = mlir_of(placed(moves), 1);
  CHECK_CONTAINS(text, R"(aie.shim_dma_allocation @"9 <a href=\22x\22>&\5C '\0A\FF \C3\A9_)");
  CHECK_CONTAINS(text, R"(sym_name = "_9__a_href__x___________)");
}

TEST_CASE("what mlir-aie cannot express is refused") {
  CHECK_ERROR(mlir_of(placed([](Program& p) {
                using Pairs = Array<std::int32_t, 521, 2>;
                const ObjectFifo<Pairs> in{p, "in"};
                const auto turned = TensorAccessPattern<Pairs>{}.permute({1, 0});
                fill_and_drain<Pairs::size>(p, in, in.cons().forward("out").to_stream(turned));
              })),
              "fifo 'out' has an access pattern with too many dimensions");
  ir::Design design = placed(moves);
  design.channels[0].chain[0].continues = true;
  CHECK_ERROR(mlir_of(design, 1), "has packets that span several descriptors, which mlir-aie cannot express");
}

TEST_CASE("a name stays text in a picture") {
  CHECK(views::escape(hostile_name) == "9 &#60;a href=&#34;x&#34;&#62;&#38;\\ &#39;&#65533;&#65533; &#233;");
  CHECK(views::escape("\xC3\xA9\xC3\xA9\xC3\xA9", 2) == "&#233;&#8230;");
  CHECK(views::escape("ab", 2) == "ab");
  for (const auto design : {moves, computes}) {
    const std::string svg = views::draw(views::map_of(placed(design)));
    CHECK_CONTAINS(svg, views::escape(hostile_name));
    CHECK(count(svg, "<a ") == 0);
  }
}

TEST_CASE("the map of the 32-core GEMM names every worker, and its registers give the same routes") {
  const ir::Design design = placed(whole_array_gemm<512, 512, 512>);
  const views::ArrayMap named = views::map_of(design), read = views::map_of(backend::make_xclbin(design));
  const std::string svg = views::draw(named);
  for (int core = 0; core < 32; ++core) CHECK(count(svg, fmt::format(">core{}<", core)) == 1);
  CHECK(count(svg, ": 8192 bytes at") == 32 * 6 + 12 * 2);
  CHECK(links_of(named).size() == 4 + 8 + 8 + 3 * 32);
  CHECK((links_of(read) == links_of(named)));
  for (const ir::CoreConfig& core : design.cores) {
    CHECK(read.at(core.tile).runs);
    CHECK(read.at(core.tile).blocks.size() == 6);
  }
}

TEST_CASE("memory that two cores share is drawn as a link") {
  const views::ArrayMap map = views::map_of(placed([](Program& p) {
    const ObjectFifo<Ints<16>> in{p, "in"}, between{p, "between"}, out{p, "out"};
    Worker{p, "A", copy_body, in.cons(), between.prod()}.at({0, 2});
    Worker{p, "B", copy_body, between.cons(), out.prod()}.at({0, 3});
    fill_and_drain<16>(p, in, out);
  }));
  REQUIRE(map.shares.size() == 1);
  CHECK(map.topics[map.shares[0].topic].name == "between");
  CHECK(map.routes.size() == 2);
  CHECK(count(views::draw(map), "<circle") == 1);
}

TEST_CASE("a pattern's picture numbers its visits") {
  const TemporaryFolder folder;
  draw(TensorAccessPattern<Array<int, 2, 3>>{}.permute({1, 0}), folder / "small.svg");
  std::string numbers;
  const std::string small = read_text(folder / "small.svg");
  for (auto at = small.find("</text>"); at != std::string::npos; at = small.find("</text>", at + 1))
    if (small[at - 2] == '>') numbers += small[at - 1];
  CHECK(numbers == "024135");

  const TensorAccessPattern<Array<int, 512, 512>> large;
  draw(large.tile({64, 64}), folder / "large.svg");
  CHECK_CONTAINS(read_text(folder / "large.svg"), "a number starts a run of 4096 visits; a cell is 4 by 4 elements");
  CHECK_ERROR(draw(large.tile({5, 5}), folder / "bad.svg"), "a tile does not divide its axis");
  CHECK_ERROR(draw(large.repeat(65), folder / "bad.svg"), "at most 16777216 visits");
}

TEST_CASE("the tool") {
  const TemporaryFolder folder;
  const auto tool = [&](int status, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), STEEL_TOOL);
    const Outcome outcome = run_program(std::move(arguments), folder.path());
    CHECK_MESSAGE(outcome.status == status, outcome.err);
    return status == 0 ? outcome.out : outcome.err;
  };
  const auto picture = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"-o", "p.svg"});
    tool(0, std::move(arguments));
    return read_text(folder / "p.svg");
  };
  save(compile({npu1, npu2}, moves), folder / "image");
  tool(0, {"build", "image", "--package", "package", "-o", ".", "--extents", "1"});

  CHECK(tool(0, {"mlir", "package", "--extents", "3"}) == mlir_of(placed(moves), 3));
  CHECK_CONTAINS(tool(0, {"mlir", "image", "--target", "npu1", "--extents", "1"}), "aie.device(npu1)");
  CHECK_CONTAINS(tool(2, {"mlir", "image"}), "--extents needs one number");

  CHECK(picture({"show", "package"}) == picture({"show", "image"}));
  CHECK_CONTAINS(picture({"show", "image", "--target", "npu1"}), ">npu1, 0 workers<");
  CHECK_CONTAINS(picture({"show", "design.xclbin"}), ">xclbin, 8 columns, 0 cores<");
  CHECK_CONTAINS(tool(1, {"show", "insts.bin", "-o", "p.svg"}), "insts.bin: ");

  CHECK_CONTAINS(picture({"pattern", "--shape", "4", "4", "--sizes", "4", "--strides", "5"}), ">4 visits,");
  CHECK_CONTAINS(tool(1, {"pattern", "--shape", "4", "--sizes", "3", "--strides", "2", "-o", "p.svg"}),
                 "the pattern leaves its array of 4 elements");
  CHECK_CONTAINS(tool(2, {"pattern", "--shape", "4", "--sizes", "3", "-o", "p.svg"}), "as many --strides as sizes");
}

TEST_SUITE("reference") {
  TEST_CASE("the map of each of AMD's xclbins has the cores and the flows of its MLIR") {
    int compared = 0;
    for (const char* group : {"reference/dma", "reference/designs"})
      for (const std::string& folder : shared_folders(group)) {
        INFO(folder);
        const views::ArrayMap map = views::map_of(formats::read_xclbin(read_file(folder + "/design.xclbin")));
        const std::string source = read_text(folder + "/design.mlir");
        CHECK(count(views::draw(map), ">core<") == count(source, "aie.core("));
        CHECK(std::ssize(map.cascades) == count(source, "aie.cascade_flow("));
        if (count(source, "aie.objectfifo") != 0) continue;
        CHECK(std::ssize(links_of(map)) == count(source, "aie.flow(") + count(source, "aie.packet_dest<"));
        ++compared;
      }
    CHECK(compared >= 8);
  }
}

}  // namespace
}  // namespace libsteel::test
