#pragma once

#include <steel/ops/gemm.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api::ops {

/// An image's size, and how filters pass over it.
struct ConvShape {
  int height = 0, width = 0;
  int filter_height = 1, filter_width = filter_height;
  int stride = 1;
  int padding = 0;  ///< zeros on each side

  [[nodiscard]] constexpr std::int64_t output_height() const { return places(height, filter_height); }
  [[nodiscard]] constexpr std::int64_t output_width() const { return places(width, filter_width); }

 private:
  [[nodiscard]] constexpr std::int64_t places(std::int64_t extent, int filter) const {
    const std::int64_t room = extent + std::int64_t{2} * padding - filter;
    return room < 0 || stride < 1 ? 0 : room / stride + 1;
  }
};

/// `conv(image, filters, out, shape)`. A row of `image` or of `out` is a pixel's channels. `filters` has a column for
/// each output channel, and a row for each filter row, filter column and input channel, in that order.
///
/// The host lays each patch out as a row, and the array multiplies: the design is that of `Gemm`.
template <kernels::Factor T, std::same_as<kernels::SumOf<T>> Sum = kernels::SumOf<T>, Precision P = Precision::full>
class Conv2d : public Operator<Conv2d<T, Sum, P>> {
  using Product = Gemm<T, Sum, P>;

 public:
  static constexpr std::string_view name = "conv2d";
  static constexpr auto design(Program& p) { return Product::design(p); }

  using Operator<Conv2d>::Operator;
  using Weights = typename Product::Weights;

  template <host::CallArgument Filters>
  [[nodiscard]] Weights keep(const Filters& filters) const {
    return detail::with_arguments(
        this->device(),
        [&](const host::Argument& given) { return product_.keep(detail::input<T>(name, "filters", given).argument); },
        filters);
  }

  template <host::CallArgument Pixels, host::CallArgument Filters, host::CallArgument Results>
  void operator()(Pixels&& image, Filters&& filters, Results&& out, const ConvShape& shape) const {
    (*this)(image, keep(filters), out, shape);
  }

  template <host::CallArgument Pixels, host::CallArgument Results>
  void operator()(Pixels&& image, const Weights& filters, Results&& out, const ConvShape& shape) const {
    detail::with_arguments(
        this->device(), [&](const auto& from, const auto& to) { call(from, filters, to, shape); }, image, out);
  }

 private:
  static void check(const ConvShape& s) {
    constexpr int most = 1 << 20;
    for (const int positive : {s.height, s.width, s.filter_height, s.filter_width, s.stride})
      if (positive < 1 || positive > most)
        base::throw_error(name, " needs sizes and a stride from 1 to 2^20, not ", positive);
    if (s.padding < 0 || s.padding > most) base::throw_error(name, " needs padding from 0 to 2^20, not ", s.padding);
  }

  void call(const host::Argument& given_image, const Weights& filters, const host::Argument& given_out,
            const ConvShape& s) const {
    check(s);
    const std::int64_t taps = std::int64_t{s.filter_height} * s.filter_width;
    if (filters.rows % taps != 0)
      base::throw_error(name, " cannot cut the ", filters.rows, " rows of filters into ", s.filter_height, " x ",
                        s.filter_width, " taps");
    const detail::Matrix image =
        detail::input<T>(name, "image", given_image, {std::int64_t{s.height} * s.width, filters.rows / taps});
    const detail::Matrix out =
        detail::output<Sum>(name, "out", given_out, {s.output_height() * s.output_width(), filters.columns});
    if (out.shape().count() == 0) return;
    if (taps == 1 && s.stride == 1 && s.padding == 0) return product_(image.argument, filters, out.argument);

    detail::Cut down{s.output_height(), 1}, across{s.output_width(), 1};
    const auto bytes = [&] {
      const auto frame =
          static_cast<double>(under(down.band, s.filter_height, s) * under(across.band, s.filter_width, s));
      return (frame + down.padded() * across.padded() * static_cast<double>(taps)) * detail::bytes_in(image) /
             static_cast<double>(image.rows());
    };
    // The pixels of a band are neighbours in `out`, so rows are cut up only when a band has one.
    const double room = detail::room_for(detail::bytes_in(image) + detail::bytes_in(out));
    const bool cuts_image = detail::narrow({&down}, room, bytes), cuts_rows = detail::narrow({&across}, room, bytes);
    const detail::Preserved<T> pixels{this->device(), image, out, cuts_image || cuts_rows};
    down.for_each([&](detail::Band ys) {
      across.for_each([&](detail::Band xs) {
        auto memory = this->scratch();
        product_(patches(memory, pixels.matrix(), s, ys, xs), filters,
                 rows_of(out, {ys.first * across.extent + xs.first, ys.count * xs.count}).argument);
      });
    });
  }

  /// The pixels along an axis that so many places of a filter span.
  static std::int64_t under(std::int64_t places, int filter, const ConvShape& s) {
    return (places - 1) * s.stride + filter;
  }

  /// Of the output's rows `ys` and columns `xs`.
  static host::Argument patches(detail::Scratch::Lease& memory, const detail::Matrix& image, const ConvShape& s,
                                detail::Band ys, detail::Band xs) {
    const std::int64_t top = ys.first * s.stride - s.padding, height = under(ys.count, s.filter_height, s);
    const std::int64_t left = xs.first * s.stride - s.padding, width = under(xs.count, s.filter_width, s);
    const std::int64_t channels = image.columns(), line = width * channels;
    const host::Argument frame = memory.zeros<T>({height, line});
    const std::int64_t y = base::larger<std::int64_t>(top, 0), x = base::larger<std::int64_t>(left, 0);
    const host::Shape pixels{base::smaller<std::int64_t>(top + height, s.height) - y,
                             base::smaller<std::int64_t>(left + width, s.width) - x, channels};
    if (pixels.extents[0] > 0 && pixels.extents[1] > 0)
      memory.device().copy(detail::view(image.argument, (y * s.width + x) * image.row_stride(), pixels,
                                        {s.width * image.row_stride(), image.row_stride(), image.column_stride()}),
                           detail::view(frame, (y - top) * line + (x - left) * channels, pixels, {line, channels, 1}));

    const std::int64_t run = s.filter_width * channels, patch = s.filter_height * run;
    const host::Argument all = memory.next<T>({ys.count, xs.count, patch});
    const host::Shape runs{ys.count, s.filter_height, xs.count, run};
    memory.device().copy(detail::view(frame, 0, runs, {s.stride * line, line, s.stride * channels, 1}),
                         detail::view(all, 0, runs, {xs.count * patch, run, patch, 1}));
    return all;
  }

  Product product_{this->device(), this->loaded()};
};

}  // namespace libsteel::api::ops
