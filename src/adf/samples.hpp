#pragma once

#include <steel/aie/steel_adf/port_type.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Samples as bytes, and as the text of PLIO files.
namespace steel_adf {

/// "cint16"
std::string name_of(Sample sample);

/// Appends one of a sample's numbers. False if the type cannot hold it.
bool append_number(std::string& bytes, Sample sample, long double value);

struct Samples {
  std::string bytes;
  std::vector<std::size_t> packet_ends;  ///< the bytes before these have TLAST
  std::size_t last_line = 1;             ///< of the file that they came from
};

/// A PLIO's file, and how its numbers are written.
struct PlioFile {
  std::string path;
  Sample sample;
  unsigned bits = 32;
  bool hexadecimal = false;
};

/// Text that starts with the header `CMD` is CSV. Throws `steel::Error` with the file, the line and the cause.
Samples parse_plio(std::string_view text, const PlioFile& file);
/// As CSV if the path ends in ".csv".
std::string format_plio(const Samples& samples, const PlioFile& file);

}  // namespace steel_adf
