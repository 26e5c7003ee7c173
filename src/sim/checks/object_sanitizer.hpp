#pragma once

#include "sim/model/memory.hpp"
#include "sim/simulator.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace libsteel::sim {

/// Keeps a core to the objects that it holds. The core works on copies, each on pages of its own, which are open only
/// while it holds the object. One end of a copy touches closed pages, as closely as its alignment allows; junk fills
/// the rest of its pages, and shows a write there. The seed chooses the end and the junk.
class ObjectSanitizer {
 public:
  /// `homes` says where each object of each slot lies in tile memory.
  ObjectSanitizer(std::span<const Slot> slots, std::span<Byte* const> homes, std::uint64_t seed);

  /// Null for an address in no object.
  [[nodiscard]] Byte* find(std::uint32_t address) const;

  void acquired(int lock, int count);
  void released(int lock, int count);
  /// Around each time slice of the core's code.
  void copy_in();
  void copy_out();

  /// What the core did wrong, if a stray write has shown.
  [[nodiscard]] const std::string& breach() const { return breach_; }
  /// What a fault at `address` means, or nothing.
  [[nodiscard]] std::string explain(const void* address, const char* verb) const;

 private:
  struct Copy {
    const Slot* slot;
    Slot::Object object;
    Byte* home;
    std::span<Byte> pages;
    Byte* data;
    bool held = false;
  };
  struct Ring {
    const Slot* slot;
    std::size_t first;  ///< indexes the copies
    std::size_t taken = 0, given = 0;
  };

  static void hold(Copy& copy);
  void write_back(const Copy& copy);

  Mapping mapping_;
  Byte junk_;
  std::vector<Copy> copies_;
  std::vector<Ring> rings_;
  std::string breach_;
};

}  // namespace libsteel::sim
