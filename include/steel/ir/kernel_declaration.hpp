#pragma once

#include <steel/ir/kernel.hpp>
#include <steel/ir/ref.hpp>

#include <cstdint>
#include <string_view>

/// A `Source` and a `Kernel` as the DSL holds them. They own no memory, so that they can be `constexpr` variables.
/// Each has a hash of all that it says, so that a call in a body finds its record without comparing whole texts.
namespace libsteel::api::ir {

/// One step of FNV-1a.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t more) { return (hash ^ more) * 0x100000001B3; }
constexpr std::uint64_t mix(std::uint64_t hash, std::string_view more) {
  for (const char c : more) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return mix(hash, more.size());
}

/// A define, an include folder or a further file.
struct SourceOption {
  enum Kind : std::uint8_t { flag, text, number, folder, file } kind = flag;
  std::string_view name = {};
  std::string_view value = {};
  std::int64_t integer = 0;
};

struct SourceDeclaration {
  static constexpr int max_options = 16;

  SourceKind kind = SourceKind::text;
  std::string_view content;
  std::string_view host_object, npu1_object, npu2_object;
  Location location;
  std::uint64_t hash = 0;
  SourceOption options[max_options] = {};
  int option_count = 0;  ///< may exceed `max_options`, which is an error

  [[nodiscard]] constexpr Source record() const {
    using base::text;
    Source source{kind,
                  text(content),
                  text(location.file_name()),
                  static_cast<int>(location.line()),
                  {},
                  {},
                  text(host_object),
                  text(npu1_object),
                  text(npu2_object)};
    for (int i = 0; i < option_count && i < max_options; ++i) {
      const SourceOption& option = options[i];
      if (option.kind == SourceOption::file) continue;
      Text spelled = text(option.name);
      if (option.kind == SourceOption::text) spelled << "=" << option.value;
      if (option.kind == SourceOption::number) spelled << "=" << option.integer;
      (option.kind == SourceOption::folder ? source.include_folders : source.defines).push(spelled);
    }
    return source;
  }
};

struct KernelDeclaration {
  std::string_view symbol;
  SourceDeclaration source;
  std::uint64_t hash = 0;
  int stack_bytes = 0, static_bytes = 0;
  int cascade_reads = 0, cascade_writes = 0;
  Rounding rounding = Rounding::automatic;
  bool must_fit_npu = true;
  bool restricted = false;
};

}  // namespace libsteel::api::ir
