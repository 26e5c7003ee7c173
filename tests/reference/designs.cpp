// Our versions of the designs that AMD's compiler built, against its output.
#include "backend/lower.hpp"
#include "reference/meaning.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/gemm_design.hpp"
#include "support/running.hpp"

#include <steel/target/registers.hpp>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

namespace libsteel::test {
namespace {

template <int Size>
using Halves = Array<bfloat16, Size>;

/// Holds one object of each end while a kernel runs. Nothing here depends on what a core computes.
constexpr auto any_body = [](Core&, auto... ends) {
  (ends.acquire(), ...);
  (ends.release(), ...);
};

/// Pins to AMD's tiles, or not at all.
struct Pins {
  bool on = false;
  constexpr Coord operator()(int col, int row) const { return on ? Coord{col, row} : ir::unpinned; }
};

template <class Chunk, int Total>
void one_core(Program& p, Pins at) {
  const ObjectFifo<Chunk> src{p, "src"}, dst{p, "dst"};
  Worker{p, "core", any_body, src.cons(), dst.prod()}.at(at(0, 2));
  fill_and_drain<Total>(p, src.host_at(at(0, 0)), dst.host_at(at(0, 0)));
}

template <int Columns>
void add(Program& p, Pins at) {
  using Data = Array<bfloat16, Columns, 1024>;
  auto lhs = object_fifos<Halves<256>>(p, "lhs", Columns), rhs = object_fifos<Halves<256>>(p, "rhs", Columns);
  auto sum = object_fifos<Halves<256>>(p, "sum", Columns);
  for (int i = 0; i < Columns; ++i)
    Worker{p, {"core", i}, any_body, lhs[i].cons(), rhs[i].cons(), sum[i].prod()}.at(at(i, 2));
  Runtime{p, [&](In<Data> a, In<Data> b, Out<Data> c) {
            for (int i = 0; i < Columns; ++i) {
              lhs[i].host_at(at(i, 0)).fill(a, a.pattern().at(0, i));
              rhs[i].host_at(at(i, 0)).fill(b, b.pattern().at(0, i));
            }
            for (int i = 0; i < Columns; ++i) sum[i].host_at(at(i, 0)).drain(c, c.pattern().at(0, i));
          }};
}

void scale(Program& p, Pins at) {
  const ObjectFifo<Halves<256>> src{p, "src"}, dst{p, "dst"};
  const ObjectFifo<Ints<1>> factor{p, "factor", 1};
  auto body = [](Core& core, auto weights, auto from, auto to) {
    weights.acquire();
    for (auto chunk : core.loop(4)) any_body(core, from, to);
    weights.release();
  };
  Worker{p, "core", body, factor.cons(), src.cons(), dst.prod()}.at(at(0, 2));
  Runtime{p, [&](In<Halves<1024>> a, In<Ints<1>> f, Out<Halves<1024>> c) {
            factor.host_at(at(0, 0)).fill(f);
            src.host_at(at(0, 0)).fill(a);
            dst.host_at(at(0, 0)).drain(c);
          }};
}

void split_join(Program& p, Pins at) {
  const ObjectFifo<Halves<4096>> src{p, "src"}, dst{p, "dst"};
  auto parts = src.cons().at(at(0, 1)).split<Halves<1024>>();
  auto done = dst.prod().at(at(0, 1)).join<Halves<1024>>();
  for (int i = 0; i < 4; ++i) Worker{p, {"core", i}, any_body, parts[i].cons(), done[i].prod()}.at(at(0, 2 + i));
  fill_and_drain<4096>(p, src.host_at(at(0, 0)), dst.host_at(at(0, 0)));
}

void pipeline(Program& p, Pins at) {
  const ObjectFifo<Halves<256>> src{p, "src"}, between{p, "between"}, dst{p, "dst"};
  Worker{p, "scale", any_body, src.cons(), between.prod()}.at(at(0, 2));
  Worker{p, "relu", any_body, between.cons(), dst.prod()}.at(at(0, 3));
  fill_and_drain<1024>(p, src.host_at(at(0, 0)), dst.host_at(at(0, 0)));
}

void sliding_window(Program& p, Pins) {
  const ObjectFifo<Array<std::int8_t, 320>> src{p, "src"}, rows{p, "rows", 4}, dst{p, "dst"};
  auto filter = [](Core& core, auto from, auto to) {
    from.acquire(2);
    any_body(core, to);
    for (auto row : core.loop(18)) {
      from.acquire(3);
      any_body(core, to);
      from.release();
    }
    any_body(core, to);
    from.release(2);
  };
  Worker{p, "prepare", any_body, src.cons(), rows.prod()};
  Worker{p, "filter", filter, rows.cons(), dst.prod()};
  fill_and_drain<6400>(p, src, dst);
}

void cascade(Program& p, Pins) {
  const ObjectFifo<Ints<192>> west{p, "west"}, east{p, "east"}, sum{p, "sum"};
  auto body = [](Core& core, const auto& kernel, auto... ends) {
    (ends.acquire(), ...);
    core.call(kernel);
    (ends.release(), ...);
  };
  const Worker put{p, "put", body, Kernel<>{"put", prebuilt({})}.cascades(0, 12), west.cons()};
  const Worker get{p, "get", body, Kernel<>{"get", prebuilt({})}.cascades(12, 0), east.cons(), sum.prod()};
  CascadeFlow{p, put, get};
  Runtime{p, [&](In<Ints<1152>> a, In<Ints<1152>> b, Out<Ints<1152>> c) {
            west.fill(a);
            east.fill(b);
            sum.drain(c);
          }};
}

void runtime_parameters(Program& p, Pins) {
  const ObjectFifo<Ints<160>> src{p, "src"}, dst{p, "dst"};
  const Parameter<std::int32_t> gain{p, "gain"}, bias{p, "bias"};
  auto body = [](Core& core, auto from, auto to, auto times, auto plus) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(160)) y[i] = x[i] * times + plus;
    from.release();
    to.release();
  };
  Worker{p, "core", body, src.cons(), dst.prod(), gain, bias};
  Runtime{p, [&](In<Ints<960>> a, Out<Ints<960>> c) {
            gain.set(37);
            bias.set(1205);
            src.fill(a);
            dst.drain(c);
          }};
}

