// From source to a first result: both moments of the compiler, the backend, the examples and the `steel` tool.
#include "backend/lower.hpp"
#include "base/disk.hpp"
#include "data.hpp"
#include "formats/read_image.hpp"
#include "lifetime.hpp"
#include "paths.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/designs.hpp"
#include "support/gemm_design.hpp"
#include "support/setting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace libsteel::bench {
namespace {

using Design = void (*)(Program&);

std::string path(const std::string& name) { return folder() + "/" + name; }
std::string text_of(const std::string& file) { return try_read_file(file).value_or(""); }

template <int Size>
void passthrough(Program& p) {
  const test::Copier<test::Ints<256>> copier{p};
  test::fill_and_drain<Size>(p, copier.in, copier.out);
}

void add_file(const std::string& name, const Goal& goal, const std::string& text) {
  add("constexpr/" + name, goal, [=](Row& row) {
    time_against_eigen_header(row, row.subject(compile_command(name, text)));
    row.check(text_of(path(name + ".o")).starts_with("\177ELF"));
  });
}

void add_files() {
  add_file("steel_hpp", {}, "#include <steel/steel.hpp>");
  add_file("ops_hpp", {}, "#include <steel/ops.hpp>");
  add_file("passthrough", {.speed = 1 / 1.25},
           shared.empty() ? R"(#include "support/designs.hpp"
    using namespace libsteel::test;
    auto image = steel::compile<[](steel::Program& p) {
      const Copier<Ints<256>> copier{p};
      fill_and_drain<1024>(p, copier.in, copier.out);
    }, steel::npu1, steel::npu2>();)"
                          : text_of(shared + "/api/passthrough.cpp"));
  add_file("gemm_on_32_cores", {.speed = 1.0 / 3}, R"(#include "support/gemm_design.hpp"
    auto image = steel::compile<libsteel::test::whole_array_gemm<512, 512, 512>, steel::npu2>();)");
  add_file("ops_gemm", {}, R"(#include <steel/ops/gemm.hpp>
    auto image = steel::compile<[](steel::Program& p) { steel::ops::Gemm<steel::bfloat16>::design(p); }, steel::npu2>();)");
  add_file("expression", {}, R"(#include <steel/expr.hpp>
    constexpr auto softmax = [](auto x) { auto e = exp(x - row_max(x)); return e / row_sum(e); };
    auto image = steel::compile<steel::traced<softmax, steel::Array<float, steel::dynamic, 512>>, steel::npu2>();)");
}

/// From the design function to the bytes of the xclbin and the instructions, cores aside.
void add_native(const std::string& name, const Goal& goal, Design function, const std::string& note = "") {
  add("native/" + name, goal, [=](Row& row) {
    std::vector<std::uint8_t> xclbin, instructions;
    time_against_empty_file(row, [&] {
      const ir::Design design = std::move(formats::read_image(compile(npu2, function).bytes())[0]);
      ir::Shapes shapes;
      for (const ir::Argument& argument : design.sequences[0].arguments) shapes.push(argument.shape);
      xclbin = formats::write_xclbin(backend::make_xclbin(design));
      instructions =
          formats::write_instructions(backend::make_instructions(design, host::plan_call(design, 0, shapes)));
    });
    row.note(note);
    row.check(formats::write_xclbin(formats::read_xclbin(xclbin)) == xclbin &&
              !formats::read_instructions(instructions).instructions.empty());
  });
}

/// Each set of flows that mlir-aie was given. steel must route what that routes.
void add_routing(const std::string& cases) {
  std::ifstream figures{cases + "figures.tsv"};
  std::string name, routed, ignored;
  std::getline(figures, ignored);
  for (double theirs = 0; figures >> name >> ignored >> routed >> ignored >> theirs;) {
    add("native/route/" + name, {}, [=](Row& row) {
      std::vector<std::pair<DmaChannel, DmaChannel>> flows;
      std::ifstream file{cases + name + ".flows"};
      for (DmaChannel a, b; file >> a.tile.col >> a.tile.row >> a.number >> b.tile.col >> b.tile.row >> b.number;)
        flows.emplace_back(a, b);
      bool refused = false;
      time_against_empty_file(row, [&] {
        try {
          compile(npu2, [&](Program& p) {
            for (const auto& [from, to] : flows) Flow{p, from, to};
          });
        } catch (const Error&) {
          refused = true;
        }
      });
      row.note(fmt::format("{}mlir-aie: {} s", refused ? "refused; " : "", theirs));
      row.check(!flows.empty() && (!refused || routed != "yes"));
    });
  }
}

/// A whole run of the program, which checks its own result.
void add_example(const std::string& name) {
  for (const bool cold : {true, false}) {
    add((cold ? "example/cold/" : "example/warm/") + name, {.seconds = cold ? 2.0 : 0}, [=](Row& row) {
      const Action run = row.subject({fmt::format("{}/{}", examples, name)});
      cold ? time_against_eigen_header(row, with_empty_cache(run)) : (run(), time_against_empty_file(row, run));
      row.check(!row.output().empty());
    });
  }
}

