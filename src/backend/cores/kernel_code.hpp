#pragma once

#include "backend/cores/jobs.hpp"
#include "formats/elf.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// What the compiled code of some kernels uses: all that their symbols reach, by the relocations of their objects.
struct KernelUses {
  bool rounds_integers = false;  ///< by the core's mode; only the host's AIE API tells this
  bool keeps_state = false;      ///< in static data that is not constant
  std::uint64_t static_bytes = 0;
  std::uint64_t stack_bytes = 0;        ///< along the deepest chain of calls, if the compiler reported its frames
  std::set<std::string> library_calls;  ///< names that no object defines, but for those that the host's AIE API uses
};

/// The objects that are linked together for one worker, each compiled with a section for every function and variable.
/// It views them.
class KernelCode {
 public:
  void add(const Product& object);
  /// Looks for names in this object first, counting in the order of `add`. Several may define one name.
  void prefer(std::size_t object) { preferred_ = object; }
  [[nodiscard]] KernelUses uses_of(const std::set<std::string_view>& kernels) const;

 private:
  struct Object {
    formats::Elf elf;
    std::string_view frames;
    std::multimap<std::size_t, std::size_t> references;   ///< from a section to a symbol
    std::multimap<std::size_t, std::size_t> definitions;  ///< from a section to a symbol in it
  };
  using Section = std::pair<const Object*, std::size_t>;

  [[nodiscard]] Section defining(std::string_view name) const;
  /// Returns the stack that the section's code needs. `depths` has that of each section so far.
  std::uint64_t visit(Section section, std::map<Section, std::uint64_t>& depths, KernelUses& uses) const;

  std::vector<Object> objects_;
  bool has_archive_ = false;
  std::size_t preferred_ = 0;
};

}  // namespace libsteel::backend