void gemm(Program& p, Pins) { whole_array_gemm<512, 512, 512>(p); }

struct Version {
  void (*design)(Program&, Pins);
  bool pinnable = false;
};

const std::map<std::string, Version> versions = {
    {"passthrough", {one_core<Ints<256>, 1024>, true}},
    {"add", {add<1>, true}},
    {"scale", {scale, true}},
    {"add_4col", {add<4>, true}},
    {"split_join", {split_join, true}},
    {"relu", {one_core<Halves<256>, 2048>, true}},
    {"pipeline", {pipeline, true}},
    {"sliding_window", {sliding_window}},
    {"cascade", {cascade}},
    {"runtime_parameters", {runtime_parameters}},
    {"gemm_npu1", {gemm}},
    {"gemm_npu2", {gemm}},
};

formats::InstructionStream instructions_of(const ir::Design& design) {
  ir::Shapes shapes;
  for (const ir::Argument& argument : design.sequences[0].arguments) shapes.push(argument.shape);
  return backend::make_instructions(design, host::plan_call(design, 0, shapes));
}

/// The rows of a table of figures, by the names of their columns.
std::vector<std::map<std::string, std::string>> read_figures(const std::string& relative) {
  std::istringstream table{read_text(shared_path(relative))};
  std::string line;
  std::vector<std::string> columns;
  std::getline(table, line);
  for (std::istringstream header{line}; header >> line;) columns.push_back(line);
  std::vector<std::map<std::string, std::string>> rows;
  while (table >> std::ws, !table.eof()) {
    rows.emplace_back();
    for (const std::string& column : columns) table >> rows.back()[column];
  }
  return rows;
}

