#pragma once

#include <steel/base/text.hpp>
#include "expr/compiler/fabric.hpp"

#include <string_view>

/// What the compiler knows of the functions of <steel/kernels/primitive_*.hpp>.
namespace libsteel::arrays {

/// The header of <steel/kernels/...> that has a primitive.
inline const char* header_of(std::string_view primitive) {
  const auto is_among = [&](std::initializer_list<std::string_view> starts) {
    for (const std::string_view start : starts)
      if (primitive.starts_with(start)) return true;
    return false;
  };
  if (is_among({"convert", "unary", "binary", "choose", "multiply", "reduce"})) return "primitive_arithmetic";
  if (is_among({"tile", "untile", "transpose", "add_", "to_bfp16"})) return "primitive_products";
  if (is_among({"set_reaches", "hide", "cap_", "bias_", "find_peaks", "weigh", "rescale", "invert"}))
    return "primitive_attention";
  return is_among({"decode"}) ? "primitive_weights" : "primitive_moves";
}

/// "steel_array_multiply_false" for "multiply<false>".
inline base::Text symbol_of(std::string_view primitive) {
  base::Text symbol = base::text("steel_array_");
  for (const char c : primitive) {
    const bool is_kept = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    if (is_kept || symbol.chars.back() != '_') symbol.chars.push(is_kept ? c : '_');
  }
  if (symbol.chars.back() == '_') symbol.chars.pop();
  return symbol;
}

/// Each primitive is a source of its own, so that it is compiled once for all functions.
inline base::Text source_of(std::string_view primitive) {
  const char* parameters = "int32_t at, int32_t turn";
  base::Text call = base::text("invoke(engine::", primitive, ", {table + at + 1}, workspace, turn)");
  if (primitive == "take") {
    parameters = "const int32_t* object, int32_t at, int32_t start, int32_t lines";
    call = base::text("take(table + at, workspace, object, start, lines)");
  } else if (primitive == "give") {
    parameters = "int32_t* object, int32_t at, int32_t start";
    call = base::text("give(table + at, workspace, object, start, ", Fabric::given_bytes / line, ")");
  }
  return base::text("#include <steel/kernels/entry.hpp>\n#include <steel/kernels/", header_of(primitive),
                    ".hpp>\nusing namespace steel_kernels;\nextern \"C\" void ", symbol_of(primitive),
                    "(const uint16_t* __restrict table, int32_t* workspace, ", parameters,
                    ") {\n  STEEL_KERNEL_ENTRY;\n  engine::", call, ";\n}\n");
}

}  // namespace libsteel::arrays