void write_tool_inputs(Row& row, std::int64_t words) {
  const auto data = random<std::int32_t>(device(), words, 1e9F);
  std::ofstream{path("in.bin")}.write(reinterpret_cast<const char*>(data.data()), 4 * words);
  save(compile(device().target(), passthrough<dynamic>), path("copy.steel"));
  save(compile(device().target(), test::no_core<256>), path("dma.steel"));
  save(compile(npu2, test::whole_array_gemm<512, 512, 512>), path("gemm.steel"));
  row.program(
      {tool, "build", "copy.steel", "--package", "copy.pkg", "--for", device().is_simulator() ? "simulator" : "npu"})();
  row.program({tool, "build", "dma.steel", "-o", "dma", "--extents", std::to_string(words), std::to_string(words)})();
}

/// The command writes `file`, or else prints, something that holds `sign`.
void add_tool(const std::string& name, std::vector<std::string> command, const std::string& file, const char* sign) {
  command.insert(command.begin(), tool);
  add("tool/" + name, {}, [=](Row& row) {
    write_tool_inputs(row, 256);
    row.time(row.subject(command), "cp", row.program({"cp", "gemm.steel", "copied"}));
    row.check((file.empty() ? row.output() : text_of(path(file))).find(sign) != std::string::npos);
  });
}

void add_tool_runs(const std::string& name, const std::vector<std::string>& files) {
  for (const auto& [size, bytes] : {std::pair{"/1KiB", 1 << 10}, {"/64MiB", 64 << 20}}) {
    std::vector<std::string> command{tool, "run", "in:in.bin", fmt::format("out:1:{}", bytes)};
    command.insert(command.begin() + 2, files.begin(), files.end());
    add("tool/" + name + size, {}, [=, bytes = bytes](Row& row) {
      write_tool_inputs(row, bytes / 4);
      row.time(row.subject(command), "cp", row.program({"cp", "--reflink=never", "in.bin", "copied"}));
      row.check(text_of(path("out1.bin")) == text_of(path("in.bin")));
    });
  }
}

void add_loads_of_files() {
  for (const bool packaged : {false, true}) {
    add(packaged ? "load/warm/package" : "load/warm/image", {.seconds = 10e-3}, [=](Row& row) {
      write_tool_inputs(row, 256);
      const Device on = device(0);
      const auto from = random<std::int32_t>(on, 256);
      auto to = random<std::int32_t>(on, 256);
      time_against_empty_file(row, [&] {
        (packaged ? on.load(load_package(path("copy.pkg"))) : on.load(load_image(path("copy.steel"))))(from, to);
      });
      row.check(std::ranges::equal(from, to));
    });
  }
}

void add_rows() {
  add_files();
  add_native("passthrough", {.seconds = 1e-3}, passthrough<1024>, "mlir-aie: 0.20 s");
  add_native("gemm_on_32_cores/512", {.seconds = 20e-3}, test::whole_array_gemm<512, 512, 512>, "mlir-aie: 7.3 s");
  add_native("gemm_on_32_cores/4096", {.seconds = 20e-3}, test::whole_array_gemm<4096, 4096, 4096>);
  add("native/8192_rows", {}, [](Row& row) {
    std::size_t bytes = 0;
    row.time([&] { bytes = compile(npu2, test::whole_array_gemm<8192, 512, 512>).bytes().size(); }, "512 rows",
             [] { compile(npu2, test::whole_array_gemm<512, 512, 512>); });
    row.check(bytes > 0);
  });
  if (!shared.empty())
    for (const char* const cases : {"/reference/routing/", "/reference/routing/dense/"}) add_routing(shared + cases);

  add_tool("build", {"build", "dma.steel", "-o", "built", "--extents", "256", "256"}, "built/design.xclbin", "xclbin2");
  add_tool("build_package", {"build", "copy.steel", "--package", "built.pkg", "--for", "simulator"}, "built.pkg",
           "stpkg");
  add_tool("inspect", {"inspect", "gemm.steel"}, "", "core31");
  add_tool("show", {"show", "gemm.steel", "-o", "map.svg"}, "map.svg", "</svg>");
  add_tool("mlir", {"mlir", "gemm.steel"}, "", "aie.device");
  add_tool_runs("run_package", {"copy.pkg"});
  add_tool_runs("run_xclbin", {"dma/design.xclbin", "dma/insts.bin"});

  for (const char* const name : {"copy", "softmax", "llama2", "adf/fir"}) add_example(name);
  add_loads_of_files();
}

const Section section{1, add_rows};

}  // namespace

std::vector<std::string> compile_command(const std::string& name, const std::string& text) {
  std::ofstream{path(name + ".cpp")} << text << '\n';
  std::vector<std::string> command = compiler;
  command.insert(command.end(), {"-O2", "-c", name + ".cpp"});
  return command;
}

void time_against_empty_file(Row& row, const Action& action) {
  row.time(action, "c++ on no code", row.program(compile_command("empty", "")));
}

void time_against_eigen_header(Row& row, const Action& action) {
  row.time(action, "c++ on Eigen/Dense", row.program(compile_command("eigen", "#include <Eigen/Dense>")));
}

Action with_empty_cache(Action action) {
  return [action = std::move(action)] {
    static int made = 0;
    const test::Setting cache{"STEEL_CACHE", path(fmt::format("cache{}", made++))};
    action();
  };
}

}  // namespace libsteel::bench
