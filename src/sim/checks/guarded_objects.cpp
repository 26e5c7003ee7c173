#include "sim/checks/guarded_objects.hpp"

#include "sim/words.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>

namespace libsteel::sim {
namespace {

constexpr std::size_t tile_bytes = hw::resources(hw::TileKind::compute).memory_bytes;
/// Closed, on each side of an object's pages: a whole memory, so that a stray index does not land in another object.
constexpr std::size_t guard_bytes = tile_bytes;
constexpr std::size_t margin_bytes = 128;

}  // namespace

std::vector<GuardedObjects::Object> GuardedObjects::objects_of(const Setup& setup) {
  std::vector<Object> objects;
  for (const CoreStandIn& core : setup.cores) {
    if (!core.calls_kernels || setup.options.check_objects) continue;
    for (const Slot& slot : core.slots) {
      for (const auto [address, bytes] : slot.objects) {
        const auto window = static_cast<int>((address - hw::core_windows.first_address) / tile_bytes);
        const Object object{hw::tile_of_window(core.tile, window), address % tile_bytes,
                            base::round_up(std::size_t{bytes}, hw::word_bytes), core.tile, &slot};
        const auto same = [&](const Object& other) {
          return other.tile == object.tile && other.offset == object.offset;
        };
        if (std::ranges::none_of(objects, same)) objects.push_back(object);
      }
    }
  }
  return objects;
}

GuardedObjects::GuardedObjects(const Setup& setup, std::uint32_t junk)
    : objects_(objects_of(setup)), margin_(margin_bytes / hw::word_bytes, junk) {
  if (objects_.empty()) return;
  const std::size_t stride = guard_bytes + base::round_up(tile_bytes + 4 * margin_bytes, page_bytes());
  Byte* end = mapping_.emplace(objects_.size() * stride + guard_bytes).data();
  for (Object& object : objects_) {
    end += stride;
    const std::size_t skew = object.offset % hw::buffer_alignment;
    const std::size_t before_end = base::round_up(skew + object.bytes, hw::buffer_alignment) + margin_bytes;
    const std::size_t open = base::round_up(before_end + margin_bytes, page_bytes());
    open_with_junk({end - open, open}, junk);
    object.data = end - before_end + skew;
  }
}

Byte* GuardedObjects::find(Coord tile, std::size_t offset, std::size_t bytes) const {
  for (const Object& object : objects_) {
    if (object.tile != tile || offset >= object.offset + object.bytes || offset + bytes <= object.offset) continue;
    if (offset < object.offset || offset + bytes > object.offset + object.bytes)
      fail("an access to {} bytes at {} of {} crosses the edge of an object of {}", bytes, hex(offset), tile_name(tile),
           object.slot->text);
    return object.data + (offset - object.offset);
  }
  return nullptr;
}

std::string GuardedObjects::explain(const void* address, const char* verb) const {
  for (const Object& object : objects_) {
    const std::ptrdiff_t byte = static_cast<const Byte*>(address) - object.data;
    if (byte >= -std::ptrdiff_t{guard_bytes / 2} && std::cmp_less(byte, object.bytes + guard_bytes / 2))
      return spell(verb, " byte ", byte, " of an object of ", object.slot->text, ", which has ", object.bytes,
                   " bytes");
  }
  return {};
}

std::optional<GuardedObjects::Overrun> GuardedObjects::find_overrun() const {
  const auto* const junk = reinterpret_cast<const Byte*>(margin_.data());
  for (const Object& object : objects_) {
    for (const Byte* const margin : {object.data + object.bytes, object.data - margin_bytes}) {
      if (std::memcmp(margin, junk, margin_bytes) == 0) continue;
      return Overrun{object.core, explain(std::mismatch(margin, margin + margin_bytes, junk).first, "writes")};
    }
  }
  return std::nullopt;
}

}  // namespace libsteel::sim
