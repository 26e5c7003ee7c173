#include "rig.hpp"

#include <fstream>
#include <numeric>

namespace libsteel::test {

using hw::Role;
using hw::TileKind;
namespace port_bits = hw::switch_port;

Words counting(std::size_t size, std::uint32_t first) {
  Words words(size);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Descriptor linear(std::int64_t word_address, std::int64_t length) {
  return {.length = length, .word_address = word_address, .valid = 1};
}

Descriptor locked(Descriptor bd, std::int64_t acquire, std::int64_t release) {
  bd.acquire_enable = 1;
  bd.acquire_id = acquire;
  bd.acquire_value = -1;
  bd.release_id = release;
  bd.release_value = 1;
  return bd;
}

Descriptor linked(Descriptor bd, std::int64_t next) {
  bd.use_next = 1;
  bd.next = next;
  return bd;
}

Descriptor packet(Descriptor bd, std::int64_t id) {
  bd.packet_enable = 1;
  bd.packet_id = id;
  return bd;
}

Rig::Rig(Target target) {
  setup.target = stream.target = target;
  for (int col = 0; col < target.columns; ++col)
    connect_packets({col, 0}, {Bundle::control, 0}, hw::token_exit, hw::controller_ids[0], 5, false, 3);
}

void Rig::circuit_tokens() { connect(shim, {Bundle::control, 0}, hw::token_exit); }

void Rig::begin() {
  running_ = true;
  stream.instructions.clear();
}

void Rig::write(Coord tile, std::uint32_t at, Words words, std::uint32_t mask) {
  formats::Write write{hw::address::of(tile, at), std::move(words), mask};
  if (running_) {
    stream.instructions.emplace_back(std::move(write));
  } else {
    setup.configuration.push_back(std::move(write));
  }
}

void Rig::lock(Coord tile, int id, std::uint32_t value) { write(tile, hw::registers(tile).locks[id], {value}); }

void Rig::descriptor(Coord tile, int id, const Descriptor& bd) {
  const hw::DescriptorWords words = hw::encode(hw::kind_of(tile), bd);
  write(tile, hw::registers(tile).descriptors[id],
        {words.begin(), words.begin() + hw::registers(tile).descriptor_words});
}

void Rig::control(Coord tile, hw::Direction direction, int channel, hw::Field field, std::uint32_t value) {
  write(tile, hw::channel_control::at(hw::kind_of(tile), direction, channel), {field.put(value)}, field.mask());
}

void Rig::push(Coord tile, hw::Direction direction, int channel, int first, bool token, int repeats) {
  namespace queue = hw::start_queue;
  const TileKind kind = hw::kind_of(tile);
  if (token)
    control(tile, direction, channel, hw::channel_control::packet_id,
            static_cast<std::uint32_t>(hw::controller_ids[tile.row]));
  write(tile, queue::at(kind, direction, channel),
        {queue::first_descriptor(kind).put(first) | queue::repeats_less_one.put(repeats - 1) |
         queue::issue_token.put(token)});
}

void Rig::sync(Coord tile, hw::Direction direction, int channel) {
  stream.instructions.emplace_back(formats::Sync{tile, direction, channel});
}

void Rig::connect(Coord tile, Port slave, Port master) {
  const int from = hw::port_index(hw::kind_of(tile), Role::slave, slave);
  const int to = hw::port_index(hw::kind_of(tile), Role::master, master);
  write(tile, hw::registers(tile).masters[to], {port_bits::enable.mask() | port_bits::slave.put(from)});
  write(tile, hw::registers(tile).slaves[from], {port_bits::enable.mask()});
}

void Rig::connect_packets(Coord tile, Port slave, Port master, int id, int arbiter, bool drop, int select) {
  namespace slot = hw::switch_slot;
  const int from = hw::port_index(hw::kind_of(tile), Role::slave, slave);
  const int to = hw::port_index(hw::kind_of(tile), Role::master, master);
  const std::uint32_t mode = port_bits::enable.mask() | port_bits::packet.mask();
  const std::uint32_t selects = port_bits::selects.put(1 << select);
  write(tile, hw::registers(tile).masters[to],
        {mode | port_bits::drop_header.put(drop) | selects | port_bits::arbiter.put(arbiter)},
        ~port_bits::selects.mask() | selects);
  write(tile, hw::registers(tile).slaves[from], {mode});
  write(tile, hw::registers(tile).slots[from * hw::slots_per_slave + id % hw::slots_per_slave],
        {slot::id.put(id) | slot::mask.mask() | slot::enable.mask() | slot::select.put(select) |
         slot::arbiter.put(arbiter)});
}

void Rig::flow(Coord from, Port slave, Coord to, Port master, int lane) {
  const auto through_mux = [&](Coord tile, hw::Direction direction, Port port) {
    if (tile.row != 0) return port;
    const hw::Field field = hw::shim_mux::field(direction, port.number);
    write(tile, hw::shim_mux::at(direction), {field.put(hw::shim_mux::dma)}, field.mask());
    return hw::dma_port(TileKind::shim, direction, port.number);
  };
  const Bundle way = to.row > from.row ? Bundle::north : Bundle::south;
  slave = through_mux(from, mm2s, slave);
  for (; from != to; from = hw::neighbour(from, way)) {
    connect(from, slave, {way, lane});
    slave = {hw::opposite(way), lane};
  }
  connect(to, slave, through_mux(to, s2mm, master));
}

void Rig::from_host(Coord to, int channel, int lane, int shim_channel) {
  flow({to.col, 0}, {Bundle::dma, shim_channel}, to, {Bundle::dma, channel}, lane);
}

void Rig::to_host(Coord from, int channel, int lane, int shim_channel) {
  flow(from, {Bundle::dma, channel}, {from.col, 0}, {Bundle::dma, shim_channel}, lane);
}

void Rig::transfer(Coord tile, hw::Direction direction, int id, int buffer, const Descriptor& bd, bool token,
                   int channel, int repeats) {
  descriptor(tile, id, bd);
  stream.instructions.emplace_back(formats::Patch{hw::address::of(tile, hw::registers(tile).descriptors[id] + 4),
                                                  static_cast<std::uint64_t>(buffer),
                                                  static_cast<std::uint64_t>(bd.word_address) * 4});
  push(tile, direction, channel, id, token, repeats);
}

void Rig::round_trip(std::int64_t words_in, std::int64_t words_out) {
  begin();
  transfer(shim, mm2s, 0, 0, linear(0, words_in), false);
  transfer(shim, s2mm, 1, 1, linear(0, words_out), true);
  sync(shim, s2mm);
}

void Rig::relay(const Descriptor& in, const Descriptor& out) {
  from_host(mem);
  to_host(mem);
  lock(mem, 0, 1);
  descriptor(mem, 0, linked(locked(in, own_lock, own_lock + 1), 0));
  descriptor(mem, 1, linked(locked(out, own_lock + 1, own_lock), 1));
  push(mem, s2mm, 0, 0);
  push(mem, mm2s, 0, 1);
}

void Rig::worker(Coord tile, Orders orders) {
  static const auto program = [] {
    std::ifstream file(STEEL_TEST_PROGRAMS, std::ios::binary);
    return std::make_shared<const std::vector<std::uint8_t>>(std::istreambuf_iterator<char>(file),
                                                             std::istreambuf_iterator<char>());
  }();
  sim::CoreStandIn core{tile, program, own_memory};
  const auto ring = [&](hw::Direction direction, const char* name, std::uint32_t at, int space) {
    const int take = direction == s2mm ? space : space + 1;
    const int give = take ^ 1;
    sim::Slot slot{name, static_cast<int>(own_locks) + give, static_cast<int>(own_locks) + take, {}};
    for (int i = 0; i < 2; ++i) {
      const std::uint32_t address = at + static_cast<std::uint32_t>(i) * object_spacing;
      descriptor(tile, space + i, linked(locked(linear(address / 4, orders.words), take, give), space + 1 - i));
      slot.objects.push_back({own_memory + address, orders.words * 4});
    }
    lock(tile, space, 2);
    push(tile, direction, 0, space);
    core.slots.push_back(std::move(slot));
    setup.labels.locks.push_back({tile, space + 1, std::string("data in ") + name});
    setup.labels.channels.push_back({tile, direction, 0, name});
  };
  ring(s2mm, "fifo 'in'", input_at, input_locks);
  ring(mm2s, "fifo 'out'", output_at, output_locks);
  write(tile, 0, {static_cast<std::uint32_t>(orders.program), orders.words, orders.argument});
  write(tile, hw::core_control::at, {hw::core_control::enable.mask()});
  setup.cores.push_back(std::move(core));
  setup.labels.cores.push_back({tile, "worker 'w" + std::to_string(setup.cores.size()) + "'"});
}

Rig pipelines(int columns, int rows, Orders orders, std::int64_t objects) {
  Rig rig;
  for (int col = 0; col < columns; ++col) {
    rig.from_host({col, 2});
    for (int row = 2; row < 2 + rows; ++row) rig.worker({col, row}, orders);
    for (int row = 3; row < 2 + rows; ++row)
      rig.flow({col, row - 1}, {Bundle::dma, 0}, {col, row}, {Bundle::dma, 0}, 0);
    rig.to_host({col, 1 + rows});
  }
  rig.begin();
  const std::int64_t words = objects * orders.words;
  for (int col = 0; col < columns; ++col) {
    rig.transfer({col, 0}, mm2s, 0, 0, linear(col * words, words), false);
    rig.transfer({col, 0}, s2mm, 1, 1, linear(col * words, words), true);
  }
  for (int col = 0; col < columns; ++col) rig.sync({col, 0}, s2mm);
  return rig;
}

void run(sim::Simulator& simulator, const Rig& rig, std::initializer_list<Words*> buffers) {
  std::span<std::uint8_t> spans[hw::max_host_buffers];
  std::size_t count = 0;
  for (Words* const words : buffers) spans[count++] = bytes_in(*words);
  simulator.run(rig.stream, std::span(spans).first(count));
}

Words result(const Rig& rig, Words in, std::size_t words_out) {
  sim::Simulator simulator(rig.setup);
  Words out(words_out);
  run(simulator, rig, {&in, &out});
  return out;
}

}  // namespace libsteel::test
