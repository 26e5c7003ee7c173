#include "formats/bytes.hpp"
#include "base/disk.hpp"

namespace libsteel::formats {

void check_size(std::size_t bytes, const char* name) {
  if (bytes > max_file_bytes) fail("{} has {} bytes, over the limit of {} MiB", name, bytes, max_file_bytes >> 20);
}

std::uint32_t header_checksum(std::span<const std::uint8_t> header) {
  std::uint32_t sum = 0;
  for (const std::uint32_t word : View(header, "a header").words(0, header.size() / 4)) sum += word;
  return ~sum;
}

View::View(std::span<const std::uint8_t> bytes, const char* name) : bytes_(bytes), name_(name) {
  check_size(bytes.size(), name);
}

View View::part(std::uint64_t at, std::uint64_t count, const char* name) const {
  if (at > size() || count > size() - at)
    fail("{} is truncated or corrupt: it has {} bytes, but {} takes {} from byte {} on", name_, size(), name, count,
         at);
  return {bytes_.subspan(at, count), name};
}

std::vector<std::uint32_t> View::words(std::uint64_t at, std::uint64_t count) const {
  const View block = part(at, 4 * count, "a block of words");
  std::vector<std::uint32_t> result(count);
  if (count > 0) std::memcpy(result.data(), block.bytes_.data(), block.size());
  return result;
}

void View::verify_size(std::uint64_t stated) const {
  if (stated != size())
    fail("{} is truncated or corrupt: it has {} bytes, but its header says {}", name_, size(), stated);
}

void View::verify_checksum() const {
  const std::uint32_t stored = word(size() - 4), computed = header_checksum(bytes_.first(size() - 4));
  if (stored != computed) fail("{} is corrupt: its checksum is {:#010x}, not {:#010x}", name_, stored, computed);
}

Record& Record::put(std::size_t at, std::span<const std::uint8_t> data) {
  if (at + data.size() > bytes.size()) bytes.resize(at + data.size());
  if (!data.empty()) std::memcpy(&bytes[at], data.data(), data.size());
  return *this;
}

Record& Record::put(std::size_t at, std::string_view text) { return put(at, as_bytes(text)); }

void Record::append_words(std::span<const std::uint32_t> words) {
  put(bytes.size(), {reinterpret_cast<const std::uint8_t*>(words.data()), words.size_bytes()});
}

std::size_t Record::append_aligned(const Record& item) {
  const std::size_t at = (bytes.size() + 7) / 8 * 8;
  put(at, item.bytes);
  return at;
}

Record& Record::sign() { return word(bytes.size() - 4, header_checksum(std::span(bytes).first(bytes.size() - 4))); }

}  // namespace libsteel::formats
