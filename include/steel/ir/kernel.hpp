#pragma once

#include <steel/ir/element.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api::ir {

enum class SourceKind : std::uint8_t { text, file, prebuilt };

/// Where the code of one or more kernels comes from. Relative paths start at the folder of `declared_in`.
struct Source {
  SourceKind kind = SourceKind::text;
  Text content;       ///< the text, or the file's path
  Text declared_in;   ///< the user's file, as its compiler named it
  int line = 0;       ///< of that file, where the text starts
  Vec<Text> defines;  ///< `NAME` or `NAME=VALUE`
  Vec<Text> include_folders;
  Text host_object, npu1_object, npu2_object;  ///< prebuilt: an object or archive; empty if there is none
  Vec<int> companions = {};                    ///< other sources, which are linked wherever this one is

  friend constexpr bool operator==(const Source&, const Source&) = default;
};

/// A header of the stock kernels. An image carries those that its sources include.
struct Header {
  static constexpr std::string_view folder = "steel/kernels/";

  Text path;  ///< in `folder`
  Text text;
};

struct KernelArgument {
  Element element;
  std::int64_t count = 0;  ///< elements behind a pointer; 0 for a scalar passed by value
  bool read_only = false;

  friend constexpr bool operator==(const KernelArgument&, const KernelArgument&) = default;
};

/// The mode in which a kernel starts. The first ten have the AIE API's names and the register's numbers.
enum class Rounding : std::uint8_t {
  floor = 0,
  ceil = 1,
  symmetric_floor = 2,
  symmetric_ceil = 3,
  negative_inf = 8,
  positive_inf = 9,
  symmetric_zero = 10,
  symmetric_inf = 11,
  conv_even = 12,
  conv_odd = 13,
  automatic = 16,  ///< `floor` if the kernel rounds integers or is prebuilt, else `conv_even`
  inherited = 17,  ///< the modes that the kernel before it left; a core starts in `conv_even`
};

/// An `extern "C"` function that returns nothing.
struct Kernel {
  Text symbol;
  int source = 0;  ///< indexes the design's sources
  Vec<KernelArgument> arguments;
  int stack_bytes = 0;                        ///< what a core that calls it must leave for stack
  int static_bytes = 0;                       ///< and for its static data
  int cascade_reads = 0, cascade_writes = 0;  ///< 512-bit words in one call, as declared
  // The defaults of the next two are what an image means that lacks them.
  Rounding rounding = Rounding::inherited;
  bool must_fit_npu = false;  ///< the simulator refuses it if it could not be built for an NPU
  bool restricted = false;    ///< no output may be another argument too; only the compiler needs this

  friend constexpr bool operator==(const Kernel&, const Kernel&) = default;
};

}  // namespace libsteel::api::ir
