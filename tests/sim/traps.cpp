#include "rig.hpp"
#include "support/support.hpp"

using namespace libsteel;
using namespace libsteel::test;

namespace {

const Descriptor buffer = linear(own_words, 64);

Rig relay(Target target = npu2) {
  Rig rig(target);
  rig.relay(buffer, buffer);
  rig.setup.labels.channels.push_back({shim, s2mm, 0, "fifo 'out'"});
  return rig;
}

std::string failure(const Rig& rig) {
  return error_of([&] { result(rig, counting(1024), 1024); });
}

/// What stops a memory tile's channel that runs `bd`.
std::string failure_of(const Descriptor& bd, int channel = 2, int id = 5, Coord tile = mem) {
  Rig rig;
  rig.descriptor(tile, id, bd);
  rig.push(tile, mm2s, channel, id);
  return failure(rig);
}

/// Column 1 passes a word round and round.
void add_free_loop(Rig& rig) {
  const Coord tile{1, 1};
  rig.connect(tile, {Bundle::dma, 0}, {Bundle::dma, 0});
  rig.descriptor(tile, 0, linked(linear(own_words, 1), 0));
  rig.descriptor(tile, 1, linked(linear(own_words + 1, 1), 1));
  rig.push(tile, mm2s, 0, 0);
  rig.push(tile, s2mm, 0, 1);
}

}  // namespace

TEST_CASE("a fifth task, or a rewritten descriptor, needs a wait before it") {
  Rig rig = relay();
  rig.begin();
  for (int id = 0; id < 5; ++id) rig.transfer(shim, mm2s, id, 0, linear(0, 64), false);
  CHECK_CONTAINS(failure(rig), "MM2S 0 of shim tile (0,0) already has 4 unfinished tasks");

  rig.begin();
  rig.transfer(shim, mm2s, 0, 0, linear(0, 64), false);
  rig.transfer(shim, s2mm, 0, 1, linear(0, 64), true);
  CHECK_CONTAINS(failure(rig), "descriptor 0 is rewritten while MM2S 0 of shim tile (0,0) has yet to finish");

  rig.round_trip(64, 64);
  rig.transfer(shim, mm2s, 0, 0, linear(64, 64), false);
  rig.transfer(shim, s2mm, 1, 1, linear(0, 64), true);
  rig.sync(shim, s2mm);
  CHECK(result(rig, counting(128), 64) == counting(64, 65));
}

TEST_CASE("tokens and waits have to match") {
  Rig rig = relay();
  rig.round_trip(64, 64);
  rig.sync(shim, mm2s);
  CHECK_CONTAINS(failure(rig), "from MM2S 0 of shim tile (0,0), which has no task that issues one");

  rig.round_trip(64, 64);
  rig.stream.instructions.pop_back();
  CHECK_CONTAINS(failure(rig), "ends without waiting for the last token of S2MM 0 of shim tile (0,0) for fifo 'out'");

  rig.control(shim, s2mm, 0, hw::channel_control::packet_id, 3);
  rig.sync(shim, s2mm);
  CHECK_CONTAINS(failure(rig), "sends packet id 3 to slave port control 0 of shim tile (0,0), where no slot matches");

  rig.begin();
  rig.transfer(shim, mm2s, 0, 0, linear(0, 32), true);
  CHECK(failure(rig).empty());
  rig.transfer(shim, mm2s, 1, 0, linear(0, 32), true);
  rig.sync(shim, mm2s);
  CHECK_CONTAINS(failure(rig), "leaves 1 token of MM2S 0 of shim tile (0,0) unclaimed");
}

TEST_CASE("unequal totals are reported from either side") {
  Rig rig = relay();
  rig.round_trip(60, 64);
  CHECK(failure(rig) ==
        "deadlock: the run waits for a token from S2MM 0 of shim tile (0,0) for fifo 'out'\n"
        "  S2MM 0 of shim tile (0,0) for fifo 'out' waits for 64 of 64 words\n"
        "  MM2S 0 of memory tile (0,1) waits for lock 1 of memory tile (0,1): it needs 1 and finds 0\n"
        "  S2MM 0 of memory tile (0,1) waits for 4 of 64 words\n"
        "  MM2S 0 of shim tile (0,0) has no task");
  rig.round_trip(1024, 64);
  CHECK_CONTAINS(failure(rig), "the run ends with input left over in MM2S 0 of shim tile (0,0)");
}

