#pragma once

#include <steel/ops/bands.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/ops/operator.hpp>
#include <steel/target/precision.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace libsteel::api::ops {

using api::Precision;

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

namespace detail {

struct Factors {
  ir::Element element;
  Precision precision;
};

/// A `Conv2d` without its types. It compiles each new shape as an array function, for the fabric that is loaded.
class Convolver {
 public:
  static void record(ir::Builder& builder, const Factors& factors);
  /// Whether the design's cores are those that `record` gives.
  static bool runs_on(const LoadedDesign& loaded, const Factors& factors);

  Convolver(const Device& device, const LoadedDesign& loaded, const Factors& factors);

  /// No matrix is empty. `filters` may have more columns than `out`, up to a whole word.
  void operator()(const Matrix& image, const Matrix& filters, const Matrix& out, const ConvShape& shape) const;

 private:
  host::Handle state_;
};

}  // namespace detail

/// `conv(image, filters, out, shape)`. A row of `image` or of `out` is a pixel's channels. `filters` has a column for
/// each output channel, and a row for each filter row, filter column and input channel, in that order.
template <kernels::Factor T, std::same_as<kernels::SumOf<T>> Sum = kernels::SumOf<T>, Precision P = Precision::full>
  requires(P == Precision::full || std::same_as<T, bfloat16>)
class Conv2d : public Operator<Conv2d<T, Sum, P>> {
  static constexpr detail::Factors factors{element_of<T>, P};

 public:
  static constexpr std::string_view name = "conv2d";
  static constexpr int revision = 1;

  /// Only the array's configuration: the operator makes the sequence for each shape.
  static constexpr auto design(Program& p) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    const bool has_precision = P == Precision::full || p.target().generation == Generation::npu2;
    p.require(has_precision, "conv2d has bfp16 only on npu2");
    if (has_precision && std::is_constant_evaluated()) builder_of(p).defer();
    if (has_precision && !std::is_constant_evaluated()) detail::Convolver::record(builder_of(p), factors);
    using Matrix = Array<T, dynamic, dynamic>;
    return Runtime{p, [](Sequence& host, In<Matrix> image, In<Matrix>, Out<Array<Sum, dynamic, dynamic>>) {
                     host.metadata(name, revision);
                     host.require(image.extent(0) < 0, "ops::Conv2d runs this design");
                   }};
  }
  static bool runs_on(const LoadedDesign& loaded) { return detail::Convolver::runs_on(loaded, factors); }

  using Operator<Conv2d>::Operator;

  /// Filters in the device's memory, in rows of whole words.
  struct Weights {
    Tensor<const T> padded;
    std::int64_t rows, columns;
  };

  template <host::CallArgument Filters>
  [[nodiscard]] Weights keep(const Filters& filters) const {
    return detail::with_arguments(
        this->device(),
        [&](const host::Argument& given) {
          const detail::Matrix own = detail::input<T>(name, "filters", given);
          constexpr int in_word = hw::word_bytes / sizeof(T);
          auto padded = this->device().template tensor<T>({own.rows(), detail::round_up(own.columns(), in_word)});
          this->device().copy(own.argument, detail::matrix_of(padded).corner(own.shape()).argument);
          return Weights{this->device().freeze(static_cast<Tensor<T>&&>(padded)), own.rows(), own.columns()};
        },
        filters);
  }

  template <host::CallArgument Pixels, host::CallArgument Filters, host::CallArgument Results>
  void operator()(Pixels&& image, Filters&& filters, Results&& out, const ConvShape& shape) const {
    detail::with_arguments(
        this->device(),
        [&](const host::Argument& from, const host::Argument& given, const host::Argument& to) {
          const detail::Matrix own = detail::input<T>(name, "filters", given);
          call(from, own, own.columns(), to, shape);
        },
        image, filters, out);
  }

  template <host::CallArgument Pixels, host::CallArgument Results>
  void operator()(Pixels&& image, const Weights& filters, Results&& out, const ConvShape& shape) const {
    detail::with_arguments(
        this->device(),
        [&](const auto& from, const auto& to) {
          call(from, detail::matrix_of(filters.padded), filters.columns, to, shape);
        },
        image, out);
  }

 private:
  static void check(const ConvShape& s) {
    constexpr int most = 1 << 20;
    for (const int positive : {s.height, s.width, s.filter_height, s.filter_width, s.stride})
      if (positive < 1 || positive > most)
        base::throw_error(name, " needs sizes and a stride from 1 to 2^20, not ", positive);
    if (s.padding < 0 || s.padding > most) base::throw_error(name, " needs padding from 0 to 2^20, not ", s.padding);
  }

  void call(const host::Argument& given_image, const detail::Matrix& filters, std::int64_t outputs,
            const host::Argument& given_out, const ConvShape& s) const {
    check(s);
    const std::int64_t taps = std::int64_t{s.filter_height} * s.filter_width;
    if (filters.rows() % taps != 0)
      base::throw_error(name, " cannot cut the ", filters.rows(), " rows of filters into ", s.filter_height, " x ",
                        s.filter_width, " taps");
    const detail::Matrix image =
        detail::input<T>(name, "image", given_image, {std::int64_t{s.height} * s.width, filters.rows() / taps});
    const detail::Matrix out =
        detail::output<Sum>(name, "out", given_out, {s.output_height() * s.output_width(), outputs});
    if (out.shape().count() == 0) return;
    if (filters.rows() > 0) return convolver_(image, filters, out, s);
    const Sum zero = 0;
    detail::deliver(this->device(), detail::view(host::row_major(&zero, 1), 0, out.shape(), {0, 0}), out.argument);
  }

  detail::Convolver convolver_{this->device(), this->loaded(), factors};
};

}  // namespace libsteel::api::ops
