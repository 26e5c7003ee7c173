#include "rig.hpp"
#include "support/support.hpp"

#include <set>

using namespace libsteel;
using namespace libsteel::test;

namespace {

constexpr Port south0{Bundle::south, 0}, north0{Bundle::north, 0};
constexpr Port dma(int channel) { return {Bundle::dma, channel}; }

/// MM2S 0 and 1 of the memory tile send packets 1 and 2 to the host, through one arbiter.
Rig two_senders(bool drop) {
  Rig rig;
  rig.write(mem, 0, counting(8));
  rig.to_host(mem);
  rig.connect_packets(mem, dma(0), south0, 1, 0, drop, 1);
  rig.connect_packets(mem, dma(1), south0, 2, 0, drop, 2);
  return rig;
}

void drain(Rig& rig, std::int64_t words) {
  rig.transfer(shim, s2mm, 0, 1, linear(0, words), true);
  rig.sync(shim, s2mm);
}

}  // namespace

TEST_CASE("a small awaited fill completes into the switches, and arrives in a later run") {
  const auto fill = [](std::int64_t words, sim::Slack slack) {
    Rig rig;
    rig.setup.options.slack = slack;
    rig.from_host(mem);
    rig.to_host(mem);
    rig.begin();
    rig.transfer(shim, mm2s, 0, 0, linear(0, words), true);
    rig.sync(shim, mm2s);
    return rig;
  };
  CHECK_ERROR(result(fill(15, sim::Slack::real), counting(15), 0), "waits to send to S2MM 0 of memory tile (0,1)");
  CHECK_ERROR(result(fill(1, sim::Slack::least), counting(1), 0), "deadlock");

  Rig rig = fill(14, sim::Slack::real);
  sim::Simulator simulator(rig.setup);
  Words in = counting(14), out(14);
  run(simulator, rig, {&in});
  rig.setup.options.clean_end = true;
  CHECK_ERROR(result(rig, in, 0), "words left over at S2MM 0 of memory tile (0,1)");
  rig.begin();
  rig.descriptor(mem, 0, locked(linear(own_words, 14), own_lock, own_lock + 1));
  rig.descriptor(mem, 1, locked(linear(own_words, 14), own_lock + 1, own_lock));
  rig.lock(mem, 0, 1);
  rig.push(mem, s2mm, 0, 0);
  rig.push(mem, mm2s, 0, 1);
  drain(rig, 14);
  run(simulator, rig, {&in, &out});
  CHECK(out == in);
}

TEST_CASE("a packet keeps its arbiter until TLAST, and the seed decides who goes first") {
  Rig rig = two_senders(true);
  Descriptor opening = linked(packet(linear(own_words, 2), 1), 1);
  opening.suppress_tlast = 1;
  rig.descriptor(mem, 0, opening);
  rig.descriptor(mem, 1, linear(own_words + 2, 2));
  rig.descriptor(mem, 24, packet(linear(own_words + 4, 2), 2));
  rig.push(mem, mm2s, 0, 0);
  rig.push(mem, mm2s, 1, 24);
  rig.begin();
  drain(rig, 6);
  std::set<Words> orders;
  for (rig.setup.options.seed = 0; rig.setup.options.seed < 20; ++rig.setup.options.seed)
    orders.insert(result(rig, {}, 6));
  CHECK((orders == std::set<Words>{{1, 2, 3, 4, 5, 6}, {5, 6, 1, 2, 3, 4}}));
}

TEST_CASE("an unfinished packet blocks the other user of its arbiter") {
  Rig rig = two_senders(true);
  Descriptor opening = packet(linear(own_words, 2), 1);
  opening.suppress_tlast = 1;
  rig.descriptor(mem, 0, opening);
  rig.descriptor(mem, 24, packet(linear(own_words + 4, 2), 2));
  rig.push(mem, mm2s, 0, 0);
  rig.begin();
  rig.push(mem, mm2s, 1, 24);
  drain(rig, 4);
  CHECK_ERROR(result(rig, {}, 4),
              "MM2S 1 of memory tile (0,1) waits for arbiter 0 of memory tile (0,1), which is held by "
              "an unfinished packet from MM2S 0");
}

