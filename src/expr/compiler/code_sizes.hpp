#pragma once

#include <steel/target/target.hpp>

#include <string_view>

/// What the size model makes of the code on an array function's cores. tests/expr/code_sizes.cpp checks these figures,
/// and prints the line for each that has changed.
namespace libsteel::arrays {

/// In bytes, without a margin; 0 if the generation cannot run it.
struct CodeFigure {
  std::string_view name;
  int on_npu1 = 0, on_npu2 = 0;

  [[nodiscard]] constexpr int on(Generation generation) const {
    return generation == Generation::npu1 ? on_npu1 : on_npu2;
  }
};

/// The walker alone, and what each primitive and each parameter adds to it.
inline constexpr CodeFigure walker_figure{"walker", 2924, 2924};
inline constexpr CodeFigure call_figure{"call", 77, 77};
inline constexpr CodeFigure parameter_figure{"parameter", 30, 30};

inline constexpr CodeFigure primitive_figures[] = {
    {"take", 544, 512},
    {"give", 608, 592},
    {"mark", 48, 48},
    {"count", 128, 128},
    {"literal", 224, 224},
    {"fill", 240, 240},
    {"number_rows", 272, 272},
    {"number_columns", 256, 240},
    {"spread", 256, 256},
    {"move", 304, 304},
    {"move_words", 384, 384},
    {"fill_tails", 416, 416},
    {"clear_rows", 320, 320},
    {"convert<bfloat16, float>", 304, 304},
    {"convert<float, bfloat16>", 320, 320},
    {"convert<uint16_t, float>", 496, 480},
    {"convert<float, uint16_t>", 432, 416},
    {"convert<int8_t, int32_t>", 304, 304},
    {"convert<int32_t, int8_t>", 320, 320},
    {"convert<int8_t, float>", 368, 368},
    {"unary<fused::exp, float, float>", 768, 656},
    {"unary<fused::tanh, float, float>", 1200, 1072},
    {"unary<fused::relu, float, float>", 272, 272},
    {"unary<fused::sigmoid, float, float>", 1152, 992},
    {"unary<fused::silu, float, float>", 1344, 1152},
    {"unary<fused::gelu, float, float>", 1504, 1184},
    {"unary<fused::rsqrt, float, float>", 1072, 992},
    {"unary<fused::round, float, float>", 320, 304},
    {"unary<fused::sine, float, int32_t>", 576, 512},
    {"unary<fused::to_float, float, int32_t>", 272, 256},
    {"unary<fused::to_int, int32_t, float>", 544, 480},
    {"binary<fused::add, float, float>", 288, 288},
    {"binary<fused::add, int32_t, int32_t>", 288, 288},
    {"binary<fused::subtract, float, float>", 288, 288},
    {"binary<fused::subtract, int32_t, int32_t>", 288, 288},
    {"binary<fused::minimum, float, float>", 384, 368},
    {"binary<fused::minimum, int32_t, int32_t>", 288, 288},
    {"binary<fused::maximum, float, float>", 384, 368},
    {"binary<fused::maximum, int32_t, int32_t>", 288, 288},
    {"binary<fused::multiply, int32_t, int32_t>", 320, 288},
    {"binary<fused::bit_and, int32_t, int32_t>", 288, 288},
    {"binary<fused::bit_or, int32_t, int32_t>", 288, 288},
    {"binary<fused::less, int32_t, float>", 384, 368},
    {"binary<fused::less, int32_t, int32_t>", 288, 288},
    {"binary<fused::less_equal, int32_t, float>", 384, 368},
    {"binary<fused::less_equal, int32_t, int32_t>", 288, 288},
    {"binary<fused::equal, int32_t, float>", 384, 368},
    {"binary<fused::equal, int32_t, int32_t>", 288, 288},
    {"binary<fused::not_equal, int32_t, float>", 384, 368},
    {"binary<fused::not_equal, int32_t, int32_t>", 304, 304},
    {"choose", 304, 304},
    {"multiply<false>", 1232, 1152},
    {"multiply<true>", 2016, 1808},
    {"reduce<fused::Sum<float, engine::lanes>, float>", 528, 512},
    {"reduce<fused::Sum<int32_t, engine::lanes>, int32_t>", 400, 400},
    {"reduce<fused::Max<float, engine::lanes>, float>", 464, 448},
    {"reduce<fused::Max<int32_t, engine::lanes>, int32_t>", 416, 400},
    {"tile<bfloat16>", 512, 448},
    {"tile<int8_t>", 592, 528},
    {"tile<int16_t>", 512, 448},
    {"untile", 464, 416},
    {"transpose_blocks", 384, 288},
    {"add_product<bfloat16, float, 4, 1, 2, 2>", 672, 928},
    {"add_product<bfloat16, float, 4, 2, 1, 1>", 688, 944},
    {"add_product<int8_t, int32_t, 8, 2, 1, 4>", 1024, 912},
    {"add_product<int16_t, int32_t, 4, 2, 1, 1>", 736, 800},
    {"add_word_product", 448, 448},
    {"add_row_product", 0, 720},
    {"to_bfp16<false>", 0, 304},
    {"to_bfp16<true>", 0, 384},
    {"add_bfp16_product", 0, 960},
    {"decode_numbers<Format::int8>", 352, 352},
    {"decode_numbers<Format::f16>", 528, 496},
    {"decode_numbers<Format::f32>", 320, 320},
    {"decode_slices<Format::q4_0>", 1040, 880},
    {"decode_slices<Format::q4_1>", 1232, 1008},
    {"decode_slices<Format::q8_0>", 1296, 976},
    {"decode_slices<Format::q4_k>", 1440, 1168},
    {"decode_slices<Format::q5_k>", 1616, 1344},
    {"decode_slices<Format::q6_k>", 1360, 1136},
    {"set_reaches", 320, 320},
    {"cap_scores", 1488, 1248},
    {"bias_scores", 384, 384},
    {"hide", 576, 560},
    {"find_peaks", 1040, 1008},
    {"weigh", 896, 752},
    {"rescale", 496, 384},
    {"invert_totals", 928, 912},
};

}  // namespace libsteel::arrays
