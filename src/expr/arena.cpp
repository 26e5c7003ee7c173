#include "expr/arena.hpp"

#include "base/messages.hpp"
#include "expr/weights/decode.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace libsteel::api::expr::detail {
namespace {

using arrays::Constant;

static_assert(CacheMemory::ample == arrays::cache_slack);

/// An offset in the firmware's patch of an address has 32 bits.
constexpr std::int64_t largest_arena = std::int64_t{1} << 32;

/// The column of a row of filters that has the number for this tap and channel, or -1.
std::int64_t filter_column(const Constant& form, const Outline& given, std::int64_t row, int tap, int channel) {
  const std::int64_t own = given.columns / form.taps, first = row / (given.rows / form.groups) * own;
  return channel >= first && channel < first + own ? tap * own + channel - first : -1;
}

void write_plain(const Constant& form, const float* values, std::int64_t count, std::uint8_t* to) {
  if (form.type() == ir::Scalar::f32) {
    std::memcpy(to, values, count * sizeof(float));
  } else {
    std::transform(values, values + count, reinterpret_cast<bfloat16*>(to), [](float x) { return bfloat16{x}; });
  }
}

/// `to` holds zeros.
void write(const WeightsState& weights, const Constant& form, std::uint8_t* to) {
  if (form.form == Constant::Form::packed) return (void)std::memcpy(to, weights.packed().get(), form.bytes());
  constexpr std::int64_t at_once = 16;
  const Outline given = weights.outline;
  std::vector<float> rows(at_once * given.columns), taps(form.form == Constant::Form::taps ? form.outline.columns : 0);
  for (std::int64_t row = 0; row < given.rows; ++row) {
    if (row % at_once == 0) decode_rows(weights, row, std::min(at_once, given.rows - row), rows.data());
    const float* const values = &rows[row % at_once * given.columns];
    if (form.form == Constant::Form::plain) write_plain(form, values, given.columns, to + row * form.pitch());
    for (int tap = 0; tap < form.taps && form.form == Constant::Form::taps; ++tap)
      taps[tap * form.channels + row] = values[tap];
    for (int at = 0; form.form == Constant::Form::filters && at < form.outline.columns; ++at) {
      const std::int64_t column = filter_column(form, given, row, at / form.channels, at % form.channels);
      if (column < 0) continue;
      // Without scales, a band has its eight rows' numbers column by column.
      std::uint8_t* const band = to + form.bytes(row / 8 * 8);
      if (form.outline.format == Format::int8)
        band[8 * at + row % 8] = static_cast<std::uint8_t>(static_cast<int>(values[column]));
      if (form.outline.format == Format::bf16)
        reinterpret_cast<bfloat16*>(band)[8 * at + row % 8] = bfloat16{values[column]};
    }
  }
  if (!taps.empty()) write_plain(form, taps.data(), form.outline.columns, to);
}

class Housing {
 public:
  Housing(const Device& device, const arrays::Compilation& compilation, const Captures& captures)
      : device_(device), constants_(compilation.graph.constants), captures_(captures) {
    homes_.places.constants.resize(constants_.size());
    homes_.places.caches.resize(static_cast<int>(captures.caches.size()));
    for (const arrays::Buffer& buffer : compilation.plan.buffers) {
      if (buffer.kind == arrays::Buffer::Kind::constant) used_constants_.push_back(buffer.index);
      if (buffer.kind == arrays::Buffer::Kind::cache) used_caches_.push_back(buffer.index);
    }
  }

  Homes run(int tensors) && {
    find_borrowed_caches();
    house_caches();
    // One tensor is kept for new copies. Constants that lie in too many others are copied again.
    std::vector<int> homeless;
    for (const int index : used_constants_)
      if (!find(index, std::ssize(homes_.arenas) + 1 < tensors)) homeless.push_back(index);
    while (!homeless.empty()) house_constants(homeless);
    if (std::ssize(homes_.arenas) > tensors)
      fail("the function's weights and caches lie in {} tensors, but its arguments and results leave room for {}",
           homes_.arenas.size(), std::max(tensors, 0));
    return std::move(homes_);
  }

 private:
  arrays::Home home_in(const std::shared_ptr<Arena>& arena, std::int64_t offset) {
    const auto known = std::ranges::find(homes_.arenas, arena);
    const int tensor = static_cast<int>(known - homes_.arenas.begin());
    if (known != homes_.arenas.end()) return {tensor, offset};
    homes_.arenas.push_back(arena);
    homes_.places.tensors.push(arena->bytes.writable ? ir::Access::in_out : ir::Access::in);
    return {tensor, offset};
  }

  [[nodiscard]] WeightsState& weights_of(int index) const {
    return captures_.weights[constants_[index].weights].as<WeightsState>();
  }
  /// Slots differ from function to function.
  [[nodiscard]] Constant form_of(int index) const {
    Constant form = constants_[index];
    form.weights = 0;
    return form;
  }

  bool find(int index, bool may_add) {
    WeightsState& weights = weights_of(index);
    std::erase_if(weights.residences, [](const Residence& residence) { return residence.arena.expired(); });
    for (const Residence& residence : weights.residences) {
      const std::shared_ptr<Arena> arena = residence.arena.lock();
      if (!arena || arena->device != device_ || residence.form != form_of(index)) continue;
      if (!may_add && std::ranges::count(homes_.arenas, arena) == 0) continue;
      homes_.places.constants[index] = home_in(arena, residence.offset);
      return true;
    }
    return false;
  }

