#pragma once

#include <steel/base/numbers.hpp>
#include <steel/image/schema.hpp>

#include <cstdint>

namespace libsteel::codec {

/// Writes an image: its header, then one design for each target.
class Writer {
 public:
  constexpr Writer() : storage_(header_bytes), size_(header_bytes) {}

  template <class... Fields>
  constexpr void operator()(const Fields&... all) {
    room(longest_number * (sizeof...(Fields) + 1));
    bytes_[size_++] = sizeof...(Fields);
    (put(all), ...);
  }

  constexpr void add(const ir::Design& design);

  /// Fills the header in.
  constexpr base::Vec<std::uint8_t> finish() {
    std::uint8_t* at = bytes_;
    for (const std::uint8_t byte : magic) *at++ = byte;
    for (const std::uint32_t word :
         {version, static_cast<std::uint32_t>(size_), checksum(bytes_ + header_bytes, bytes_ + size_)})
      for (int shift = 0; shift < 32; shift += 8) *at++ = static_cast<std::uint8_t>(word >> shift);
    storage_.claim(size_);
    return static_cast<base::Vec<std::uint8_t>&&>(storage_);
  }

 private:
  static constexpr int longest_number = 10;
  /// Room that is always spare, for the numbers of the records that are open.
  static constexpr int slack = 512;
  /// In constant evaluation, room that is never written costs nothing, and a copy into more room costs much.
  static constexpr int first_capacity = 1 << 15;

  constexpr void room(int count) {
    if (size_ + count + slack <= capacity_) return;
    capacity_ = base::larger(2 * (size_ + count + slack), first_capacity);
    storage_.claim(size_);
    storage_.reserve(capacity_);
    bytes_ = storage_.data();
  }

  /// Seven bits a byte, lowest first, of the value plus one: so "none" and small indices take one byte.
  template <Number T>
  constexpr void put(T number) {
    auto bits = static_cast<std::uint64_t>(number) + 1;
    for (; bits > 0x7F; bits >>= 7) bytes_[size_++] = static_cast<std::uint8_t>(bits | 0x80);
    bytes_[size_++] = static_cast<std::uint8_t>(bits);
  }

  template <class T>
  constexpr void put(const base::Vec<T>& list) {
    put(list.size());
    if constexpr (Number<T>) room(list.size() * (ByteList<base::Vec<T>> ? 1 : longest_number));
    for (const T& item : list) {
      if constexpr (ByteList<base::Vec<T>>) {
        bytes_[size_++] = static_cast<std::uint8_t>(item);
      } else {
        put(item);
      }
    }
  }

  constexpr void put(const base::Text& text) { put(text.chars); }

  template <class Record>
    requires std::is_class_v<Record>
  constexpr void put(const Record& record) {
    fields(record, *this);
  }

  base::Vec<std::uint8_t> storage_;
  std::uint8_t* bytes_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

// Defined here because Clang evaluates only templates whose bodies came before their first use.
constexpr void Writer::add(const ir::Design& design) { fields(design, *this); }

}  // namespace libsteel::codec
