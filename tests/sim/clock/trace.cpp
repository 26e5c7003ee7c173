#include "backend/lower.hpp"
#include "runtime/trace/probe.hpp"
#include "support/running.hpp"

#include <algorithm>
#include <bit>

namespace libsteel::test {
namespace {

using Octets = std::vector<std::uint8_t>;

/// Frames as a core's trace unit packs them.
Octets packets(Coord tile, Octets frames) {
  namespace header = hw::packet_header;
  const std::uint32_t bits = header::col.put(tile.col) | header::row.put(tile.row) | header::id.put(3);
  const std::uint32_t first = bits | header::parity.put(std::popcount(bits) + 1);
  frames.resize((frames.size() + 27) / 28 * 28, 0xFE);
  Octets all;
  for (std::size_t at = 0; at < frames.size(); at += 4) {
    for (int byte = 0; at % 28 == 0 && byte < 4; ++byte) all.push_back(static_cast<std::uint8_t>(first >> 8 * byte));
    for (const std::size_t byte : {3, 2, 1, 0}) all.push_back(frames[at + byte]);
  }
  return all;
}

std::vector<double> times(const Timeline& timeline, std::string_view name) {
  std::vector<double> all;
  for (const Timeline::Span& span : timeline.spans(name)) {
    all.push_back(span.start);
    all.push_back(span.cycles);
  }
  return all;
}

/// A chain of workers, each of which passes the data on.
Image relays(int workers) {
  using Chunk = Array<std::int32_t, 192>;
  return compile(npu2, [&](Program& p) {
    const auto fifos = object_fifos<Chunk>(p, "link", workers + 1);
    const auto body = [](Core& core, auto from, auto to) {
      const auto x = from.acquire();
      const auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      from.release();
      to.release();
    };
    for (int i = 0; i < workers; ++i)
      Worker{p, {"relay", i}, body, fifos[i].cons(), fifos[i + 1].prod()}.at({i / 4, 2 + i % 4});
    fill_and_drain<1152>(p, fifos[0].host_at({0, 0}), fifos[workers].host_at({0, 0}));
  });
}

}  // namespace

TEST_CASE("each kind of frame is decoded, across packets") {
  Octets buffer = packets({1, 3}, {0xF0, 0,    0,    0,    0,    0,    0, 0,  // the start
                                   0x35, 0x30, 0xD9, 0x00,              // a lock stall from cycle 5 on, for 1 + 1 + 256
                                   0x81, 0x2C,                          // event0, 300 later
                                   0x23, 0xE2,                          // three vector instructions, each 3 later
                                   0xFF, 0xA5, 0x00, 0x01,              // event1, after a wrap and 65537
                                   0xCC, 0x02,                          // lock acquire and release, 2 later
                                   0xD0, 0xC1, 0x00,                    // memory and stream stalls, 256 later
                                   0xFE, 0xFE, 0xD6, 0x04, 0x01, 0x00,  // event0 and release, 256 later
                                   0xDC, 0,    0,    0});
  buffer.resize(256);
  const Timeline timeline = backend::decode_trace(buffer, {}, 1);
  constexpr double event1 = 576 + 262144 + 65537;
  CHECK((times(timeline, "lock stall") == std::vector<double>{5, 258}));
  CHECK((times(timeline, "vector instruction") == std::vector<double>{567, 1, 571, 1, 575, 1}));
  CHECK((times(timeline, Timeline::region) == std::vector<double>{563, event1 - 563}));
  CHECK((times(timeline, "stream stall") == std::vector<double>{event1 + 260, 1}));
  CHECK((times(timeline, "lock release") == std::vector<double>{event1 + 3, 1, event1 + 517, 1}));
  CHECK(timeline.workers.at(0).name == "the core on tile (1,3)");
  CHECK(timeline.workers.at(0).stalled * timeline.cycles == doctest::Approx(259));
  CHECK_CONTAINS(timeline.report(), "traced: ");
  CHECK(!timeline.cut_short);
}

TEST_CASE("a full buffer is said to be cut short, and any bytes decode") {
  for (unsigned byte = 0; byte < 256; ++byte) {
    const Octets buffer = packets({0, 2}, Octets(28, static_cast<std::uint8_t>(byte)));
    CHECK(backend::decode_trace(buffer, {}, 1).cut_short);
  }
}

TEST_CASE("a traced design gives the same results, call after call, and each core's trace reaches the drain") {
  const Image image = relays(10);
  CHECK(backend::Probe(design_of(image)).cores.size() == 10);
  const LoadedDesign run = Device::simulator(npu2).traced().load(image);
  for (int call = 0; call <= hw::queue_depth; ++call) {
    const Words x = numbers(1152, call);
    Words y(x.size());
    run(x, y);
    CHECK((x == y));
  }
  CHECK_CONTAINS(run.timeline().report(), "no trace packet arrived");
  CHECK_ERROR(Device::simulator().traced({.bytes = 5}), "a trace takes from 4096");
}

TEST_CASE("a design that leaves no way out is refused") {
  const Image bare = compile(npu1, [](Program& p) {
    const ObjectFifo<Array<std::int32_t, 256>> in{p, "in"};
    fill_and_drain<256>(p, in, in.cons().forward());
  });
  CHECK_ERROR(backend::Probe(design_of(bare)), "has no worker to trace");
  ir::Design crowded = design_of(relays(1));
  for (int number = 0; number < 4; ++number) crowded.connections.push({{0, 2}, {}, {hw::Bundle::south, number}});
  CHECK_ERROR(backend::Probe(crowded), "leaves no route");
}

TEST_SUITE("reference") {
  TEST_CASE("the trace is switched on and off with AMD's instructions") {
    const formats::InstructionStream theirs =
        formats::read_instructions(read_file(shared_path("reference/designs/trace/insts.bin")));
    // Theirs: 5 writes to the core, 3 to start the drain, 2 to start the trace; the transfers; 2 to stop it.
    const formats::InstructionStream ours = backend::Probe(design_of(relays(1))).around({npu2, {}}, 2, 6144);
    REQUIRE(ours.instructions.size() == 12);
    for (std::size_t i = 0; i < 12; ++i) {
      const std::size_t same = i < 10 ? i : theirs.instructions.size() - 12 + i;
      CHECK_MESSAGE((ours.instructions[i] == theirs.instructions[same]), "instruction ", i);
    }
  }

  TEST_CASE("the trace is routed with AMD's register values") {
    const formats::Configuration theirs =
        formats::read_xclbin(read_file(shared_path("reference/designs/trace/design.xclbin"))).configuration;
    ir::Design design = design_of(relays(1));
    // AMD's router happens to choose south 2, and ours takes the first free port.
    for (const Coord tile : {Coord{0, 2}, Coord{0, 1}})
      for (const int number : {0, 1}) design.connections.push({tile, {}, {hw::Bundle::south, number}});
    const formats::Configuration without = backend::make_configuration(design);
    int added = 0;
    for (const formats::Write& write : backend::make_configuration(backend::Probe(design).design)) {
      if (std::ranges::count(without, write) != 0) continue;
      ++added;
      CHECK_MESSAGE(std::ranges::count(theirs, write) != 0, "address ", write.address, " = ", write.words[0]);
    }
    CHECK(added == 10);  // a master, a slave and a slot in each of three switches, and the shim's multiplexer
  }
}

}  // namespace libsteel::test
