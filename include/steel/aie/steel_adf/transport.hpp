// How data moves through a port of a kernel, on its core.
#pragma once

#include <aie_api/aie.hpp>

#include "layout.hpp"

// From a core's generated source. A slot's record has its two locks, its depth, and its objects' addresses.
extern "C" const uint32_t* steel_locks(uint32_t slot);
extern "C" void steel_take(uint32_t lock, uint32_t count);
extern "C" void steel_give(uint32_t lock, uint32_t count);

// What only the simulator does takes no time in its predictions.
#ifdef __AIENGINE__
#define STEEL_ADF_UNTIMED
#else
#define STEEL_ADF_UNTIMED STEEL_AIE_OPAQUE
#endif

namespace steel_adf {

template <class Whole, class Part, int WholeBytes = sizeof(Whole)>
inline constexpr int parts_in = WholeBytes / int{sizeof(Part)};

inline constexpr uint32_t cascade_bytes = 64;

/// `to` may overlap `from` if it lies before that.
inline void copy(uint8_t* to, const uint8_t* from, uint32_t bytes) {
  using Vector [[gnu::vector_size(16), gnu::may_alias]] = int32_t;
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | bytes) % sizeof(Vector) != 0)
    return void(__builtin_memmove(to, from, bytes));
  for (uint32_t i = 0; i < bytes / sizeof(Vector); ++i)
    reinterpret_cast<Vector*>(to)[i] = reinterpret_cast<const Vector*>(from)[i];
}

#ifdef __AIENGINE__
inline uint8_t* pointer_to(uint32_t address) { return reinterpret_cast<uint8_t*>(address); }
inline void refuse_last(const PortSpec& /*port*/) {}
inline void refuse_rate(const PortSpec& /*port*/, uint32_t /*moved*/) {}
inline void tally(const PortSpec& /*port*/, uint8_t* /*memory*/, uint32_t /*count*/) {}
#else
STEEL_ADF_UNTIMED inline uint8_t* pointer_to(uint32_t address) {
  return static_cast<uint8_t*>(steel_services->memory(steel_services->core, address));
}
[[noreturn]] inline void refuse_last(const PortSpec& port) {
  steel_aie::fault("uses TLAST on %s[%u], but a stream whose source has samples_per_iteration carries none",
                   port.output ? "out" : "in", port.number);
}
[[noreturn]] inline void refuse_rate(const PortSpec& port, uint32_t moved) {
  steel_aie::fault("moves %s %u samples through %s[%u] in a call, but its samples_per_iteration is %u",
                   moved > port.rate ? "at least" : "only", moved / port.sample_bytes, port.output ? "out" : "in",
                   port.number, port.rate / port.sample_bytes);
}
/// For the host, which looks when the array rests.
STEEL_ADF_UNTIMED inline void tally(const PortSpec& port, uint8_t* memory, uint32_t count) {
  reinterpret_cast<volatile uint32_t*>(memory)[awaited_word] = port.index;
  volatile uint32_t& moved = reinterpret_cast<PortState*>(memory + port.state)->moved;
  if (port.rate == 0) moved = moved + count;
}
#endif

/// A kernel is inlined into the function that makes these, so that the choices among carriers cost nothing. For that a
/// handle must stay in registers, so a function that is not inlined gets a copy.
struct PortHandle {
  const PortSpec* spec;
  uint8_t* memory;  ///< of its core
  uint8_t* object;  ///< that the worker holds
  /// Of a stream's object. In a register, it lets the compiler drop the check of the rate from a loop.
  mutable uint32_t used = 0;

  [[nodiscard]] PortState& state() const { return *reinterpret_cast<PortState*>(memory + spec->state); }
  /// The margin, and then the block.
  [[nodiscard]] uint8_t* data() const { return spec->data != 0 ? memory + spec->data : object; }

  /// A value takes a multiple of `Granule` bytes.
  template <class T, uint32_t Granule = 1>
  [[gnu::always_inline]] T get(auto&... last) const {
    alignas(32) uint8_t bytes[(sizeof(T) + Granule - 1) / Granule * Granule];
    if (sizeof...(last) > 0 && spec->refuses_last) refuse_last(*spec);
    [[maybe_unused]] const bool had_last = move<false, Granule>(bytes, sizeof bytes);
    ((last = had_last), ...);
    T value;
    __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return value;
  }
  template <uint32_t Granule = 1>
  [[gnu::always_inline]] void put(const auto& value, bool last) const {
    alignas(32) uint8_t bytes[(sizeof value + Granule - 1) / Granule * Granule] = {};
    __builtin_memcpy(bytes, &value, sizeof value);
    if (spec->refuses_last && last) refuse_last(*spec);
    move<true, Granule>(bytes, sizeof bytes, last);
  }

  /// An input's last samples become the margin of its next block.
  [[gnu::always_inline]] void acquire() const {
    if (spec->data == 0 || spec->output || state().has_block != 0) return;
    if (spec->carrier == Carrier::parameters) return PortHandle{*this}.refresh();
    state().has_block = 1;
    copy(data(), data() + spec->block, spec->margin);
    if (spec->carrier == Carrier::object) return copy(data() + spec->margin, object, spec->block);
    move<false>(data() + spec->margin, spec->block);
  }
  [[gnu::always_inline]] void release() const {
    if (spec->data == 0 || spec->carrier == Carrier::none || spec->carrier == Carrier::parameters) return;
    if (!spec->output) return acquire(), void(state().has_block = 0);
    if (spec->carrier == Carrier::object) return copy(object, data(), spec->block);
    move<true>(data(), spec->block);
  }

