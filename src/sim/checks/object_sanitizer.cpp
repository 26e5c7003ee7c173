#include "sim/checks/object_sanitizer.hpp"

#include "sim/words.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>

namespace libsteel::sim {
namespace {

/// On each side of a copy: a whole memory, so that a stray index does not land in another copy.
constexpr std::size_t guard_bytes = hw::resources(hw::TileKind::compute).memory_bytes;
constexpr std::size_t alignment = hw::buffer_alignment;

std::size_t aligned_bytes(Slot::Object object) {
  return base::round_up(object.address % alignment + object.bytes, alignment);
}
std::size_t open_bytes(Slot::Object object) { return base::round_up(aligned_bytes(object), page_bytes()); }

std::size_t total_bytes(std::span<const Slot> slots) {
  std::size_t bytes = guard_bytes;
  for (const Slot& slot : slots)
    for (const Slot::Object object : slot.objects) bytes += open_bytes(object) + 2 * guard_bytes;
  return bytes;
}

}  // namespace

ObjectSanitizer::ObjectSanitizer(std::span<const Slot> slots, std::span<Byte* const> homes, std::uint64_t seed)
    : mapping_(total_bytes(slots)), junk_(static_cast<Byte>(junk_word(seed))) {
  Byte* next = mapping_.data() + guard_bytes;
  for (const Slot& slot : slots) {
    const bool ring = slot.acquire >= 0 && slot.release >= 0 && !slot.objects.empty();
    if (ring) rings_.push_back({&slot, copies_.size()});
    for (const Slot::Object object : slot.objects) {
      const std::span pages(next, open_bytes(object));
      next += pages.size() + 2 * guard_bytes;
      const std::size_t lead = seed % 2 == 0 ? pages.size() - aligned_bytes(object) : 0;
      copies_.push_back(
          {&slot, object, homes[copies_.size()], pages, pages.data() + lead + object.address % alignment});
      open_pages(pages);
      std::ranges::fill(pages, junk_);
      close_pages(pages);
      if (!ring) hold(copies_.back());
    }
  }
  // A core at both ends of a fifo has two slots with the same objects, but one pointer to each.
  for (Copy& copy : copies_) {
    const auto same = [&](const Copy& other) {
      return other.home == copy.home && other.object.bytes == copy.object.bytes;
    };
    const Copy& first = *std::ranges::find_if(copies_, same);
    copy.pages = first.pages;
    copy.data = first.data;
    if (copy.held) open_pages(copy.pages);
  }
}

Byte* ObjectSanitizer::find(std::uint32_t address) const {
  for (const Copy& copy : copies_)
    if (address - copy.object.address < copy.object.bytes) return copy.data + (address - copy.object.address);
  return nullptr;
}

void ObjectSanitizer::hold(Copy& copy) {
  open_pages(copy.pages);
  std::memcpy(copy.data, copy.home, copy.object.bytes);
  copy.held = true;
}

void ObjectSanitizer::write_back(const Copy& copy) {
  std::memcpy(copy.home, copy.data, copy.object.bytes);
  for (const std::span<Byte> margin : {std::span(copy.pages.data(), copy.data),
                                       std::span(copy.data + copy.object.bytes, std::to_address(copy.pages.end()))}) {
    const auto stray = std::ranges::find_if(margin, [&](Byte byte) { return byte != junk_; });
    if (stray != margin.end() && breach_.empty()) breach_ = explain(&*stray, "writes");
  }
}

void ObjectSanitizer::acquired(int lock, int count) {
  for (Ring& ring : rings_)
    for (int i = 0; ring.slot->acquire == lock && i < count; ++i)
      hold(copies_[ring.first + ring.taken++ % ring.slot->objects.size()]);
}

void ObjectSanitizer::released(int lock, int count) {
  for (Ring& ring : rings_) {
    for (int i = 0; ring.slot->release == lock && i < count && ring.given < ring.taken; ++i) {
      Copy& copy = copies_[ring.first + ring.given++ % ring.slot->objects.size()];
      write_back(copy);
      copy.held = false;
      if (std::ranges::none_of(copies_, [&](const Copy& other) { return other.held && other.data == copy.data; }))
        close_pages(copy.pages);
    }
  }
}

void ObjectSanitizer::copy_in() {
  for (const Copy& copy : copies_)
    if (copy.held) std::memcpy(copy.data, copy.home, copy.object.bytes);
}

void ObjectSanitizer::copy_out() {
  for (const Copy& copy : copies_)
    if (copy.held) write_back(copy);
}

std::string ObjectSanitizer::explain(const void* address, const char* verb) const {
  for (const Copy& copy : copies_) {
    if (address < copy.pages.data() - guard_bytes || address >= std::to_address(copy.pages.end()) + guard_bytes)
      continue;
    const std::ptrdiff_t byte = static_cast<const Byte*>(address) - copy.data;
    if (byte >= 0 && byte < copy.object.bytes)
      return spell(verb, " an object of ", copy.slot->text, " that it does not hold");
    return spell(verb, " byte ", byte, " of an object of ", copy.slot->text, ", which has ", copy.object.bytes,
                 " bytes");
  }
  return {};
}

}  // namespace libsteel::sim
