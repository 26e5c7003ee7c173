#include "formats/pdi.hpp"

#include "formats/bytes.hpp"

namespace libsteel::formats {
namespace {

constexpr std::uint32_t magic[] = {0x000000DD, 0x11223344, 0x55667788, 0x99AABBCC};

// Offsets and lengths that the headers store count words.
namespace table {
constexpr std::size_t at = 0x10, bytes = 128;
constexpr std::size_t version = 0x00, images = 0x04, image_header = 0x08, partitions = 0x0C, partition_header = 0x10,
                      device_id = 0x18, tag = 0x28, header_sizes = 0x2C, header_words = 0x30, extended_id = 0x44;
}  // namespace table
namespace image {
constexpr std::size_t at = table::at + table::bytes, bytes = 64;
constexpr std::size_t partition_header = 0x00, partitions = 0x04, name = 0x10, id = 0x20;
}  // namespace image
namespace partition {
constexpr std::size_t at = image::at + image::bytes, bytes = 128;
constexpr std::size_t stored_length = 0x00, plain_length = 0x04, total_length = 0x08, load_address = 0x18, data = 0x20,
                      attributes = 0x24, sections = 0x28, data_checksum = 0x2C;
constexpr std::uint32_t cdo_type = 2, exception_level = 3;
}  // namespace partition
constexpr std::size_t data_at = partition::at + partition::bytes;

Record table_header() {
  Record header(table::bytes);
  header.word(table::version, 0x00040000).word(table::tag, 0x50504449);
  header.word(table::images, 1).word(table::image_header, image::at / 4);
  header.word(table::partitions, 1).word(table::partition_header, partition::at / 4);
  header.word(table::device_id, 0x14CA8093).word(table::extended_id, 1);
  header.word(table::header_sizes, table::bytes / 4 | image::bytes / 4 << 8 | partition::bytes / 4 << 16);
  return header.word(table::header_words, (image::bytes + partition::bytes) / 4).sign();
}

Record image_header() {
  Record header(image::bytes);
  header.word(image::partition_header, partition::at / 4).word(image::partitions, 1);
  return header.put(image::name, "aie_image").word(image::id, 0x1C000000).sign();
}

Record partition_header(std::size_t plain_words, std::size_t stored_words) {
  Record header(partition::bytes);
  header.word(partition::stored_length, stored_words).word(partition::total_length, stored_words);
  header.word(partition::plain_length, plain_words).word(partition::data, data_at / 4);
  header.set<std::uint64_t>(partition::load_address, ~std::uint64_t{0});
  header.word(partition::attributes, partition::cdo_type << 24 | partition::exception_level << 1);
  return header.word(partition::sections, 1).sign();
}

View checked_header(const View& pdi, std::uint64_t word, std::size_t bytes, const char* name) {
  const View header = pdi.part(4 * word, bytes, name);
  header.verify_checksum();
  return header;
}

}  // namespace

std::vector<std::uint8_t> write_pdi(std::span<const std::uint8_t> cdo) {
  const std::size_t words = cdo.size() / 4, stored_words = (words + 3) / 4 * 4;
  Record pdi;
  pdi.append_words(magic);
  pdi.bytes.resize(data_at + 4 * stored_words);
  pdi.put(table::at, table_header().bytes).put(image::at, image_header().bytes);
  pdi.put(partition::at, partition_header(words, stored_words).bytes).put(data_at, cdo);
  return std::move(pdi.bytes);
}

std::span<const std::uint8_t> read_pdi(std::span<const std::uint8_t> bytes) {
  const View pdi(bytes, "the PDI");
  if (std::memcmp(pdi.part(0, sizeof magic, "its magic number").bytes().data(), magic, sizeof magic) != 0)
    fail("the PDI does not start with its magic number");
  const View contents = checked_header(pdi, table::at / 4, table::bytes, "the PDI's header table");
  if (contents.word(table::images) != 1 || contents.word(table::partitions) != 1)
    fail("the PDI has {} images and {} partitions, and steel reads one of each", contents.word(table::images),
         contents.word(table::partitions));
  checked_header(pdi, contents.word(table::image_header), image::bytes, "the PDI's image header");

  const View header =
      checked_header(pdi, contents.word(table::partition_header), partition::bytes, "the PDI's partition header");
  if (const std::uint32_t type = header.word(partition::attributes) >> 24 & 7; type != partition::cdo_type)
    fail("the PDI's partition has type {}, and is not a CDO", type);
  if (header.word(partition::data_checksum) != 0) fail("the PDI's partition has a digest, which steel cannot verify");
  const auto in_bytes = [&](std::size_t field) { return std::uint64_t{4} * header.word(field); };
  const View stored = pdi.part(in_bytes(partition::data), in_bytes(partition::stored_length), "the PDI's partition");
  return stored.part(0, in_bytes(partition::plain_length), "the CDO").bytes();
}

}  // namespace libsteel::formats
