#pragma once

#include <steel/ir/design.hpp>

#include <fmt/core.h>

#include <string>
#include <vector>

/// What the parts of the MLIR writer share: the text, and the name and type of each thing in the design.
namespace libsteel::views::mlir {

class Lines {
 public:
  explicit Lines(int depth = 0) : depth_(depth) {}

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(depth_, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  void open(std::string_view head) { add(depth_++, fmt::format("{} {{", head)); }
  void close(std::string_view tail = "") { add(--depth_, fmt::format("}}{}", tail)); }
  void label(std::string_view name) { add(depth_ - 1, fmt::format("^{}:", name)); }
  void append(const Lines& more) { text_ += more.text_; }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(int depth, std::string_view content);

  int depth_;
  std::string text_;
};

/// Adds an item to a list with commas.
void extend(std::string& list, std::string_view item);

/// A string literal that holds any bytes.
std::string quote(std::string_view text);

/// "i32", "bf16": MLIR's integers have no sign.
const char* type_name(ir::Scalar scalar);

/// A flat array. One of structs holds words if it can, and one of truth values holds bytes.
struct Memref {
  ir::Scalar element = ir::Scalar::i32;
  std::int64_t count = 0;

  static Memref of(ir::Scalar element, std::int64_t bytes);
  [[nodiscard]] std::string name() const { return fmt::format("memref<{}x{}>", count, type_name(element)); }
};

struct Buffer {
  std::string name;  ///< an identifier, since AMD's tools copy it into linker scripts; empty for a core's own regions
  Memref type;
  int address = 0;
};

/// Each vector is indexed as the design's vector of that kind is.
struct Symbols {
  explicit Symbols(const ir::Design& design);

  std::vector<Buffer> buffers;
  std::vector<int> stack_bytes;                         ///< of each core
  std::vector<std::string> lock_values;                 ///< with their '%'
  std::vector<std::string> lock_symbols, port_symbols;  ///< quoted
};

std::string tile_value(Coord tile);

/// Says that the dialects cannot express `what`, which `name_id` has.
[[noreturn]] void refuse(const ir::Design& design, ir::NameId name_id, std::string_view what);

void write_kernels(Lines& out, const ir::Design& design);
void write_core(Lines& out, const ir::Design& design, const Symbols& symbols, int core);

}  // namespace libsteel::views::mlir
