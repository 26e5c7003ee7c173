#pragma once

#include "backend/binaries.hpp"
#include "base/messages.hpp"
#include "formats/instructions.hpp"
#include "formats/xclbin.hpp"

#include <steel/ir/design.hpp>

#include <fmt/core.h>

#include <string>

/// What `steel inspect` prints.
namespace libsteel::cli {

/// Indented lines. Names come from files, so control characters, which a terminal would obey, become '?'.
class Listing {
 public:
  template <class... Args>
  void line(int depth, fmt::format_string<decltype(formattable(std::declval<Args&>()))...> format,
            const Args&... args) {
    add(depth, fmt::format(format, formattable(args)...));
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(int depth, std::string_view content);

  std::string text_;
};

inline const char* name_of(hw::Direction direction) { return direction == hw::Direction::s2mm ? "s2mm" : "mm2s"; }

void list(Listing& out, const formats::Xclbin& xclbin);
void list(Listing& out, const formats::InstructionStream& stream);
void list(Listing& out, const ir::Design& design);
void list(Listing& out, const backend::Contents& contents);

}  // namespace libsteel::cli