  /// Puts as many of the first as fit into one arena. Packed weights then give up the memory that they had, one by one,
  /// so that a model is never held twice.
  void house_constants(std::vector<int>& homeless) {
    std::vector<std::int64_t> offsets;
    std::int64_t next = 0, size = 0;
    for (const int index : homeless) {
      const std::int64_t end = next + constants_[index].bytes() + constants_[index].slack();
      if (end > largest_arena) break;
      offsets.push_back(std::exchange(next, base::round_up(next + constants_[index].bytes(), hw::buffer_alignment)));
      size = std::max(size, end);
    }
    if (offsets.empty())
      fail("weights of {} x {} take more than the 4 GiB that a device reaches in one tensor",
           constants_[homeless[0]].outline.rows, constants_[homeless[0]].outline.columns);

    Tensor<std::uint8_t> tensor = device_.tensor<std::uint8_t>(size);
    const auto arena = std::make_shared<Arena>(device_, std::as_const(tensor).view(0, size),
                                               host::row_major(std::as_const(tensor).data(), size));
    for (std::size_t place = 0; place < offsets.size(); ++place) {
      const int index = homeless[place];
      WeightsState& weights = weights_of(index);
      write(weights, constants_[index], tensor.data() + offsets[place]);
      const std::scoped_lock lock(weights.mutex);
      if (constants_[index].form == Constant::Form::packed) weights.bytes = {arena, tensor.data() + offsets[place]};
      weights.residences.push_back({arena, offsets[place], form_of(index)});
      homes_.places.constants[index] = home_in(arena, offsets[place]);
    }
    (void)device_.freeze(std::move(tensor));
    homeless.erase(homeless.begin(), homeless.begin() + std::ssize(offsets));
  }

  /// Takes them off the list of used caches.
  void find_borrowed_caches() {
    std::map<const std::uint8_t*, std::int64_t> ranges;
    std::erase_if(used_caches_, [&](int slot) {
      auto& cache = captures_.caches[slot].as<CacheState>();
      if (!cache.memory) return false;
      Tensor<std::uint8_t>& tensor = cache.memory->tensor;
      const auto known =
          std::ranges::find(homes_.arenas, tensor.data(), [](const auto& arena) { return arena->bytes.data; });
      homes_.places.caches[slot] =
          home_in(known != homes_.arenas.end() ? *known : writable_arena(tensor), cache.memory->offset);

      const std::int64_t bytes = 2 * cache.outline.rows * cache.outline.columns;
      const std::uint8_t* const first = tensor.data() + cache.memory->offset;
      const auto next = ranges.lower_bound(first + bytes);
      if (next != ranges.begin() && std::prev(next)->first + std::prev(next)->second > first)
        fail("two Caches of one function share memory");
      ranges.emplace(first, bytes);
      return true;
    });
  }

  std::shared_ptr<Arena> writable_arena(Tensor<std::uint8_t>& tensor) const {
    const auto size = static_cast<std::int64_t>(tensor.size());
    if (size > largest_arena) fail("a Cache lies in a tensor of more than the 4 GiB that a device reaches");
    return std::make_shared<Arena>(device_, std::as_const(tensor).view(0, size), host::row_major(tensor.data(), size));
  }

  void house_caches() {
    std::vector<std::pair<CacheState*, std::int64_t>> fresh;
    CacheState* alone = nullptr;  // the latest, unless it has its partner
    std::int64_t size = 0;
    const auto on_device = [&](const CacheState& cache) {
      return std::ranges::find_if(cache.on_devices, [&](const auto& home) { return home.first->device == device_; });
    };
    const auto allocate = [&] {
      Tensor<std::uint8_t> tensor = device_.resident<std::uint8_t>(size);
      const auto arena = writable_arena(tensor);
      for (const auto& [cache, offset] : std::exchange(fresh, {})) cache->on_devices.emplace_back(arena, offset);
      size = 0;
    };
    for (const int slot : used_caches_) {
      auto& cache = captures_.caches[slot].as<CacheState>();
      if (on_device(cache) != cache.on_devices.end()) continue;
      if (const CacheState* const first = std::exchange(alone, &cache);
          first != nullptr && first->outline.rows == cache.outline.rows &&
          first->outline.columns == cache.outline.columns) {
        fresh.emplace_back(std::exchange(alone, nullptr),
                           fresh.back().second + arrays::cache_width(cache.outline.columns));
        continue;
      }
      const std::int64_t bytes = base::round_up(arrays::cache_bytes(cache.outline), hw::buffer_alignment);
      if (bytes > largest_arena)
        fail("a Cache of {} x {} takes more than the 4 GiB that a device reaches in one tensor", cache.outline.rows,
             cache.outline.columns);
      if (size + bytes > largest_arena) allocate();
      fresh.emplace_back(&cache, std::exchange(size, size + bytes));
    }
    if (!fresh.empty()) allocate();
    for (const int slot : used_caches_) {
      const auto& [arena, offset] = *on_device(captures_.caches[slot].as<CacheState>());
      homes_.places.caches[slot] = home_in(arena, offset);
    }
  }

  const Device& device_;
  const Vec<Constant>& constants_;
  const Captures& captures_;
  std::vector<int> used_constants_, used_caches_;
  Homes homes_;
};

}  // namespace

Homes find_homes(const Device& device, const arrays::Compilation& compilation, const Captures& captures, int tensors) {
  // Functions on several threads may share weights and caches.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return Housing{device, compilation, captures}.run(tensors);
}

}  // namespace libsteel::api::expr::detail
