#pragma once

#include <steel/ir/code.hpp>
#include <steel/kernels/packing.hpp>

#include <cstdint>

/// What the tracing of an array function records.
namespace libsteel::api::expr {

using base::Text;
using base::Vec;
using steel_kernels::Format;

struct AttentionOptions {
  int heads = 1;
  int kv_heads = 0;     ///< each serves `heads / kv_heads` adjacent heads of the queries; 0 means `heads`
  bool causal = false;  ///< the last query sees all keys, and each earlier one a key fewer
  float scale = 0;      ///< of the scores; 0 means one over the root of the head's size
  int window = 0;       ///< with `causal`, a query sees only so many keys, its own included; 0 means all
  int batches = 1;      ///< the rows are so many sequences of equal length, which do not see each other
  float softcap = 0;    ///< unless it is 0, a scaled score s becomes softcap * tanh(s / softcap), before any mask

  friend constexpr bool operator==(const AttentionOptions&, const AttentionOptions&) = default;
};

/// A filter's way over images. Each row of an array holds the channels of one pixel, and images follow each other.
struct Window {
  int height = 0, width = 0;  ///< of an image
  int filter_height = 1;
  int filter_width = 0;  ///< 0 means `filter_height`
  int stride = 1;
  int padding = 0;  ///< pixels on each side
  int dilation = 1;
  int groups = 1;  ///< the channels, and the outputs, fall into so many runs, which are convolved apart

  [[nodiscard]] constexpr int taps() const { return filter_height * filter_width; }
  [[nodiscard]] constexpr int out_height() const { return places(height, filter_height); }
  [[nodiscard]] constexpr int out_width() const { return places(width, filter_width); }
  /// Of a filter along an axis.
  [[nodiscard]] constexpr int places(int pixels, int filter) const {
    const std::int64_t spare = pixels + 2 * std::int64_t{padding} - (filter - 1) * std::int64_t{dilation} - 1;
    return spare < 0 ? 0 : static_cast<int>(spare / stride) + 1;
  }

  friend constexpr bool operator==(const Window&, const Window&) = default;
};

/// Which two columns of a head a rotary embedding turns together.
enum class Pairing : std::uint8_t {
  adjacent,  ///< 2 i and 2 i + 1, as in llama2.c and in GGUF files of Llama
  halves,    ///< i, and i plus half of the turned columns, as in GPT-NeoX and Hugging Face's models
};

namespace detail {

/// `RopeOptions`, worked out.
struct Rotation {
  int head = 0;
  Pairing pairing = Pairing::adjacent;
  Vec<double> frequencies;  ///< in radians a position, for each pair that turns

  friend constexpr bool operator==(const Rotation&, const Rotation&) = default;
};

/// What the compiler knows of `Weights` or of a `Cache`.
struct Outline {
  std::int64_t rows = 0, columns = 0;
  Format format = Format::bf16;
  /// Of a `Cache` in its caller's memory, the rows behind it that may be read. Else -1.
  std::int64_t spare_rows = -1;

  [[nodiscard]] constexpr bool is_borrowed() const { return spare_rows >= 0; }
};

/// An argument of a function that is compiled.
struct Input {
  ir::Scalar type = ir::Scalar::none;
  std::int64_t rows = 1;  ///< or `ir::dynamic_extent`, which is one number for all arguments of a call
  std::int64_t columns = 1;
  bool is_number = false;  ///< an integer, which may change from call to call
};

struct Captures;

}  // namespace detail

/// A traced function, with the bodies of the intrinsics that it invokes.
struct Module {
  ir::Code main;
  Vec<ir::Code> functions;
  Vec<Text> names;  ///< of the functions
  base::Failure failure;

  Vec<detail::Outline> weights, caches;
  detail::Captures* captures = nullptr;  ///< keeps those, while the function is traced; a design has none

  // The distinct options of operations, with their defaults filled in.
  Vec<AttentionOptions> attentions;
  Vec<Window> windows;
  Vec<detail::Rotation> rotations;
};

}  // namespace libsteel::api::expr
