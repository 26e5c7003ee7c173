#pragma once

#include "sim/clock/clock.hpp"
#include "sim/engine/engine.hpp"
#include "sim/model/array.hpp"

#include <cstdint>
#include <span>

namespace libsteel::sim {

/// What drives the array from outside: it writes the configuration, and then executes instruction streams.
class Firmware {
 public:
  explicit Firmware(const Setup& setup);

  /// Sets `timeline` if the array is timed.
  void run(const formats::InstructionStream& stream, std::span<const std::span<Byte>> buffers,
           std::optional<OpenEnd> open_end, std::optional<Timeline>& timeline);

  [[nodiscard]] const Array& array() const { return array_; }

 private:
  struct Bits;

  void execute(const formats::Write& write);
  void execute(const formats::Patch& patch);
  void execute(const formats::Sync& sync);
  void execute_timed(const formats::Instruction& instruction);
  [[nodiscard]] bool drains_trace(const Channel& channel);
  void claim_token(Channel& channel);
  void end_run();
  void check_spare_tokens() const;
  void check_clean_end() const;

  [[nodiscard]] Tile& tile_of(std::uint32_t address) const;
  /// Each returns how many of the words it has used.
  std::size_t write_memory(Tile& tile, std::uint32_t offset, std::span<const std::uint32_t> words, std::uint32_t mask);
  std::size_t write_descriptor(Tile& tile, std::uint32_t offset, std::span<const std::uint32_t> words,
                               std::uint32_t mask);
  void replace_descriptor(Tile& tile, int id, const hw::DescriptorWords& words);
  void write_register(Tile& tile, std::uint32_t offset, Bits bits);
  bool write_channel(const Tile& tile, std::uint32_t offset, Bits bits);
  bool write_switch(Tile& tile, std::uint32_t offset, Bits bits);
  static void write_core(Tile& tile, std::uint32_t offset, Bits bits);
  void give_time(const Channel& channel);

  Array array_;
  std::unique_ptr<Clock> clock_;
  Engine engine_;
  bool started_ = false;
  bool open_ended_ = false;
  bool switches_changed_ = false;
};

}  // namespace libsteel::sim