  [[gnu::always_inline]] void begin_call() const {
    if (is_checked()) state().moved = 0;
    if (spec->locking == Locking::call || spec->locking == Locking::latest) acquire();
  }
  [[gnu::always_inline]] void end_call() const {
    if (spec->locking == Locking::call) release();
    if (is_checked() && state().moved != spec->rate) refuse_rate(*spec, state().moved);
  }

 private:
  [[nodiscard]] bool is_checked() const { return spec->rate != 0 && spec->locking != Locking::call; }

  /// `Out` is the port's direction. Returns whether the last byte that it read had TLAST.
  template <bool Out, uint32_t Granule = 1>
  [[gnu::always_inline]] bool move(uint8_t* bytes, uint32_t count, bool last = false) const {
    if (is_checked()) {
      state().moved = used = (spec->carrier == Carrier::object ? used : state().moved) + count;
      if (used > spec->rate) refuse_rate(*spec, used);
    }
    if (spec->carrier == Carrier::object) {
      uint8_t* const place = object + (used - count);
      return __builtin_memcpy(Out ? place : bytes, Out ? bytes : place, count), false;
    }
    tally(*spec, memory, count);
    if constexpr (Granule == cascade_bytes)
      if (spec->carrier == Carrier::cascade) return move_on_cascade<Out>(bytes, count), false;
    if (spec->coded) return move_coded<Out>(spec, memory, bytes, count, last);
    if (count % 4 != 0 || (spec->sample_bytes < 4 && state().held != 0))
      return PortHandle{*this}.move_pieces<Out>(bytes, count);
    if (spec->carrier == Carrier::ring && (open_object(), count <= state().left)) {
      Out ? copy(state().next, bytes, count) : copy(bytes, state().next, count);
      return advance(count), false;
    }
    for (uint32_t at = 0; at < count; at += 4) move_word<Out>(bytes + at);
    return false;
  }

  template <bool Out>
  STEEL_ADF_UNTIMED static bool move_coded(const PortSpec* spec, uint8_t* memory, uint8_t* bytes, uint32_t count,
                                           bool last) {
    const PortHandle port{spec, memory, nullptr};
    if constexpr (Out) Piece::encode(bytes, count, last, [&](uint32_t word) { port.move_word<true>(&word); });
    return !Out && port.move_pieces<false>(bytes, count);
  }

  /// Packs or unpacks words.
  template <bool Out>
  bool move_pieces(uint8_t* bytes, uint32_t count) const {
    PortState& now = state();
    for (uint8_t* const end = bytes + count; bytes != end; ++bytes) {
      if constexpr (Out) {
        now.word = now.word >> 8 | uint32_t{*bytes} << 24;
        if (++now.held == 4) move_word<true>(&now.word), now.held = 0;
      } else {
        while (now.held == 0) {
          move_word<false>(&now.word);
          const Piece piece = spec->coded ? Piece::of(now.word) : Piece{now.word, 4, 0};
          now.word = piece.bits, now.held = piece.bytes, now.last = piece.last;
        }
        if (now.held == 4 && end - bytes >= 4) {
          __builtin_memcpy(bytes, &now.word, 4);
          bytes += 3, now.held = 0;
          continue;
        }
        *bytes = static_cast<uint8_t>(now.word);
        now.word >>= 8, --now.held;
      }
    }
    return now.last != 0 && now.held == 0;
  }

  template <bool Out>
  [[gnu::always_inline]] void move_word(void* own) const {
    int word = 0;
    if constexpr (Out) __builtin_memcpy(&word, own, 4);
    if (spec->carrier == Carrier::port) {
      Out ? put_ms(word) : void(word = get_ss_int());
    } else {
      Out ? __builtin_memcpy(open_object(), &word, 4) : __builtin_memcpy(&word, open_object(), 4);
      advance(4);
    }
    if constexpr (!Out) __builtin_memcpy(own, &word, 4);
  }

  template <bool Out>
  [[gnu::always_inline]] static void move_on_cascade(uint8_t* bytes, uint32_t count) {
    for (uint32_t at = 0; at < count; at += cascade_bytes) {
      v16int32 value;
      if constexpr (Out) __builtin_memcpy(static_cast<void*>(&value), bytes + at, cascade_bytes), put_mcd(value);
      if constexpr (!Out) value = get_scd_v16int32(), __builtin_memcpy(bytes + at, &value, cascade_bytes);
    }
  }

  [[gnu::always_inline]] uint8_t* open_object() const {  // NOLINT(modernize-use-nodiscard): it waits, too
    PortState& now = state();
    if (now.left == 0) {
      const uint32_t* const ring = steel_locks(spec->slot);
      steel_take(ring[0], 1);
      now.next = pointer_to(ring[3 + now.object]);
      now.object = now.object + 1 < ring[2] ? now.object + 1 : 0;
      now.left = spec->unit;
    }
    return now.next;
  }
  [[gnu::always_inline]] void advance(uint32_t count) const {
    state().next += count;
    state().left -= count;
    if (state().left == 0) steel_give(steel_locks(spec->slot)[1], 1);
  }

  void refresh() const {
    const auto* const words = reinterpret_cast<volatile uint32_t*>(pointer_to(steel_locks(spec->slot)[3]) + spec->unit);
    if (state().object == words[0]) return;
    state().object = words[0];
    for (uint32_t at = 0; at < spec->block; at += 4) {
      const uint32_t word = words[1 + at / 4];
      __builtin_memcpy(data() + at, &word, 4);
    }
  }
};

}  // namespace steel_adf
