#include "ops/matrix/matrices.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ops/gemm.hpp>

#include <random>

namespace libsteel::test {
namespace {

using kernels::SumOf;

template <class T, ops::Precision P>
bool convolves(const ops::Conv2d<T, SumOf<T>, P>& conv, const ops::ConvShape& s, int channels, int outputs) {
  const bool is_lossy = P == ops::Precision::bfp16;
  const auto image = random_matrix<T>(s.height * s.width, channels, !is_lossy);
  const auto filters = random_matrix<T>(s.filter_height * s.filter_width * channels, outputs, !is_lossy);
  Dense<SumOf<T>> out = Dense<SumOf<T>>::Ones(s.output_height() * s.output_width(), outputs);
  conv(image, filters, out, s);
  if (!is_lossy) return is_product(exact(out), patches(exact(image), s), exact(filters), unit_of<T>(filters.rows()));
  // No element is above one.
  return ((exact(out) - patches(exact(image), s) * exact(filters)).array().abs() <= 0x1p-5 * filters.rows()).all();
}

void check_random_shapes(const auto& conv, int count) {
  static std::mt19937 engine{5};
  const auto up_to = [](int most) { return 1 + static_cast<int>(engine() % most); };
  for (int round = 0; round < count; ++round) {
    const int side = round % 3 == 0 ? 3 : 24;
    const ops::ConvShape s{up_to(side), up_to(side), up_to(3), up_to(4), up_to(3), up_to(3) - 1};
    const int channels = up_to(round % 2 == 0 ? 5 : 40),
              outputs = round % 4 == 1 ? 64 : up_to(round % 4 == 0 ? 300 : 9);
    CHECK_MESSAGE(convolves(conv, s, channels, outputs), s.height, " x ", s.width, " x ", channels, " by ",
                  s.filter_height, " x ", s.filter_width, " x ", outputs, ", stride ", s.stride, ", padding ",
                  s.padding);
  }
  CHECK(conv.device().loads() == 1);
  CHECK(conv.device().usage().switches == 0);
}

}  // namespace

TEST_CASE_TEMPLATE("conv2d takes any shape on one configuration", T, std::int8_t, std::int16_t, bfloat16) {
  for (const Target target : {npu1, npu2, npu2.narrowed(1)}) {
    const auto conv = make<ops::Conv2d<T>>(target);
    const std::int64_t program_bytes = conv.loaded()["idle"].metadata("program_bytes");
    CHECK((program_bytes > 0 && program_bytes <= hw::program_bytes));
    CHECK(convolves(conv, {1, 1}, 1, 1));
    CHECK(convolves(conv, {16, 16}, 64, 64));
    CHECK(convolves(conv, {3, 4, 2}, 0, 5));
    CHECK(convolves(conv, {2, 2, 3}, 5, 5));
    CHECK(convolves(conv, {3, 3}, 5, 0));
    check_random_shapes(conv, 12);
  }
}

TEST_CASE("conv2d has bfp16 on npu2 alone") {
  using Lossy = ops::Conv2d<bfloat16, float, ops::Precision::bfp16>;
  check_random_shapes(make<Lossy>(npu2), 8);
  CHECK_ERROR(compile(npu1, Lossy::design), "conv2d has bfp16 only on npu2");
}

TEST_CASE("conv2d takes any layout, keeps filters, and names what it refuses") {
  const auto conv = make<ops::Conv2d<std::int8_t>>(npu1, {.checking = true});
  const ops::ConvShape shape{12, 11, 5, 2, 3, 2};
  const Dense<std::int8_t, Eigen::ColMajor> image = random_matrix<std::int8_t>(132, 8),
                                            filters = random_matrix<std::int8_t>(80, 11);
  Dense<std::int32_t, Eigen::ColMajor> out(shape.output_height() * shape.output_width(), 11), again = out;
  conv(image, filters, out, shape);
  CHECK(is_product(exact(out), patches(exact(image), shape), exact(filters), 0));
  CHECK(convolves(conv, {5, 5, 3}, 3, 2));
  conv.start(image, conv.keep(filters), again, shape).wait();
  CHECK(again == out);

  CHECK_ERROR(conv(image, filters, out, {.height = 7, .width = 9, .stride = 0}), "a stride from 1 to 2^20, not 0");
  CHECK_ERROR(conv(image, filters, out, {7, 9, 7}), "rows of filters into 7 x 7 taps");
  CHECK_ERROR(conv.loaded()(image, filters, out), "the design belongs to an operator");
}

TEST_CASE("conv2d copies nothing on the host if a pixel is whole words") {
  const Device device = Device::timed(npu1);
  const ops::Conv2d<std::int8_t> conv{device};
  const auto filters = conv.keep(device.tensor<std::int8_t>({9 * 12, 7}));
  const Usage before = device.usage();
  conv(device.tensor<std::int8_t>({99, 12}), filters, device.tensor<std::int32_t>({99, 7}), {9, 11, 3, 3, 1, 1});
  CHECK(device.usage().copied_bytes == before.copied_bytes);
  CHECK(device.usage().dispatches == 1);
  CHECK(conv.loaded().timeline().seconds() == doctest::Approx(device.usage().seconds));
}

TEST_CASE("conv2d takes an image that was compiled ahead of time, or a loaded design") {
  using Conv = ops::Conv2d<std::int8_t>;
  const Device device = Device::simulator(npu1);
  const Conv first{device, compile<&Conv::design, npu1>()}, second{device, first.loaded()};
  for (const Conv* const conv : {&first, &second, &first})
    CHECK(convolves(*conv, {5, 6, 2}, 4, conv == &first ? 3 : 70));
  CHECK(device.loads() == 1);

  // Its tables would mean nothing to other cores.
  CHECK(convolves(Conv{device, compile(npu1, ops::Conv2d<std::int16_t>::design)}, {5, 6, 2}, 4, 3));
  CHECK_ERROR((Conv{device, compile(npu1, ops::Gemm<std::int8_t>::design)}), "conv2d: the image is of another design");
  CHECK_ERROR(
      device.load(compile(npu1, Conv::design))(device.tensor<std::int8_t>({4, 4}), device.tensor<std::int8_t>({4, 4}),
                                               device.tensor<std::int32_t>({4, 4})),
      "ops::Conv2d runs this design");
}

}  // namespace libsteel::test
