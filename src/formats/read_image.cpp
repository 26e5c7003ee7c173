#include "formats/read_image.hpp"
#include "formats/bytes.hpp"
#include "formats/validate.hpp"

#include <steel/image/schema.hpp>

#include <algorithm>

namespace libsteel::formats {
namespace {

/// Items of all lists together, bytes and text aside. The largest designs have a few thousand.
constexpr int max_items = 1 << 22;

[[noreturn]] void malformed(std::string_view cause) { fail("the image is malformed: {}", cause); }

class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <class... Fields>
  void operator()(Fields&... all) {
    std::size_t stored = take(1)[0];
    if (stored > sizeof...(Fields))
      fail("the image has fields that this steel does not know; it was made by a later one");
    ((stored > 0 ? (--stored, get(all)) : void()), ...);
  }

 private:
  Bytes take(std::size_t count) {
    if (count > rest_.size()) malformed("a record runs past its end");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  template <codec::Number T>
  void get(T& number) {
    std::uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      if (shift > 63) malformed("a number is too long");
      const std::uint8_t byte = take(1)[0];
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    const auto value = static_cast<std::int64_t>(bits - 1);
    number = static_cast<T>(value);
    if (static_cast<std::int64_t>(number) != value) malformed("a number is out of range");
  }

  template <class T>
  void get(base::Vec<T>& list) {
    int count = 0;
    get(count);
    if (count < 0 || static_cast<std::size_t>(count) > rest_.size()) malformed("a list runs past its end");
    if constexpr (codec::ByteList<base::Vec<T>>) {
      list.append(reinterpret_cast<const T*>(take(static_cast<std::size_t>(count)).data()), count);
    } else {
      items_ += count;
      if (items_ > max_items) fail("the image has more than {} items", max_items);
      list.resize(count);
      for (T& item : list) get(item);
    }
  }

  void get(base::Text& text) { get(text.chars); }

  template <class Record>
    requires std::is_class_v<Record>
  void get(Record& record) {
    codec::fields(record, *this);
  }

  Bytes rest_;
  int items_ = 0;
};

/// Returns the format's version.
std::uint32_t check_header(Bytes image) {
  const Bytes magic{codec::magic};
  const std::size_t compared = std::min(image.size(), magic.size());
  if (!std::ranges::equal(image.first(compared), magic.first(compared)))
    fail("this is not a steel image: its magic bytes are wrong");
  if (image.size() < codec::header_bytes)
    fail("the image is truncated: it has {} bytes, less than its header", image.size());
  if (image.size() > max_file_bytes) fail("the image has {} bytes; the limit is {}", image.size(), max_file_bytes);

  const auto word = [&](std::size_t index) { return View(image, "the image").word(magic.size() + 4 * index); };
  if (word(0) == 0 || word(0) > codec::version)
    fail("the image has format version {}, and this steel reads versions 1 to {}", word(0), codec::version);
  if (word(1) != image.size()) {
    fail("the image is {}: it has {} bytes, and its header says {}", word(1) > image.size() ? "truncated" : "too long",
         image.size(), word(1));
  }
  if (word(2) != codec::checksum(image.data() + codec::header_bytes, image.data() + image.size()))
    fail("the image is corrupt: its checksum does not match its content");
  return word(0);
}

}  // namespace

std::vector<ir::Design> read_image(Bytes image) {
  const std::uint32_t version = check_header(image);
  std::vector<ir::Design> designs;
  for (Reader reader{image.subspan(codec::header_bytes)}; !reader.done();) {
    if (designs.size() == 2) malformed("it has more designs than there are generations of NPU");
    codec::fields(designs.emplace_back(), reader);
    if (const char* fault = find_inconsistency(designs.back())) malformed(fault);
    if (version == 1) migrate_from_version_1(designs.back());
  }
  if (designs.empty()) malformed("it holds no design");
  return designs;
}

}  // namespace libsteel::formats
