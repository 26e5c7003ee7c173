// A graph's ways in and out: PLIO text files, and GMIO on host memory.
#pragma once

#include "graph.hpp"

namespace steel_adf {

template <class Way>
struct IoPorts {
  IoRecord* record = nullptr;
  Lease lease = {};

  adf::port<Way> operator[](long long number) const { return adf::port<Way>(port_of(record, number)); }
};

template <Direction Way>
struct Io;
template <>
struct Io<Direction::in> {
  IoPorts<adf::output> out;
};
template <>
struct Io<Direction::out> {
  IoPorts<adf::input> in;
};

template <Direction Way>
Io<Way> make_io(const std::string& name, unsigned bits = 0, const std::string& file = {}, bool binary = false,
                bool hexadecimal = false) {
  return {{new_io(Way, {name, file, bits, hexadecimal}, binary)}};
}

}  // namespace steel_adf

namespace adf {

enum plio_type : uint8_t { plio_32_bits = 32, plio_64_bits = 64, plio_128_bits = 128 };

template <steel_adf::Direction Way>
struct plio : steel_adf::Io<Way> {
  static plio create(const std::string& name, plio_type width, const std::string& file, double /*megahertz*/ = 0,
                     bool binary = false, bool hexadecimal = false) {
    return {steel_adf::make_io<Way>(name, width, file, binary, hexadecimal)};
  }
  static plio create(plio_type width, const std::string& file, double megahertz = 0, bool binary = false,
                     bool hexadecimal = false) {
    return create(file, width, file, megahertz, binary, hexadecimal);
  }
  STEEL_ADF_LACKS("a PLIO without a file") static plio create(const std::string& name, plio_type width = plio_32_bits);
};
using input_plio = plio<steel_adf::Direction::in>;
using output_plio = plio<steel_adf::Direction::out>;

/// The data is copied at once, so there is never anything to wait for.
struct input_gmio : steel_adf::Io<steel_adf::Direction::in> {
  static input_gmio create(const std::string& name, size_t /*burst*/ = 0, size_t /*bandwidth*/ = 0) {
    return {steel_adf::make_io<steel_adf::Direction::in>(name)};
  }
  static input_gmio create(size_t /*burst*/, size_t /*bandwidth*/) { return create("input"); }

  return_code gm2aie_nb(const void* from, size_t bytes) const;
  return_code gm2aie(const void* from, size_t bytes) const { return gm2aie_nb(from, bytes); }
  static return_code wait() { return ok; }
};

struct output_gmio : steel_adf::Io<steel_adf::Direction::out> {
  static output_gmio create(const std::string& name, size_t /*burst*/ = 0, size_t /*bandwidth*/ = 0) {
    return {steel_adf::make_io<steel_adf::Direction::out>(name)};
  }
  static output_gmio create(size_t /*burst*/, size_t /*bandwidth*/) { return create("output"); }

  return_code aie2gm_nb(void* to, size_t bytes) const;
  return_code aie2gm(void* to, size_t bytes) const { return aie2gm_nb(to, bytes), wait(); }
  return_code wait() const;
};

/// Any memory will do for a GMIO.
struct GMIO {
  static void* malloc(size_t bytes) { return std::malloc(bytes); }
  static void free(void* memory) { std::free(memory); }
};

}  // namespace adf
