#include "backend/lower.hpp"

#include "backend/writes.hpp"
#include "support/support.hpp"

namespace libsteel::backend {
namespace {

using hw::Bundle;
using hw::Direction;
using Kind = ir::Step::Kind;

constexpr Coord shim{0, 0}, memory{0, 1}, compute{0, 2};

ir::Design with_host_ports(Target target) {
  ir::Design design;
  design.target = target;
  design.host_ports = {{0, shim, Direction::mm2s, 0}, {0, shim, Direction::s2mm, 0}};
  return design;
}

/// The words of the last write to a register.
std::vector<std::uint32_t> written(const formats::Configuration& configuration, Coord tile, std::uint32_t at) {
  std::vector<std::uint32_t> words;
  for (const formats::Write& write : configuration)
    if (write.address == hw::address::of(tile, at)) words = write.words;
  return words;
}

TEST_CASE("a pattern becomes steps and wraps") {
  const hw::Descriptor linear = describe(shim, {0, {{5000, 1}}}, -1);
  CHECK(linear == hw::Descriptor{.length = 5000, .valid = 1});
  CHECK(describe(shim, {0, {{44, 1}, {28, 44}}}, -1) ==
        hw::Descriptor{.length = 1232, .step = {44, 1, 1, 1}, .wrap = {28, 44, 0}, .valid = 1});

  SUBCASE("a long outermost dimension goes to the top") {
    CHECK(describe(shim, {0, {{1031, 2}}}, -1) ==
          hw::Descriptor{.length = 1031, .step = {1, 1, 2, 1}, .wrap = {1, 1, 0}, .valid = 1});
    CHECK(describe(memory, {0, {{2000, 8}, {4, 1}}}, -1) ==
          hw::Descriptor{.length = 8000, .step = {1, 1, 1, 8}, .wrap = {4, 1, 1}, .valid = 1});
    CHECK(describe(compute, {0, {{256, 2}}}, -1).step[2] == 2);
  }
  SUBCASE("padding keeps a row's wrap") {
    CHECK(
        describe(memory, {0, {{13, 1, 2, 1}}}, -1) ==
        hw::Descriptor{.length = 16, .wrap = {13, 0, 0}, .pad_before = {2, 0, 0}, .pad_after = {1, 0, 0}, .valid = 1});
  }
  SUBCASE("what a field would cut short is refused") {
    CHECK_ERROR(write_descriptor(compute, 0, describe(compute, {0, {{2, 300}, {256, 1}}}, -1)),
                "compute tile at (0,2)");
    CHECK_ERROR(write_descriptor(shim, 0, describe(shim, {0, {{2, 0}, {8, 1}}}, -1)), "no descriptor");
    CHECK_ERROR(write_descriptor(compute, 0, describe(compute, {0, {{13, 1, 2, 1}}}, -1)), "no descriptor");
  }
}

TEST_CASE("descriptors and tables name memory and locks as their user sees them") {
  ir::Design design = with_host_ports(npu2);
  design.regions = {{0, memory, 0x1400, 2560, {1, 2, 3, 4, 5}}, {0, {0, 3}, 0x40, 64, {}}, {0, compute, 0x100, 20, {}}};
  design.locks = {{0, {}, memory, 0, 2}, {0, {}, memory, 1, 0}, {0, {}, {0, 3}, 5, 0}, {0, {}, compute, 6, 0}};
  const ir::Bd first{0, 0, {0, {{640, 1}}}, {0, 1}, {1, 1}};
  ir::Bd second = first;
  second.id = 1;
  design.channels = {{0, memory, Direction::s2mm, 0, 0, {first, second}}};
  design.cores = {{0, compute, 0, {{0, 2, 3, {1}}}, 2}};

  const formats::Configuration out = make_configuration(design);
  CHECK(written(out, memory, 0xA0000) == std::vector<std::uint32_t>{0x280, 0x1A0500, 0, 0, 0, 0, 0, 0x8141FF40});
  CHECK(written(out, memory, 0xA0020).at(1) == 0xA0500);  // links back to the first
  CHECK(written(out, memory, 0xA0604).at(0) == 0);
  CHECK(written(out, memory, 0x1400) == std::vector<std::uint32_t>{0x04030201, 5});
  CHECK(written(out, compute, 0x100) == std::vector<std::uint32_t>{1, 32 + 5, 48 + 6, 1, 0x60040});
  CHECK(out.back() == write_word(compute, 0x32000, 1, 1));
}

TEST_CASE("slots catch a port's packet ids, and no token's") {
  for (int count = 1; count <= 15; ++count) {
    ir::Design design;
    for (int id = 0; id < count; ++id)
      design.connections.push({memory, {Bundle::south, 1}, {Bundle::dma, 0}, 0, 2, 1, id, true});
    const formats::Configuration out = make_configuration(design);
    CHECK(written(out, memory, 0xB0000).at(0) == 0xC0000092);
    for (std::uint32_t id = 0; id <= hw::max_packet_id; ++id) {
      bool caught = false;
      for (int slot = 0; slot < hw::slots_per_slave; ++slot)
        for (const std::uint32_t rule : written(out, memory, 0xB0280 + 4 * slot))
          caught = caught || (id & hw::switch_slot::mask.get(rule)) == hw::switch_slot::id.get(rule);
      if (std::cmp_less(id, count)) CHECK(caught);
      if (id >= 15) CHECK(!caught);
    }
  }
}

TEST_CASE("an xclbin declares five buffers or more, and where its partition may start") {
  ir::Design design = with_host_ports(npu1.narrowed(1));
  CHECK(make_xclbin(design).buffers == 5);
  CHECK(make_xclbin(design).start_columns == std::vector{1, 2, 3, 4});
  design.target = npu2;
  design.sequences.push({});
  design.sequences[0].arguments.resize(9);
  design.sequences[0].arguments[3].access = ir::Access::scalar;
  CHECK(make_xclbin(design).buffers == 8);
  CHECK(make_xclbin(design).start_columns == std::vector{0});
}

TEST_SUITE("reference") {
  TEST_CASE("instruction streams equal those of AMD's compiler") {
    const auto same = [](const char* name, const ir::Design& design, const ir::Vec<ir::Step>& steps) {
      CHECK(formats::write_instructions(make_instructions(design, steps)) ==
            test::read_file(test::shared_path(std::string("reference/") + name + "/insts.bin")));
    };
    const auto drain = [](int bd, std::int64_t words) {
      return ir::Step{.port = 1, .bd = bd, .buffer = 1, .words = {0, {{words, 1}}}, .token = true};
    };
    const ir::Step await{.kind = Kind::await, .port = 1};
    same("designs/passthrough", with_host_ports(npu2), {{.words = {0, {{1024, 1}}}}, drain(1, 1024), await});
    same("dma/shim_transpose", with_host_ports(npu2.narrowed(1)),
         {{.bd = 3, .words = {0, {{44, 1}, {28, 44}}}}, drain(9, 1232), await});

    ir::Design design = with_host_ports(npu2);
    design.regions = {{0, compute, 0x680, 8, {}}};
    design.locks = {{0, {}, compute, 0, 0}};
    same("designs/runtime_parameters", design,
         {{.kind = Kind::write_word, .value = 37},
          {.kind = Kind::write_word, .word = 1, .value = 1205},
          {.kind = Kind::write_lock, .value = 1},
          {.words = {0, {{960, 1}}}},
          drain(1, 960),
          await});
  }
}

}  // namespace
}  // namespace libsteel::backend
