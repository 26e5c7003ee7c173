#pragma once

#include "formats/package.hpp"
#include "formats/xclbin.hpp"

#include <steel/base/error.hpp>
#include <steel/ir/design.hpp>
#include <steel/target/machine.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// The machine code of a core is more than it holds.
struct ProgramTooLarge : api::Error {
  using Error::Error;
};

/// Executables or shared objects.
struct CoreBinaries {
  std::vector<std::string> files;
  bool keep_state = false;  ///< a kernel has static data that it can change
};

struct WholeXclbin {
  std::vector<std::uint8_t> bytes;
  bool keeps_state = false;  ///< as for `CoreBinaries`
};

/// The machine code of one design: taken from its package, or else built when it is asked for. It views its arguments.
class Binaries {
 public:
  explicit Binaries(const ir::Design& design) : design_(design) {}
  /// `design` is number `index` of the package's image.
  Binaries(const ir::Design& design, std::span<const formats::Part> package, std::size_t index);

  /// The whole xclbin, with the cores loaded. It has passed `check_cores_are_real`.
  [[nodiscard]] WholeXclbin xclbin() const;

  /// For each program, the shared object that stands in for it in the simulator on this processor.
  /// No package holds those of a `timed` one.
  [[nodiscard]] CoreBinaries stand_ins(const std::optional<Machine>& timed = {}) const;

 private:
  [[nodiscard]] bool package_keeps_state() const;

  const ir::Design& design_;
  std::optional<std::vector<formats::Part>> parts_;
};

/// The designs of an image, or of a package.
struct Contents {
  std::vector<ir::Design> designs;
  std::vector<formats::Part> parts;  ///< none for an image; they view `bytes`

  /// Throws `Error`, naming the cause, on anything but a whole one.
  explicit Contents(std::span<const std::uint8_t> bytes);

  /// `design` is one of `designs`.
  [[nodiscard]] Binaries binaries(const ir::Design& design) const;
};

/// The levels of the instruction set that a package's simulator cores may ask for, from the lowest up.
inline constexpr std::string_view cpu_levels[] = {"", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

/// Whether the processor that this process sees has one of those levels.
bool processor_has(std::string_view level);

/// Names a file that describes another toolchain than Peano. It is for tests.
inline constexpr const char* toolchain_setting = "STEEL_TEST_TOOLCHAIN";

/// What the program of a core starts with if it is not for an NPU.
inline constexpr std::string_view foreign_mark = "steel:not-an-aie";

/// Throws `Error` if a core's program has the `foreign_mark`, unless `toolchain_setting` is set. Every xclbin must
/// pass this on its way to a device.
void check_cores_are_real(const formats::Xclbin& xclbin);

}  // namespace libsteel::backend
