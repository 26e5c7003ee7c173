#pragma once

#include <steel/dsl/handle.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api {

/// A string that a kernel does not copy, so it must stay alive until the design is compiled.
struct KeptText : std::string_view {
  constexpr KeptText() = default;
  template <std::convertible_to<std::string_view> S>
  constexpr KeptText(const S& text) : std::string_view(text) {}
  template <std::convertible_to<std::string_view> S>
    requires(!std::is_trivially_destructible_v<S>)
  KeptText(const S&&) = delete;  // a temporary string would be gone too soon: keep it in a variable
};

/// Object files or archives, for `prebuilt`. One is needed for each device that the design is loaded on.
struct PrebuiltFiles {
  KeptText host = {};  ///< for the simulator: built with the flags of `pkg-config --cflags steel-aie`
  KeptText npu1 = {};
  KeptText npu2 = {};
};

/// Where a kernel's code comes from. It stores views of its strings.
class KernelSource {
 public:
  static constexpr int max_options = ir::SourceDeclaration::max_options;

  constexpr KernelSource(ir::SourceKind kind, std::string_view content, PrebuiltFiles files, detail::Location location)
      : source_{kind, content, files.host, files.npu1, files.npu2, location, static_cast<std::uint64_t>(kind)} {
    for (const std::string_view part :
         std::initializer_list<std::string_view>{content, files.host, files.npu1, files.npu2, location.file_name()})
      source_.hash = ir::mix(source_.hash, part);
  }

  [[nodiscard]] constexpr KernelSource define(KeptText name) const { return with({Option::flag, name}); }
  [[nodiscard]] constexpr KernelSource define(KeptText name, KeptText value) const {
    return with({Option::text, name, value});
  }
  [[nodiscard]] constexpr KernelSource define(KeptText name, std::int64_t value) const {
    return with({Option::number, name, {}, value});
  }
  [[nodiscard]] constexpr KernelSource include(KeptText folder) const { return with({Option::folder, folder}); }
  /// Another file, which is compiled apart with the same defines and include folders, and linked with this source.
  [[nodiscard]] constexpr KernelSource with_file(KeptText path) const { return with({Option::file, path}); }

  friend constexpr const ir::SourceDeclaration& untyped(const KernelSource& source) { return source.source_; }

 private:
  using Option = ir::SourceOption;

  [[nodiscard]] constexpr KernelSource with(const Option& option) const {
    using ir::mix;
    KernelSource result = *this;
    if (source_.option_count < max_options) result.source_.options[source_.option_count] = option;
    ++result.source_.option_count;
    result.source_.hash = mix(mix(mix(mix(source_.hash, option.kind), option.name), option.value),
                              static_cast<std::uint64_t>(option.integer));
    return result;
  }

  ir::SourceDeclaration source_;
};

constexpr KernelSource source_text(KeptText code, detail::Location location = detail::Location::current()) {
  return {ir::SourceKind::text, code, {}, location};
}

/// Relative paths, here and in `prebuilt` and `include`, start at the folder of the file that names them.
constexpr KernelSource source_file(KeptText path, detail::Location location = detail::Location::current()) {
  return {ir::SourceKind::file, path, {}, location};
}

constexpr KernelSource prebuilt(PrebuiltFiles files, detail::Location location = detail::Location::current()) {
  return {ir::SourceKind::prebuilt, {}, files, location};
}

}  // namespace libsteel::api
