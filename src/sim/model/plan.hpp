#pragma once

#include "sim/engine/agenda.hpp"
#include "sim/model/cursor.hpp"

#include <steel/target/descriptor.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace libsteel::sim {

class Array;
class Channel;

/// The words that a memory tile puts around those that it reads.
struct Padding {
  std::array<std::uint16_t, 3> wrap{}, before{}, after{};

  /// Calls `emit(real, words)` for each stretch of the first `length` words of the stream.
  void lay_out(std::uint64_t length, const auto& emit) const {
    while (length != 0) lay_out_block<2>(length, emit);
  }

 private:
  template <std::size_t D>
  void lay_out_block(std::uint64_t& left, const auto& emit) const {
    const auto put = [&](bool real, std::uint64_t words) {
      words = std::min(words, left);
      left -= words;
      emit(real, static_cast<std::uint32_t>(words));
    };
    std::uint64_t unit = 1;
    for (std::size_t d = 0; d != D; ++d) unit *= std::uint64_t{before[d]} + wrap[d] + after[d];
    put(false, before[D] * unit);
    if constexpr (D == 0) {
      put(true, wrap[D] != 0 ? wrap[D] : left);
    } else {
      for (int i = 0; left != 0 && (wrap[D] == 0 || i < wrap[D]); ++i) lay_out_block<D - 1>(left, emit);
    }
    put(false, after[D] * unit);
  }
};

/// A descriptor, decoded and checked for one channel.
struct Plan {
  const Channel* channel = nullptr;  ///< null after a write to the descriptor
  Byte* fixed_base = nullptr;        ///< null if it differs from load to load
  Plan* next = nullptr;              ///< null at the end of a chain
  int id = 0;
  Lock* acquire = nullptr;
  Lock* release = nullptr;
  int acquire_value = 0, release_value = 0;
  std::uint32_t length = 0;  ///< with the padding
  bool ends_packet = false;
  std::optional<std::uint32_t> header;
  std::optional<Padding> padding;
  Walk walk;
  std::uint64_t word_address = 0;
  std::uint32_t iteration_step = 1, iteration_count = 1;
};

/// A buffer descriptor's registers, and what has been worked out from them.
struct Bd {
  int next = -1;  ///< or -1 at the end of a chain
  Plan plan;
  hw::DescriptorWords words{};

  void set(hw::TileKind kind, const hw::DescriptorWords& fresh);
};

/// A shim descriptor's words with its address set to a place in a host buffer.
hw::DescriptorWords with_host_address(hw::DescriptorWords words, std::uint64_t buffer, std::uint64_t offset);

/// Throws on a descriptor that `channel` cannot run.
void make_plan(Array& array, const Channel& channel, int id);

/// Where this execution of the descriptor starts. Advances its iteration counter, and throws if it is out of reach.
Byte* next_base(Array& array, const Channel& channel, int id);

/// A packet's first word, with odd parity.
std::uint32_t header_word(Coord tile, std::uint32_t type, std::uint32_t id, std::uint32_t other_bits = 0);

}  // namespace libsteel::sim
