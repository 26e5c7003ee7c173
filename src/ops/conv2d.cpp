// The half of `Conv2d` that needs the compiler of array functions.
#include "formats/read_image.hpp"
#include "ops/resident.hpp"

#include <steel/ops/conv2d.hpp>

#include <algorithm>
#include <list>

namespace libsteel::api::ops::detail {
namespace {

using arrays::GraphFunction;
using ir::Opcode;

/// What decides a variant: some neighbouring pixels of the convolution of an image.
struct Piece {
  expr::Window window;
  std::int64_t first = 0, count = 0;
  std::int64_t channels = 0, outputs = 0;

  friend bool operator==(const Piece&, const Piece&) = default;
};

/// A DMA moves whole words.
std::int64_t in_words(std::int64_t elements, ir::Element element) {
  return round_up(elements, hw::word_bytes / element.bytes);
}

bool has_patches(const expr::Window& w) { return w.taps() > 1 || w.stride > 1 || w.padding > 0; }

GraphFunction function_of(const Piece& piece, ir::Element factor) {
  GraphFunction function;
  arrays::Graph& g = function.graph;
  const expr::Window& w = piece.window;
  const std::int64_t depth = w.taps() * piece.channels;
  int left = function.argument(factor.scalar, std::int64_t{w.height} * w.width, piece.channels);
  const int right =
      g.slice_columns(function.argument(factor.scalar, depth, in_words(piece.outputs, factor)), 0, piece.outputs);
  if (has_patches(w))
    left = g.add({Opcode::patches, factor.scalar, left, g.whole(0), -1, -1, function.module.windows.push(w)},
                 {std::int64_t{w.out_height()} * w.out_width(), depth});
  left = g.slice_rows(left, piece.first, piece.count);
  function.result(g.add({Opcode::matmul, arrays::held(factor.scalar), left, right}, {piece.count, piece.outputs}));
  return function;
}

/// Products of one row, of a few and of many have primitives of their own.
arrays::Resident resident_for(Target target, const Factors& factors) {
  std::vector<GraphFunction> samples;
  for (const int pixels : {1, 3, 200})
    samples.push_back(function_of({{1, pixels, 3, 3, 1, 1}, 0, pixels, 4, 3}, factors.element));
  return {target, factors.precision == Precision::bfp16, samples};
}

/// Along one axis: the pixels that a band of the output needs, and where that band starts in their convolution.
struct Reach {
  Band pixels;
  std::int64_t first = 0;

  Reach(Band out, std::int64_t extent, int filter, const ConvShape& s) {
    const std::int64_t skipped = std::clamp<std::int64_t>(out.first * s.stride - s.padding, 0, extent - 1) / s.stride;
    const std::int64_t start = skipped * s.stride, end = (out.first + out.count - 1) * s.stride - s.padding + filter;
    pixels = {start, std::clamp(end, start + 1, extent) - start};
    first = out.first - skipped;
  }
};

class ConvolverState final : public host::Shared {
 public:
  ConvolverState(const Device& device, const LoadedDesign& loaded, const Factors& factors)
      : device_(device), loaded_(loaded), factor_(factors.element), resident_(resident_for(loaded.target(), factors)) {}

  void run(const Matrix& image, const Matrix& filters, const Matrix& out, const ConvShape& s) {
    Scratch::Lease memory{scratch_, device_};
    const std::int64_t channels = in_words(image.columns(), factor_);
    Cut down{s.output_height(), 1}, across{s.output_width(), 1};
    const auto bytes = [&] { return scratch_bytes(down.band, across.band, channels, out.columns(), s); };
    // The pixels of a band are neighbours in `out`, so rows are cut up only when a band has one.
    const double room = room_for(bytes_in(image) + bytes_in(out));
    const bool cuts_image = narrow({&down}, room, bytes), cuts_rows = narrow({&across}, room, bytes);
    const bool is_cut = cuts_image || cuts_rows;

    const std::int64_t taps = std::int64_t{s.filter_height} * s.filter_width,
                       outputs = in_words(out.columns(), factor_);
    const host::Argument pixels =
        widened(memory, image.argument, {image.rows(), channels}, is_cut && may_overlap(image, out));
    const host::Argument weights =
        widened(memory,
                view(filters.argument, 0, {taps, image.columns(), filters.columns()},
                     {image.columns() * filters.row_stride(), filters.row_stride(), filters.column_stride()}),
                {taps, channels, outputs}, is_cut && may_overlap(filters, out));
    // A longer sum would take more descriptors than a call may have.
    constexpr double longest_sum = 1 << 18;
    Cut depth{channels, 64};
    narrow({&depth}, longest_sum, [&] { return depth.padded() * static_cast<double>(taps); });
    const auto band = [&](Band ys, Band xs) {
      const auto part = [&](Band in, const Matrix& sums) {
        convolve(columns_of({pixels}, in), view(weights, in.first * weights.strides[1], {taps, in.count, outputs}, {}),
                 sums, s, ys, xs);
      };
      const Matrix sums = rows_of(out, {ys.first * across.extent + xs.first, ys.count * xs.count});
      if (ir::is_integer(factor_.scalar)) return sum_over<std::int32_t>(device_, depth, sums, part);
      sum_over<float>(device_, depth, sums, part);
    };
    down.for_each([&](Band ys) { across.for_each([&](Band xs) { band(ys, xs); }); });
  }

