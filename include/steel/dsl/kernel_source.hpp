#pragma once

#include <steel/dsl/tracer.hpp>
#include <steel/ir/kernel.hpp>

#include <cstdint>
#include <string_view>

namespace steel {
namespace detail {

/// FNV-1a. Kernels and sources are told apart by hash, so that a call in a body does not compare their whole text.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t more) { return (hash ^ more) * 0x100000001B3; }
constexpr std::uint64_t mix(std::uint64_t hash, std::string_view more) {
  for (const char c : more) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return mix(hash, more.size());
}

}  // namespace detail

/// Text that a kernel only views, so it must last until the design is compiled.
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

/// Where a kernel's code comes from. It only views its strings, so they must last until the design is compiled.
class KernelSource {
 public:
  static constexpr int max_options = 16;

  constexpr KernelSource(ir::SourceKind kind, std::string_view content, PrebuiltFiles files, detail::Location location)
      : kind_(kind), content_(content), files_(files), location_(location), key_(static_cast<std::uint64_t>(kind)) {
    for (const std::string_view part :
         std::initializer_list<std::string_view>{content, files.host, files.npu1, files.npu2, location.file_name()})
      key_ = detail::mix(key_, part);
  }

  [[nodiscard]] constexpr KernelSource define(KeptText name) const { return with({Option::flag, name}); }
  [[nodiscard]] constexpr KernelSource define(KeptText name, KeptText value) const {
    return with({Option::text, name, value});
  }
  [[nodiscard]] constexpr KernelSource define(KeptText name, std::int64_t value) const {
    return with({Option::number, name, {}, value});
  }
  [[nodiscard]] constexpr KernelSource include(KeptText folder) const { return with({Option::folder, folder}); }

  [[nodiscard]] constexpr std::uint64_t key() const { return key_; }
  [[nodiscard]] constexpr bool overflowed() const { return option_count_ > max_options; }

  [[nodiscard]] constexpr ir::Source record() const {
    using base::text;
    ir::Source source{kind_,
                      text(content_),
                      text(location_.file_name()),
                      static_cast<int>(location_.line()),
                      {},
                      {},
                      text(files_.host),
                      text(files_.npu1),
                      text(files_.npu2)};
    for (int i = 0; i < option_count_ && i < max_options; ++i) {
      const Option& option = options_[i];
      base::Text spelled = text(option.name);
      if (option.kind == Option::text) spelled << "=" << option.value;
      if (option.kind == Option::number) spelled << "=" << option.integer;
      (option.kind == Option::folder ? source.include_folders : source.defines).push(spelled);
    }
    return source;
  }

 private:
  struct Option {
    enum Kind : std::uint8_t { flag, text, number, folder } kind = flag;
    std::string_view name = {};
    std::string_view value = {};
    std::int64_t integer = 0;
  };

  [[nodiscard]] constexpr KernelSource with(const Option& option) const {
    using detail::mix;
    KernelSource result = *this;
    if (option_count_ < max_options) result.options_[option_count_] = option;
    ++result.option_count_;
    result.key_ =
        mix(mix(mix(mix(key_, option.kind), option.name), option.value), static_cast<std::uint64_t>(option.integer));
    return result;
  }

  ir::SourceKind kind_;
  std::string_view content_;
  PrebuiltFiles files_;
  detail::Location location_;
  std::uint64_t key_;
  Option options_[max_options] = {};
  int option_count_ = 0;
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

}  // namespace steel