TEST_CASE("a kept header lands as data, and finish-on-TLAST ends a descriptor early") {
  Rig rig = two_senders(false);
  Descriptor typed = packet(linear(own_words, 2), 1);
  typed.packet_type = 3;
  rig.descriptor(mem, 0, typed);
  rig.push(mem, mm2s, 0, 0);
  rig.begin();
  rig.control(shim, s2mm, 0, hw::channel_control::finish_on_tlast, 1);
  drain(rig, 5);
  CHECK(result(rig, {}, 5) == Words{0x80013001, 1, 2, 0, 0});
}

TEST_CASE("a header may come from the data, and a packet may go to two masters") {
  Rig rig;
  rig.from_host(mem);
  rig.to_host(mem, 0, 0, 0);
  rig.to_host(mem, 1, 1, 1);
  rig.connect_packets(mem, south0, south0, 6, 2, true);
  rig.connect_packets(mem, south0, dma(1), 6, 2, false);
  rig.lock(mem, 0, 1);
  rig.descriptor(mem, 24, locked(linear(own_words, 3), own_lock, own_lock + 1));
  rig.descriptor(mem, 25, locked(linear(own_words, 3), own_lock + 1, own_lock));
  rig.push(mem, s2mm, 1, 24);
  rig.push(mem, mm2s, 1, 25);
  rig.round_trip(3, 2);
  rig.transfer(shim, s2mm, 2, 1, linear(2, 3), true, 1);
  rig.sync(shim, s2mm, 1);
  CHECK(result(rig, {6, 40, 50}, 5) == Words{40, 50, 6, 40, 50});
  CHECK_ERROR(result(rig, {7, 40, 50}, 5),
              "sends packet id 7 to slave port south 0 of memory tile (0,1), where no slot");
}

TEST_CASE("tokens need a route that keeps their header") {
  const auto mem_task = [](bool routed, bool drop) {
    Rig rig;
    rig.from_host(mem);
    const int id = hw::controller_ids[1];
    if (routed) rig.connect_packets(mem, {Bundle::control, 0}, south0, id, 5);
    rig.connect_packets(shim, north0, hw::token_exit, id, 5, drop, 2);
    rig.begin();
    rig.descriptor(mem, 0, linear(own_words, 4));
    rig.push(mem, s2mm, 0, 0, true);
    rig.transfer(shim, mm2s, 0, 0, linear(0, 4), false);
    rig.sync(mem, s2mm);
    return error_of([&] { result(rig, counting(4), 0); });
  };
  CHECK(mem_task(true, false).empty());
  CHECK_CONTAINS(mem_task(false, false), "slave port control 0 of memory tile (0,1) is not enabled");
  CHECK_CONTAINS(mem_task(true, true), "has sent its token, but the switches drop or misroute it");
}

TEST_CASE("the older circuit carries a shim's tokens") {
  Rig rig(npu1);
  rig.circuit_tokens();
  rig.relay(linear(own_words, 4), linear(own_words, 4));
  rig.round_trip(4, 4);
  CHECK(result(rig, counting(4), 4) == counting(4));
}

TEST_CASE("the instruction stream may change a switch between transfers") {
  Rig rig;
  rig.write(mem, 0, {70, 80});
  rig.relay(linear(own_words + 8, 2), linear(own_words + 8, 2));
  rig.descriptor(mem, 24, linear(own_words, 2));
  rig.round_trip(2, 2);
  rig.connect(mem, dma(1), south0);
  rig.push(mem, mm2s, 1, 24);
  rig.transfer(shim, s2mm, 1, 1, linear(2, 2), true);
  rig.sync(shim, s2mm);
  CHECK(result(rig, counting(2), 4) == Words{1, 2, 70, 80});
}