 private:
  static constexpr std::size_t most_kept = 256;

  /// The output's rows `ys` and columns `xs`.
  void convolve(const Matrix& image, const host::Argument& filters, const Matrix& out, const ConvShape& s, Band ys,
                Band xs) {
    const Reach y{ys, s.height, s.filter_height, s}, x{xs, s.width, s.filter_width, s};
    const auto width = static_cast<int>(xs.count == s.output_width() ? s.width : x.pixels.count);
    const expr::Window window{
        static_cast<int>(y.pixels.count), width, s.filter_height, s.filter_width, s.stride, s.padding};
    const std::int64_t pixel = image.row_stride();
    const host::Argument arguments[] = {
        view(image.argument, (y.pixels.first * s.width + x.pixels.first) * pixel,
             {window.height, width, image.columns()}, {s.width * pixel, pixel, image.column_stride()}),
        filters, out.argument};
    variant({window, y.first * window.out_width() + x.first, out.rows(), image.columns(), out.columns()})(arguments);
  }

  /// At most, for a band: its padded image, its patches in rows and in blocks, and its sums in whole tiles.
  [[nodiscard]] double scratch_bytes(std::int64_t rows, std::int64_t columns, std::int64_t channels,
                                     std::int64_t outputs, const ConvShape& s) const {
    const auto real = [](std::int64_t number) { return static_cast<double>(number); };
    constexpr int tile_bytes = 512;
    const double pixel = real(channels * factor_.bytes), patch = pixel * s.filter_height * s.filter_width;
    return pixel * real(rows * s.stride + s.filter_height) * real(columns * s.stride + s.filter_width) +
           real(rows * columns) * (2 * patch + real(4 * outputs) + tile_bytes);
  }

  /// The argument itself if it has that shape, and else a copy with zeros at the end of each axis.
  host::Argument widened(Scratch::Lease& memory, const host::Argument& given, const host::Shape& shape,
                         bool must_copy) const {
    if (given.shape == shape && !must_copy) return given;
    host::Argument copy = factor_.bytes == 1 ? memory.zeros<std::int8_t>(shape) : memory.zeros<std::int16_t>(shape);
    copy.element = factor_;
    device_.copy(given, view(copy, 0, given.shape, {}));
    return copy;
  }

  const host::Variant& variant(const Piece& piece) {
    const auto known = std::ranges::find(variants_, piece, &std::pair<Piece, host::Variant>::first);
    if (known != variants_.end()) {
      variants_.splice(variants_.begin(), variants_, known);
    } else {
      variants_.emplace_front(piece, resident_.variant(loaded_, function_of(piece, factor_)));
      if (variants_.size() > most_kept) variants_.pop_back();
    }
    return variants_.front().second;
  }

  const Device device_;
  const LoadedDesign loaded_;
  const ir::Element factor_;

  Scratch scratch_;  ///< its lease guards the rest too
  arrays::Resident resident_;
  std::list<std::pair<Piece, host::Variant>> variants_;  ///< the latest used first
};

}  // namespace

void Convolver::record(ir::Builder& builder, const Factors& factors) {
  resident_for(builder.target(), factors).record(builder);
}

bool Convolver::runs_on(const LoadedDesign& loaded, const Factors& factors) {
  const Image own = compile(loaded.target(), [&](Program& p) { record(builder_of(p), factors); });
  return arrays::has_same_cores(formats::read_image(own.bytes())[0], host::Variant::design_of(loaded));
}

Convolver::Convolver(const Device& device, const LoadedDesign& loaded, const Factors& factors)
    : state_(new ConvolverState(device, loaded, factors)) {}

void Convolver::operator()(const Matrix& image, const Matrix& filters, const Matrix& out,
                           const ConvShape& shape) const {
  state_.as<ConvolverState>().run(image, filters, out, shape);
}

}  // namespace libsteel::api::ops::detail
