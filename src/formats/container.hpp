#pragma once

#include "formats/bytes.hpp"

#include <cstdint>
#include <span>
#include <vector>

/// The outside of an xclbin: a header and numbered sections.
namespace libsteel::formats {

enum class SectionKind : std::uint32_t {
  metadata = 2,
  memory_topology = 6,
  connectivity = 7,
  ip_layout = 8,
  group_topology = 26,
  group_connectivity = 27,
  partition = 32,
};

struct Section {
  SectionKind kind;
  Record content;
};

/// A UUID that is a hash of `content`.
Record uuid_of(std::span<const std::uint8_t> content);

std::vector<std::uint8_t> write_container(std::span<const Section> sections);

/// Checks the magic number, the length, the extent of each section and, in a file of steel's, the hash.
class Container {
 public:
  explicit Container(std::span<const std::uint8_t> bytes);

  /// Throws `Error` if there is none.
  [[nodiscard]] View section(SectionKind kind) const;

 private:
  View file_;
  View table_;
};

}  // namespace libsteel::formats