TEST_CASE("a descriptor that silicon would mishandle is refused") {
  CHECK_CONTAINS(failure_of({}), "descriptor 5 of MM2S 2 of memory tile (0,1) is not valid");
  CHECK_CONTAINS(failure_of(linear(0, 4)), "reaches address 0x0 in memory tile (-1,1), outside the partition");
  CHECK_CONTAINS(failure_of(locked(buffer, 0, 1)), "uses lock id 0, which no tile in reach has");
  CHECK_CONTAINS(failure_of(linear(2 * own_words, 4), 4), "only channels 0 to 3 reach a neighbour");
  CHECK_CONTAINS(failure_of(locked(buffer, 128, 64), 4), "only channels 0 to 3 reach a neighbour");
  CHECK_CONTAINS(failure_of(buffer, 1), "is in the wrong half");
  CHECK_CONTAINS(failure_of(linked(buffer, 50)), "links to descriptor 50, which does not exist");
  CHECK_CONTAINS(failure_of(packet(linear(own_words, 0), 1)), "sends a packet of length 0");
  CHECK_CONTAINS(failure_of(linear(16380, 5), 0, 0, tile2), "past the end of the memory");
  CHECK_CONTAINS(failure_of(linear(0, 4), 0, 0, shim), "which no patch aimed at a host buffer");

  Descriptor bd = locked(buffer, own_lock, own_lock);
  bd.acquire_value = 1;
  CHECK_CONTAINS(failure_of(bd), "acquires with +1");
  bd = linked(linear(own_words, 0), 5);
  bd.release_id = own_lock;
  bd.release_value = 1;
  CHECK_CONTAINS(failure_of(bd), "brings lock 0 of memory tile (0,1) to 64");
  bd = buffer;
  bd.pad_after[0] = 1;
  CHECK_CONTAINS(failure_of(bd), "a dimension that never wraps");

  Rig rig = relay(npu1);
  bd = linear(0, 4);
  bd.burst = 3;
  rig.begin();
  rig.transfer(shim, mm2s, 0, 0, bd, false);
  CHECK_CONTAINS(failure(rig), "burst code 3");
  rig.begin();
  rig.transfer(shim, mm2s, 0, 2, linear(0, 4), false);
  CHECK_CONTAINS(failure(rig), "uses host buffer 2, but the run has 2 buffers");
}

TEST_CASE("a broken route is named") {
  const auto with = [](const auto& change) {
    Rig rig = relay();
    change(rig);
    rig.round_trip(64, 64);
    return failure(rig);
  };
  CHECK_CONTAINS(with([](Rig& rig) { rig.connect(mem, {Bundle::south, 0}, {Bundle::north, 1}); }),
                 "no such connection");
  CHECK_CONTAINS(with([](Rig& rig) { rig.write(shim, hw::shim_mux::at(mm2s), {0}); }),
                 "multiplexer does not connect it");
  CHECK_CONTAINS(with([](Rig& rig) { rig.write(shim, hw::shim_mux::at(s2mm), {0}); }),
                 "multiplexer does not connect it");
  CHECK_CONTAINS(with([](Rig& rig) { rig.connect(mem, {Bundle::south, 0}, {Bundle::dma, 3}); }),
                 "S2MM 3 of memory tile (0,1) has no task");
  CHECK_CONTAINS(with([](Rig& rig) { rig.control(shim, mm2s, 0, hw::channel_control::reset, 1); }), "is paused");
}

TEST_CASE("writes that no array could take are refused") {
  const auto with = [](Coord tile, std::uint32_t at, Words words) {
    Rig rig(npu1);
    rig.write(tile, at, std::move(words));
    return failure(rig);
  };
  CHECK_CONTAINS(with({4, 2}, 0, {1}), "lies in tile (4,2), which npu1 does not have");
  CHECK_CONTAINS(with(tile2, 0xFFFC, {1, 2}), "runs past the memory of compute tile (0,2)");
  CHECK_CONTAINS(with(tile2, hw::program_memory, Words(4097)), "larger than its 16 KiB");
  CHECK_CONTAINS(with(tile2, hw::core_control::at, {1}), "enables the core of compute tile (0,2)");
}

TEST_CASE("a loop that never goes quiet neither hangs a run nor hides a deadlock") {
  Rig rig = relay();
  add_free_loop(rig);
  rig.round_trip(60, 64);
  CHECK_CONTAINS(failure(rig), "S2MM 0 of memory tile (0,1) waits for 4 of 64 words");
  CHECK(failure(rig).find("(1,1)") == std::string::npos);
  rig.round_trip(64, 64);
  CHECK(result(rig, counting(64), 64) == counting(64));
}

TEST_CASE("a wait for a chain without an end is a deadlock") {
  Rig rig;
  rig.to_host(mem);
  rig.descriptor(mem, 0, linked(buffer, 0));
  rig.push(mem, mm2s, 0, 0);
  rig.begin();
  rig.transfer(shim, s2mm, 0, 1, linked(linear(0, 8), 0), true);
  rig.sync(shim, s2mm);
  CHECK_CONTAINS(failure(rig), "a loop without an end");
}
