#pragma once

#include <steel/target/machine.hpp>

/// Published measurements of silicon, against which the cycle model is scored. None is ours. A constant of the model
/// may be fitted only to a row marked `fitted`.
///
/// Left out: rows whose source states no clock or no device, and rows of kernels that nothing here resembles (hand
/// assembly, bfp16, lookup tables, a scale without loop hints, C in the stack's bank, whole arrays with narrow sums,
/// and the stock single_core, matrix_vector and maximum designs).
namespace libsteel::test {

// E. Taka, A. Roesti, J. Melber, P. Vasireddy, K. Denolf, D. Marculescu, "Striking the Balance", arXiv:2512.13282.
inline constexpr const char* taka = "Taka et al., arXiv:2512.13282";
inline constexpr const char* audit = "jdominick05/ignite-xdna, results/aie/notes_tnzr_cross_audit.md";
inline constexpr const char* ignite = "jdominick05/ignite-xdna, docs/SILICON.md";
inline constexpr const char* guide = "Xilinx/mlir-aie, programming_guide/section-4/section-4c";
inline constexpr const char* lab = "AbhiramJayasankar/ryzenai-npu-lab, experiments/013_raw_capabilities.md";

struct Computer {
  Target target;
  Machine machine;
};
// Clocks and bandwidths are the sources' own figures.
inline constexpr Computer r7940hs{npu1, {.clock_ghz = 1.0, .dram_gb_per_s = 15, .tuned_kernels = true}};
inline constexpr Computer ai350{npu2, {.clock_ghz = 1.8, .dram_gb_per_s = 50, .tuned_kernels = true}};
inline constexpr Computer r8700g{npu1, {.clock_ghz = 1.8, .dram_gb_per_s = 28}};
inline constexpr Computer r8945hs{npu1, {.clock_ghz = 1.33, .dram_gb_per_s = 28, .dram_each_way = false}};

enum class Subject : char {
  product,      ///< cycles of one call; sizes m, k, n
  scale,        ///< cycles of one call on 1024 elements; size 1 if it is vectorized
  tuned_gemm,   ///< seconds; sizes M, K, N
  whole_array,  ///< seconds; size of the cube
  dma_copy,     ///< seconds, like all below; sizes bytes, channels
  core_copy,    ///< sizes bytes, cores
  add,          ///< sizes elements, cores, like all below
  multiply,
  relu,
};
enum class Types : char { none, i8_i8, i8_i16, i8_i32, i16, i16_i32, i32, bf16, bf16_f32 };

struct Measurement {
  bool fitted;
  Subject subject;
  Types types;
  int sizes[3];
  Computer computer;
  double value;
  const char* source;
};

inline constexpr bool fitted = true, held_out = false;
inline constexpr int kib = 1024, mib = kib * kib;

// clang-format off
inline constexpr Measurement measurements[] = {
    {fitted,   Subject::product, Types::i8_i8,    {64, 232, 64}, r7940hs, 64 * 232 * 64 / 233.0, taka},
    {held_out, Subject::product, Types::i8_i16,   {64, 216, 64}, r7940hs, 64 * 216 * 64 / 217.6, taka},
    {fitted,   Subject::product, Types::i8_i32,   {48, 280, 48}, r7940hs, 48 * 280 * 48 / 192.0, taka},
    {held_out, Subject::product, Types::bf16,     {64, 104, 64}, r7940hs, 64 * 104 * 64 / 112.6, taka},
    {held_out, Subject::product, Types::i8_i8,    {64, 232, 64}, ai350,   64 * 232 * 64 / 450.6, taka},
    {fitted,   Subject::product, Types::i8_i16,   {64, 216, 64}, ai350,   64 * 216 * 64 / 419.8, taka},
    {held_out, Subject::product, Types::i8_i32,   {48, 280, 48}, ai350,   48 * 280 * 48 / 384.0, taka},
    {fitted,   Subject::product, Types::bf16_f32, {32, 32, 32},  r8700g,  898.6,  audit},
    {held_out, Subject::product, Types::bf16_f32, {32, 64, 32},  r8700g,  1418.5, audit},
    {fitted,   Subject::product, Types::bf16_f32, {32, 128, 32}, r8700g,  2482.4, audit},
    {held_out, Subject::product, Types::bf16_f32, {64, 64, 64},  r8700g,  5427.4, audit},
    {fitted,   Subject::product, Types::i8_i32,   {32, 32, 32},  r8700g,  533.4,  audit},
    {held_out, Subject::product, Types::i8_i32,   {32, 64, 32},  r8700g,  697.1,  audit},
    {fitted,   Subject::product, Types::i8_i32,   {32, 128, 32}, r8700g,  1009.4, audit},
    {held_out, Subject::product, Types::i8_i32,   {64, 64, 64},  r8700g,  2604.8, audit},

    {fitted,   Subject::scale, Types::i32, {0}, r8700g, 12297, guide},
    {fitted,   Subject::scale, Types::i32, {1}, r8700g, 339,   guide},
    {held_out, Subject::scale, Types::i16, {1}, r8700g, 78,    guide},

    {held_out, Subject::tuned_gemm, Types::i8_i32, {4160, 4224, 4224}, r7940hs, 2.0 * 4160 * 4224 * 4224 / 4.42e12,  taka},
    {fitted,   Subject::tuned_gemm, Types::i8_i32, {4224, 4224, 4608}, ai350,   2.0 * 4224 * 4224 * 4608 / 24.74e12, taka},

    {held_out, Subject::whole_array, Types::bf16_f32, {256},  r8945hs, 0.180e-3, lab},
    {held_out, Subject::whole_array, Types::bf16_f32, {1024}, r8945hs, 1.36e-3,  lab},
    {fitted,   Subject::whole_array, Types::bf16_f32, {2048}, r8945hs, 18.1e-3,  lab},
    {fitted,   Subject::whole_array, Types::i8_i32,   {256},  r8945hs, 0.173e-3, lab},
    {fitted,   Subject::whole_array, Types::i8_i32,   {1024}, r8945hs, 0.737e-3, lab},
    {held_out, Subject::whole_array, Types::i8_i32,   {2048}, r8945hs, 6.42e-3,  lab},
    {held_out, Subject::whole_array, Types::i16_i32,  {256},  r8945hs, 0.183e-3, lab},
    {held_out, Subject::whole_array, Types::i16_i32,  {1024}, r8945hs, 1.88e-3,  lab},
    {fitted,   Subject::whole_array, Types::i16_i32,  {2048}, r8945hs, 43.2e-3,  lab},
    {held_out, Subject::whole_array, Types::bf16_f32, {2048}, r8700g,  2.0 * 2048 * 2048 * 2048 / 2477e9, audit},

    {fitted,   Subject::dma_copy,  Types::none, {4 * kib, 1},  r8945hs, 0.132e-3,  lab},
    {fitted,   Subject::dma_copy,  Types::none, {32 * kib, 8}, r8945hs, 0.166e-3,  lab},
    {held_out, Subject::dma_copy,  Types::none, {mib, 8},      r8945hs, 0.198e-3,  lab},
    {fitted,   Subject::dma_copy,  Types::none, {64 * mib, 8}, r8945hs, 4.81e-3,   lab},
    {fitted,   Subject::core_copy, Types::none, {64 * mib, 4}, r8700g,  2388.5e-6, ignite},
    {held_out, Subject::dma_copy,  Types::none, {32 * mib, 1}, r8700g,  2 * 32 * mib * 0.0726e-9, ignite},
    {held_out, Subject::core_copy, Types::none, {mib, 1},      r8945hs, 0.360e-3,  lab},
    {fitted,   Subject::core_copy, Types::none, {16 * mib, 1}, r8945hs, 3.14e-3,   lab},
    {held_out, Subject::core_copy, Types::none, {64 * mib, 8}, r8945hs, 4.58e-3,   lab},

    {fitted,   Subject::add,      Types::bf16, {4 * kib, 4},   r8945hs, 0.153e-3, lab},
    {held_out, Subject::add,      Types::bf16, {256 * kib, 4}, r8945hs, 0.176e-3, lab},
    {held_out, Subject::add,      Types::bf16, {16 * mib, 4},  r8945hs, 3.12e-3,  lab},
    {held_out, Subject::multiply, Types::bf16, {4 * kib, 4},   r8945hs, 0.156e-3, lab},
    {held_out, Subject::multiply, Types::bf16, {256 * kib, 4}, r8945hs, 0.194e-3, lab},
    {held_out, Subject::multiply, Types::bf16, {16 * mib, 4},  r8945hs, 3.09e-3,  lab},
    {held_out, Subject::relu,     Types::bf16, {8 * kib, 8},   r8945hs, 0.159e-3, lab},
    {held_out, Subject::relu,     Types::bf16, {256 * kib, 8}, r8945hs, 0.172e-3, lab},
    {held_out, Subject::relu,     Types::bf16, {16 * mib, 8},  r8945hs, 2.43e-3,  lab},
};
// clang-format on

}  // namespace libsteel::test
