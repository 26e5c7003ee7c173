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
///
/// Closing pages takes far longer than a short kernel. If it `samples`, it does so for a ring's first releases and then
/// for one in `sample_period`. Any other released copy is filled with junk, which shows a write when it is next held.
class ObjectSanitizer {
 public:
  /// `homes` says where each object of each slot lies in tile memory.
  ObjectSanitizer(std::span<const Slot> slots, std::span<Byte* const> homes, std::uint64_t seed, bool samples);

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
    Copy* first = nullptr;  ///< of the copies that have these pages, which keeps the next two for them all
    int holders = 0;
    bool closed = true;
  };
  struct Ring {
    const Slot* slot;
    std::size_t first;  ///< indexes the copies
    std::size_t taken = 0, given = 0;
  };

  /// A prime, so that each object of a ring has its turn.
  static constexpr std::size_t sample_period = 67;

  void hold(Copy& copy);
  void give_up(Copy& copy, bool closes);
  /// Looks for stray writes up to `margin` bytes from the copy.
  void check_margins(const Copy& copy, std::size_t margin);
  void expect_junk(const Byte* first, const Byte* last);
  [[nodiscard]] bool is_shared(const Copy& copy) const;

  Mapping mapping_;
  Byte junk_;
  bool samples_;
  std::size_t time_slices_ = 0;
  std::vector<Copy> copies_;
  std::vector<Ring> rings_;
  std::string breach_;
};

}  // namespace libsteel::sim
