// A core's ways out: locks, streams, the cascade and trace events. All but events need the simulator.
#pragma once

#include "core.hpp"
#include "raw.hpp"

namespace steel_aie {

inline const SteelCoreServices& services(const char* user) {
  if (steel_services == nullptr)
    fault("%s works only on a core, and this program is not running in the simulator", user);
  return *steel_services;
}

STEEL_AIE_OPAQUE inline void acquire(unsigned lock, int value) {
  const auto& to = services("a lock");
  to.acquire(to.core, lock, value);
}

STEEL_AIE_OPAQUE inline void signal_event(unsigned number) {
  if (steel_services != nullptr) steel_services->event(steel_services->core, number);
}

inline constexpr unsigned cascade_bytes = 64;

}  // namespace steel_aie

inline void acquire_greater_equal(unsigned lock, unsigned value) { steel_aie::acquire(lock, -static_cast<int>(value)); }
inline void acquire_equal(unsigned lock, unsigned value) { steel_aie::acquire(lock, static_cast<int>(value)); }
STEEL_AIE_OPAQUE inline void release(unsigned lock, int value) {
  const auto& to = steel_aie::services("a lock");
  to.release(to.core, lock, value);
}

/// Each lock call also takes a trailing condition, or a leading pointer to the buffer that the lock guards.
#define STEEL_AIE_LOCK_FORMS(name, Value)                                       \
  inline void name(unsigned lock, Value value, bool condition) {                \
    if (condition) name(lock, value);                                           \
  }                                                                             \
  template <class T>                                                            \
  void name(T* /*buffer*/, unsigned lock, Value value, bool condition = true) { \
    name(lock, value, condition);                                               \
  }
STEEL_AIE_LOCK_FORMS(acquire_greater_equal, unsigned)
STEEL_AIE_LOCK_FORMS(acquire_equal, unsigned)
STEEL_AIE_LOCK_FORMS(release, int)
#undef STEEL_AIE_LOCK_FORMS

inline void event0() { steel_aie::signal_event(0); }
inline void event1() { steel_aie::signal_event(1); }
inline void event_warning() { steel_aie::signal_event(2); }
inline void event_error() { steel_aie::signal_event(3); }

/// A core reaches its tile's registers only over the processor bus, which steel's configurations leave off.
inline uint32 read_tm(uint32 offset, uint32 /*base*/ = 0x80000) {
  steel_aie::fault("reads register 0x%x of its tile, but steel does not enable a core's processor bus", offset);
}
inline void write_tm(uint32 /*value*/, uint32 offset, uint32 /*base*/ = 0x80000) {
  steel_aie::fault("writes register 0x%x of its tile, but steel does not enable a core's processor bus", offset);
}

/// A float converts by value, as on the device: send its bits as an int.
STEEL_AIE_OPAQUE inline void put_ms(int word, int last = 0) {
  const auto& to = steel_aie::services("a stream");
  to.put_stream(to.core, static_cast<uint32_t>(word), last != 0);
}
template <steel_aie::Element T, unsigned N>
void put_ms(const steel_aie::Raw<T, N>& vector, int last = 0) {
  constexpr unsigned words = sizeof vector / 4;
  const auto bits = steel_aie::view<int32>(vector.lanes);
  for (unsigned i = 0; i < words; ++i) put_ms(steel_aie::lane_at(bits, i), i + 1 == words ? last : 0);
}

STEEL_AIE_OPAQUE inline int get_ss_int(bool& last) {
  const auto& from = steel_aie::services("a stream");
  return static_cast<int>(from.get_stream(from.core, &last));
}
STEEL_AIE_OPAQUE inline int get_ss_int() {
  bool last = false;
  return get_ss_int(last);
}
inline int get_ss(bool& last) { return get_ss_int(last); }
inline int get_ss() { return get_ss_int(); }
inline unsigned get_ss_uint(bool& last) { return static_cast<unsigned>(get_ss_int(last)); }
inline unsigned get_ss_uint() { return static_cast<unsigned>(get_ss_int()); }

/// Wider types move as several words, the low one first.
template <class T, unsigned N>
  requires(sizeof(steel_aie::Raw<T, N>) >= steel_aie::cascade_bytes)
STEEL_AIE_OPAQUE void put_mcd(const steel_aie::Raw<T, N>& vector, int enable = 1) {
  if (enable == 0) return;
  const auto& to = steel_aie::services("the cascade");
  for (unsigned at = 0; at < sizeof vector; at += steel_aie::cascade_bytes) {
    to.put_cascade(to.core, reinterpret_cast<const char*>(&vector) + at);
  }
}

namespace steel_aie {

template <class V>
V read_stream(bool& last) {
  int32 words[sizeof(V) / 4];
  for (int32& word : words) word = get_ss_int(last);
  return __builtin_bit_cast(V, words);
}

template <class V>
STEEL_AIE_OPAQUE V read_cascade(int enable) {
  static_assert(sizeof(V) >= cascade_bytes, "the cascade moves 512 bits at a time");
  V vector{};
  if (enable == 0) return vector;
  const auto& from = services("the cascade");
  for (unsigned at = 0; at < sizeof vector; at += cascade_bytes) {
    from.get_cascade(from.core, reinterpret_cast<char*>(&vector) + at);
  }
  return vector;
}

}  // namespace steel_aie

// Templates, so that a core that calls none of them pays for none.
#define STEEL_AIE_READERS(n, type)             \
  template <class V = v##n##type>              \
  V get_ss_v##n##type(bool& last) {            \
    return steel_aie::read_stream<V>(last);    \
  }                                            \
  template <class V = v##n##type>              \
  V get_ss_v##n##type() {                      \
    bool last = false;                         \
    return steel_aie::read_stream<V>(last);    \
  }                                            \
  template <class V = v##n##type>              \
  V get_scd_v##n##type(int enable = 1) {       \
    return steel_aie::read_cascade<V>(enable); \
  }
STEEL_AIE_EACH_VECTOR(STEEL_AIE_READERS)
#undef STEEL_AIE_READERS
