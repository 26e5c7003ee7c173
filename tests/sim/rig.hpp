#pragma once

#include "programs.hpp"
#include "sim/simulator.hpp"

#include <steel/target/descriptor.hpp>

#include <cstdint>
#include <initializer_list>
#include <vector>

/// Designs written register by register, with no compiler in between.
namespace libsteel::test {

using Words = std::vector<std::uint32_t>;
using hw::Bundle;
using hw::Descriptor;
using hw::Port;

inline constexpr hw::Direction s2mm = hw::Direction::s2mm, mm2s = hw::Direction::mm2s;
inline constexpr Coord shim{0, 0}, mem{0, 1}, tile2{0, 2}, tile3{0, 3};
inline constexpr std::int64_t own_words = 0x20000, own_lock = 64;  ///< a memory tile's biases

Words counting(std::size_t size, std::uint32_t first = 1);

inline std::span<std::uint8_t> bytes_in(Words& words) {
  return {reinterpret_cast<std::uint8_t*>(words.data()), words.size() * 4};
}

Descriptor linear(std::int64_t word_address, std::int64_t length);
Descriptor locked(Descriptor bd, std::int64_t acquire, std::int64_t release);
Descriptor linked(Descriptor bd, std::int64_t next);
Descriptor packet(Descriptor bd, std::int64_t id);

/// Writes go to the configuration until `begin()`, and to the instruction stream after it.
class Rig {
 public:
  explicit Rig(Target target = npu2);

  sim::Setup setup;
  formats::InstructionStream stream;

  /// Starts a new instruction stream.
  void begin();

  void write(Coord tile, std::uint32_t at, Words words, std::uint32_t mask = ~std::uint32_t{0});
  void lock(Coord tile, int id, std::uint32_t value);
  void descriptor(Coord tile, int id, const Descriptor& bd);
  void control(Coord tile, hw::Direction direction, int channel, hw::Field field, std::uint32_t value);
  void push(Coord tile, hw::Direction direction, int channel, int first, bool token = false, int repeats = 1);
  void sync(Coord tile, hw::Direction direction, int channel = 0);

  void connect(Coord tile, Port slave, Port master);
  void connect_packets(Coord tile, Port slave, Port master, int id, int arbiter, bool drop = false, int select = 0);
  /// A circuit straight up or down a column, on one lane. Ports on a shim are its DMA's.
  void flow(Coord from, Port slave, Coord to, Port master, int lane);
  void from_host(Coord to, int channel = 0, int lane = 0, int shim_channel = 0);
  void to_host(Coord from, int channel = 0, int lane = 0, int shim_channel = 0);

  /// A shim task on a host buffer. `bd.word_address` is the offset into it.
  void transfer(Coord tile, hw::Direction direction, int id, int buffer, const Descriptor& bd, bool token,
                int channel = 0, int repeats = 1);
  /// A new stream that sends buffer 0, receives buffer 1, and waits for it.
  void round_trip(std::int64_t words_in, std::int64_t words_out);

  /// Host to a memory tile's buffer and back, for ever. The descriptors get their locks and links here.
  void relay(const Descriptor& in, const Descriptor& out);
  /// A core with a ring of two objects on DMA channel 0 in each direction.
  void worker(Coord tile, Orders orders);

  /// The circuit-switched token route of older binaries, where the constructor makes the packet-switched one.
  void circuit_tokens();

 private:
  bool running_ = false;
};

/// In each column, objects go from the host through `rows` workers in turn, and back.
Rig pipelines(int columns, int rows, Orders orders, std::int64_t objects);

void run(sim::Simulator& simulator, const Rig& rig, std::initializer_list<Words*> buffers);
/// On a fresh simulator: sends `in` as buffer 0, and returns buffer 1.
Words result(const Rig& rig, Words in, std::size_t words_out);

}  // namespace libsteel::test
