#pragma once

#include "base/messages.hpp"

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

/// Bounds-checked reading and plain writing of the formats' little-endian records.
namespace libsteel::formats {

static_assert(std::endian::native == std::endian::little);

/// The largest file that is read or written: the size of the driver's heap for PDIs and instruction streams.
inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

/// Untrusted bytes. `name` is a phrase for messages, such as "the PDI".
class View {
 public:
  View(std::span<const std::uint8_t> bytes, const char* name);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] View part(std::uint64_t at, std::uint64_t count, const char* name) const;
  [[nodiscard]] std::vector<std::uint32_t> words(std::uint64_t at, std::uint64_t count) const;
  [[nodiscard]] std::uint32_t word(std::uint64_t at) const { return get<std::uint32_t>(at); }

  template <std::unsigned_integral T>
  [[nodiscard]] T get(std::uint64_t at) const {
    T value = 0;
    std::memcpy(&value, part(at, sizeof value, "a field").bytes_.data(), sizeof value);
    return value;
  }

  /// Throws unless it has the size that its header states.
  void verify_size(std::uint64_t stated) const;
  /// Throws unless the last word is the `header_checksum` of those before it.
  void verify_checksum() const;

 private:
  std::span<const std::uint8_t> bytes_;
  const char* name_;
};

template <class T>
std::span<const std::uint8_t> bytes_of(const T& object) {
  return {reinterpret_cast<const std::uint8_t*>(&object), sizeof object};
}

/// The complement of the sum of the words.
std::uint32_t header_checksum(std::span<const std::uint8_t> header);

/// A record under construction. What is not set is zero.
struct Record {
  std::vector<std::uint8_t> bytes;

  explicit Record(std::size_t size = 0) : bytes(size) {}

  /// Grows the record if need be.
  Record& put(std::size_t at, std::span<const std::uint8_t> data);
  Record& put(std::size_t at, std::string_view text);
  template <std::unsigned_integral T>
  Record& set(std::size_t at, std::uint64_t value) {
    return put(at, bytes_of(static_cast<T>(value)));
  }
  Record& word(std::size_t at, std::uint64_t value) { return set<std::uint32_t>(at, value); }

  void append_words(std::span<const std::uint32_t> words);
  void append_words(std::initializer_list<std::uint32_t> words) { append_words({words.begin(), words.size()}); }

  /// Appends at the next multiple of 8 bytes, and returns that offset.
  std::size_t append_aligned(const Record& item);

  /// Sets the last word to the `header_checksum` of those before it.
  Record& sign();
};

/// Throws if `bytes` is over `max_file_bytes`.
void check_size(std::size_t bytes, const char* name);

}  // namespace libsteel::formats