TEST_SUITE("reference") {
  // What still differs, and why:
  // - Ours writes each core's table of addresses and lock ids into its data memory; AMD's compiles them into the core.
  //   Exactly those writes are taken out below.
  // - AMD's writes zero to two unused shim locks for each fifo. Zero is their value after reset.
  // - AMD's puts a transfer's offset into the descriptor as well as into the patch, which overwrites it. Ours leaves
  //   zero there, which is right for XRT's patcher too.
  TEST_CASE("pinned to the same tiles, a design means what AMD's does") {
    for (const auto& [name, version] : versions) {
      if (!version.pinnable) continue;
      INFO(name);
      const ir::Design design = design_of(compile(npu2, [&](Program& p) { version.design(p, {true}); }));
      const formats::Xclbin ours = formats::read_xclbin(formats::write_xclbin(backend::make_xclbin(design)));
      formats::Configuration configuration = ours.configuration;
      for (const ir::CoreConfig& core : design.cores) {
        const std::uint32_t table = hw::address::of(core.tile, design.regions[core.table].address);
        CHECK(std::erase_if(configuration, [&](const formats::Write& write) { return write.address == table; }) == 1);
      }

      const std::string folder = shared_path("reference/designs/" + name);
      const formats::Xclbin theirs = formats::read_xclbin(read_file(folder + "/design.xclbin"));
      const std::string wanted =
          meaning(theirs.configuration, formats::read_instructions(read_file(folder + "/insts.bin")));
      CHECK_CONTAINS(wanted, "back to descriptor 0");
      CHECK(meaning(configuration, formats::read_instructions(formats::write_instructions(instructions_of(design)))) ==
            wanted);
      CHECK(ours.columns == theirs.columns);
      CHECK(ours.buffers == theirs.buffers);
    }
  }

  TEST_CASE("unpinned, no design needs more connections or instruction bytes than AMD's") {
    for (auto& row : read_figures("reference/designs/figures.tsv")) {
      if (row["design"] == "trace") continue;
      const Image image =
          compile(row["device"] == "npu1" ? npu1 : npu2, [&](Program& p) { versions.at(row["design"]).design(p, {}); });
      const ir::Design design = design_of(image);
      const int connections = count_connections(backend::make_configuration(design), false);
      const std::size_t bytes = formats::write_instructions(instructions_of(design)).size();
      MESSAGE(row["design"], ": ", connections, " connections, ", bytes, " instruction bytes");
      CHECK(connections <= std::stoi(row["connections"]));
      CHECK(bytes <= std::stoul(row["insts_bytes"]));
      CHECK(unproved(image) == "");
    }
  }

  TEST_CASE("each routable set of flows is routed as tightly as is known, and each other is refused") {
    for (const std::string folder : {"reference/routing/", "reference/routing/dense/"}) {
      for (auto& row : read_figures(folder + "figures.tsv")) {
        INFO(row["case"]);
        const auto flows = [&](Program& p) {
          std::ifstream file{shared_path(folder + row["case"] + ".flows")};
          for (DmaChannel a, b; file >> a.tile.col >> a.tile.row >> a.number >> b.tile.col >> b.tile.row >> b.number;)
            Flow{p, a, b};
        };
        if (row["routed"] == "no") {
          CHECK_ERROR(compile(npu2, flows), "must cross the boundary between columns");
          continue;
        }
        const formats::Configuration configuration = backend::make_configuration(design_of(compile(npu2, flows)));
        CHECK(count_connections(configuration, true) <= std::stoi(row["connections"]));
        const std::string text = meaning(configuration, {npu2, {}});
        CHECK(std::ranges::count(text, '\n') == 2 * std::stoi(row["flows"]));  // a line for each end, and nothing else
      }
    }
  }
}

}  // namespace
}  // namespace libsteel::test
