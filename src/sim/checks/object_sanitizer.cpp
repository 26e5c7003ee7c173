#include "sim/checks/object_sanitizer.hpp"

#include "sim/words.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace libsteel::sim {
namespace {

/// On each side of a copy: a whole memory, so that a stray index does not land in another copy.
constexpr std::size_t guard_bytes = hw::resources(hw::TileKind::compute).memory_bytes;
constexpr std::size_t alignment = hw::buffer_alignment;
/// The junk on each side of a copy that is looked at every time.
constexpr std::size_t near_margin = 128;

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

ObjectSanitizer::ObjectSanitizer(std::span<const Slot> slots, std::span<Byte* const> homes, std::uint64_t seed,
                                 bool samples)
    : mapping_(total_bytes(slots)), junk_(static_cast<Byte>(junk_word(seed))), samples_(samples) {
  Byte* next = mapping_.data() + guard_bytes;
  std::vector<std::size_t> always_held;
  for (const Slot& slot : slots) {
    const bool ring = slot.acquire >= 0 && slot.release >= 0 && !slot.objects.empty();
    if (ring) rings_.push_back({&slot, copies_.size()});
    for (const Slot::Object object : slot.objects) {
      const std::span pages(next, open_bytes(object));
      next += pages.size() + 2 * guard_bytes;
      // With no reruns to try both ends, a ring's objects take turns.
      const std::size_t turn = samples && ring ? copies_.size() - rings_.back().first : 0;
      const std::size_t lead = (seed + turn) % 2 == 0 ? pages.size() - aligned_bytes(object) : 0;
      copies_.push_back(
          {&slot, object, homes[copies_.size()], pages, pages.data() + lead + object.address % alignment});
      open_pages(pages);
      std::ranges::fill(pages, junk_);
      close_pages(pages);
      if (!ring) always_held.push_back(copies_.size() - 1);
    }
  }
  // A core at both ends of a fifo has two slots with the same objects, but one pointer to each.
  for (Copy& copy : copies_) {
    const auto same = [&](const Copy& other) {
      return other.home == copy.home && other.object.bytes == copy.object.bytes;
    };
    copy.first = &*std::ranges::find_if(copies_, same);
    copy.pages = copy.first->pages;
    copy.data = copy.first->data;
  }
  for (const std::size_t index : always_held) hold(copies_[index]);
}

Byte* ObjectSanitizer::find(std::uint32_t address) const {
  for (const Copy& copy : copies_)
    if (address - copy.object.address < copy.object.bytes) return copy.data + (address - copy.object.address);
  return nullptr;
}

void ObjectSanitizer::hold(Copy& copy) {
  if (std::exchange(copy.first->closed, false)) {
    open_pages(copy.pages);
  } else if (copy.first->holders == 0) {
    expect_junk(copy.data, copy.data + copy.object.bytes);
  }
  std::memcpy(copy.data, copy.home, copy.object.bytes);
  copy.held = true;
  ++copy.first->holders;
}

void ObjectSanitizer::give_up(Copy& copy, bool closes) {
  std::memcpy(copy.home, copy.data, copy.object.bytes);
  check_margins(copy, closes ? copy.pages.size() : near_margin);
  copy.held = false;
  if (--copy.first->holders > 0) return;
  copy.first->closed = closes;
  if (closes) {
    close_pages(copy.pages);
  } else {
    std::memset(copy.data, junk_, copy.object.bytes);
  }
}

void ObjectSanitizer::expect_junk(const Byte* first, const Byte* last) {
  // All are equal if each equals the next.
  if (first == last || (*first == junk_ && std::memcmp(first, first + 1, last - first - 1) == 0)) return;
  if (breach_.empty()) breach_ = explain(std::find_if(first, last, [&](Byte byte) { return byte != junk_; }), "writes");
}

void ObjectSanitizer::check_margins(const Copy& copy, std::size_t margin) {
  const Byte* const end = copy.data + copy.object.bytes;
  expect_junk(copy.data - std::min<std::size_t>(margin, copy.data - copy.pages.data()), copy.data);
  expect_junk(end, end + std::min<std::size_t>(margin, std::to_address(copy.pages.end()) - end));
}

void ObjectSanitizer::acquired(int lock, int count) {
  for (Ring& ring : rings_)
    for (int i = 0; ring.slot->acquire == lock && i < count; ++i)
      hold(copies_[ring.first + ring.taken++ % ring.slot->objects.size()]);
}

void ObjectSanitizer::released(int lock, int count) {
  for (Ring& ring : rings_) {
    for (int i = 0; ring.slot->release == lock && i < count && ring.given < ring.taken; ++i) {
      const std::size_t number = ring.given++;
      give_up(copies_[ring.first + number % ring.slot->objects.size()],
              !samples_ || number < sample_period || number % sample_period == 0);
    }
  }
}

void ObjectSanitizer::copy_in() {
  for (const Copy& copy : copies_)
    if (is_shared(copy)) std::memcpy(copy.data, copy.home, copy.object.bytes);
}

void ObjectSanitizer::copy_out() {
  const bool thorough = !samples_ || time_slices_ < sample_period || time_slices_ % sample_period == 0;
  ++time_slices_;
  for (const Copy& copy : copies_) {
    if (is_shared(copy)) std::memcpy(copy.home, copy.data, copy.object.bytes);
    if (copy.held) check_margins(copy, thorough ? copy.pages.size() : near_margin);
  }
}

/// Whether another core, a DMA or the host may use the object while this core holds it.
bool ObjectSanitizer::is_shared(const Copy& copy) const {
  const bool in_ring = copy.slot->acquire >= 0 && copy.slot->release >= 0;
  return copy.held && !(samples_ && (in_ring || copy.slot->is_private));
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
