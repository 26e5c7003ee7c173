// The formats of `Weights`: ggml's blocks, the packed layout, and rounding.
#include "expr/host/common.hpp"
#include "expr/state.hpp"
#include "expr/weights/decode.hpp"
#include "expr/weights/half.hpp"

#include <cstring>

namespace libsteel::test {
namespace {

using expr::detail::WeightsState;
using steel_kernels::Packing, steel_kernels::packing_of;
using Bytes = std::vector<std::uint8_t>;

std::uint16_t half_bits(float x) { return Eigen::numext::bit_cast<std::uint16_t>(Eigen::half{x}); }
float half_value(std::uint16_t bits) { return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits)); }

const WeightsState& state_of(const Weights& weights) {
  expr::Module module;
  expr::detail::Captures captures;
  module.captures = &captures;
  return captures.weights[weights.slot_in(module)].as<WeightsState>();
}

/// A matrix in a block format, as separate numbers. These make it both in ggml's layout and in the packed one.
struct Quantized {
  Format format;
  Index rows, columns;
  Packing packing = packing_of(format);
  Integers quants = field(columns, packing.bits, 1);
  Integers scales = packing.has_factors ? field(columns / packing.group, format == Format::q6_k ? 8 : 6, 2)
                                        : halves(columns / packing.group, 2);
  Integers minima = packing.has_factors ? field(columns / packing.group, 6, 3) : halves(columns / packing.group, 3);
  Integers scale_factors = halves(columns / 256, 4), minimum_factors = halves(columns / 256, 5);

  [[nodiscard]] Integers field(Index count, int bits, unsigned seed) const {
    return noise<int>(rows, count, 1e6, seed).unaryExpr([=](int x) { return x & ((1 << bits) - 1); });
  }
  [[nodiscard]] Integers halves(Index count, unsigned seed) const {
    return noise(rows, count, 2, seed).unaryExpr([](float x) { return int{half_bits(x * x * x * x * x)}; });
  }

  [[nodiscard]] float value(Index row, Index column) const {
    const int q = quants(row, column), scale = scales(row, column / packing.group);
    const int minimum = minima(row, column / packing.group);
    const auto times = [](int whole, float by) { return static_cast<float>(whole) * by; };
    if (format == Format::q4_0) return times(q - 8, half_value(scale));
    if (format == Format::q4_1) return times(q, half_value(scale)) + half_value(minimum);
    if (format == Format::q8_0) return times(static_cast<std::int8_t>(q), half_value(scale));
    const float factor = half_value(scale_factors(row, column / 256));
    if (format == Format::q6_k) return times(q - 32, times(static_cast<std::int8_t>(scale), factor));
    return times(q, times(scale, factor)) - times(minimum, half_value(minimum_factors(row, column / 256)));
  }

  static void put(std::uint8_t* bytes, Index bit, int count, int number) {
    for (int i = 0; i < count; ++i) bytes[(bit + i) / 8] |= (number >> i & 1) << (bit + i) % 8;
  }

  [[nodiscard]] Bytes blocks() const {
    const int size = packing.has_factors ? 256 : 32;
    const int block_bytes = std::array{18, 20, 34, 144, 176, 210}[static_cast<int>(format) - 4];
    Bytes all(rows * columns / size * block_bytes);
    for (Index at = 0; at < rows * columns; ++at) {
      std::uint8_t* const block = &all[at / size * block_bytes];
      const Index i = at % size, group = i / packing.group;
      const int q = quants(at), scale = scales(at / packing.group), minimum = minima(at / packing.group);
      const auto field_at = [&](Index byte, Index bit, int count, int number) {
        put(block, 8 * byte + bit, count, number);
      };
      if (size == 32) {
        field_at(0, 0, 16, scale);
        if (format == Format::q4_1) field_at(2, 0, 16, minimum);
        format == Format::q8_0 ? field_at(2 + i, 0, 8, q) : field_at(block_bytes - 16 + i % 16, i / 16 * 4, 4, q);
      } else if (format == Format::q6_k) {
        field_at(i / 128 * 64 + i % 64, i % 128 / 64 * 4, 4, q);
        field_at(128 + i / 128 * 32 + i % 32, i % 128 / 32 * 2, 2, q >> 4);
        field_at(192 + group, 0, 8, scale);
        field_at(208, 0, 16, scale_factors(at / 256));
      } else {
        field_at(0, 0, 16, scale_factors(at / 256));
        field_at(2, 0, 16, minimum_factors(at / 256));
        for (const auto& [number, which] : {std::pair{scale, 0}, {minimum, 1}}) {
          group < 4 ? field_at(4 + 4 * which + group, 0, 6, number) : field_at(8 + group, 4 * which, 4, number);
          if (group >= 4) field_at(4 * which + group, 6, 2, number >> 4);
        }
        if (format == Format::q5_k) field_at(16 + i % 32, group, 1, q >> 4);
        field_at(block_bytes - 128 + i / 64 * 32 + i % 32, group % 2 * 4, 4, q);
      }
    }
    return all;
  }

  [[nodiscard]] Bytes packed() const {
    const Packing& p = packing;
    Bytes all(packed_bytes(p, rows, columns));
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < columns; ++column) {
        std::uint8_t* const unit = &all[row / 16 * band_bytes(p, columns) + column / p.depth * p.unit_bytes];
        const Index tile = column % p.depth / 64 * 2 + row % 16 / 8, index = (tile * 64 + column % 64) * 8 + row % 8;
        const Index group = (tile * 64 + column % 64) / p.group * 8 + row % 8;
        const int low = p.bits == 8 ? 8 : 4, width = p.has_factors ? 8 : 16;
        put(unit, index * low, low, quants(row, column));
        if (const int high = p.bits - low; high > 0)
          put(unit + p.tops, (group / 8 * 64 + index % 64) * 4 + column % p.group / 8 * high, high,
              quants(row, column) >> low);
        put(unit + p.scales, group * width, width, scales(row, column / p.group));
        if (p.has_minima) put(unit + p.minima, group * width, width, minima(row, column / p.group));
        if (p.has_factors) put(unit + p.factors, row % 16 * 16, 16, scale_factors(row, column / 256));
        if (p.has_factors && p.has_minima)
          put(unit + p.factors + 32, row % 16 * 16, 16, minimum_factors(row, column / 256));
      }
    }
    return all;
  }
};

Bytes packed_of(const Weights& weights) {
  const auto bytes = state_of(weights).packed();
  CHECK(reinterpret_cast<std::uintptr_t>(bytes.get()) % 64 == 0);
  return {bytes.get(), bytes.get() + packed_bytes(packing_of(weights.format()), weights.rows(), weights.columns())};
}

/// From an odd address.
Weights from_bytes(Format format, Index rows, Index columns, Bytes bytes) {
  bytes.insert(bytes.begin(), 0);
  return {format, rows, columns, std::as_bytes(std::span{bytes}).subspan(1)};
}

TEST_CASE("ggml's blocks are packed as documented, and stand for the same numbers") {
  for (const Format format : std::span{all_formats}.subspan(4)) {
    INFO("format ", static_cast<int>(format));
    const Quantized given{format, 27, packing_of(format).has_factors ? 512 : 160};
    const Weights weights = from_bytes(format, given.rows, given.columns, given.blocks());
    CHECK((packed_of(weights) == given.packed()));
    const Bytes blocks = given.blocks();
    CHECK(std::ranges::equal(weights.bytes(), std::as_bytes(std::span{blocks})));
    const Reals want = table(given.rows, given.columns, [&](Index i, Index j) { return given.value(i, j); });
    on_each_level([&] { CHECK(agree(weights.values(), want)); });
  }
}

template <class T>
void check_plain(Format format) {
  constexpr Index rows = 11, columns = 70;
  Rows<T> given = noise(rows, columns, 127).cast<T>();
  if constexpr (!std::integral<T>) given.row(3).head(3) << T{infinity}, T{nan}, T{-0.0F};
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(given.data());
  Bytes want(16 * 128 * sizeof(T));
  for (Index i = 0; i < rows; ++i)
    for (Index j = 0; j < columns; ++j)
      std::memcpy(&want[((i / 8 * 128 + j) * 8 + i % 8) * sizeof(T)], &given(i, j), sizeof(T));
  const Weights copied = from_bytes(format, rows, columns, {bytes, bytes + given.size() * sizeof(T)});
  CHECK((packed_of(copied) == want));
  CHECK(std::ranges::equal(copied.bytes(), std::as_bytes(std::span{bytes, given.size() * sizeof(T)})));
  const Reals wide = given.template cast<float>();
  on_each_level([&] { CHECK(agree(copied.values(), wide)); });
  CHECK(agree(Weights{given, format}.values(), wide));
}

TEST_CASE("plain numbers are packed as documented, and come back as they were") {
  check_plain<Eigen::bfloat16>(Format::bf16);
  check_plain<std::int8_t>(Format::int8);
  check_plain<Eigen::half>(Format::f16);
  check_plain<float>(Format::f32);
}

TEST_CASE("halves convert as Eigen's do") {
  int wrong = 0;
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const float x = half_value(bits), ours = expr::detail::from_half(bits);
    wrong += std::isnan(x) ? !std::isnan(ours) : std::bit_cast<int>(x) != std::bit_cast<int>(ours);
    if (!std::isfinite(x)) continue;
    const float tie = (bits & 0x7FFFU) == 0x7BFF ? std::copysign(65520.0F, x) : (x + half_value(bits + 1)) / 2;
    for (const float y : {x, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)})
      wrong += expr::detail::to_half(y) != half_bits(y);
  }
  CHECK(wrong == 0);
}

TEST_CASE("a matrix is rounded to its format") {
  const Reals x = noise(9, 40, 300);
  CHECK(Weights{x}.format() == Format::bf16);
  CHECK(Weights{noise<std::int8_t>(2, 3, 127)}.format() == Format::int8);
  CHECK(agree(Weights{x.transpose()}.values(), Reals(x.transpose().cast<Eigen::bfloat16>().cast<float>())));
  CHECK(agree(Weights{x, Format::f16}.values(), Reals(x.cast<Eigen::half>().cast<float>())));
  const Reals edges{{0.5F, 1.5F, -2.5F, 126.6F, 128, -129, infinity, -infinity}};
  CHECK(agree(Weights{edges, Format::int8}.values(), Reals{{0, 2, -2, 127, 127, -128, 127, -128}}));
}

TEST_CASE("each quantiser is as close as ggml's, at any size and any number of columns") {
  // What ggml's reference quantisers lose on uniform numbers, as a share of their norm.
  const std::pair<Format, float> losses[] = {{Format::q4_0, 0.0651F}, {Format::q4_1, 0.0607F}, {Format::q8_0, 0.0038F},
                                             {Format::q4_k, 0.0546F}, {Format::q5_k, 0.0276F}, {Format::q6_k, 0.0133F}};
  for (const auto& [format, loss] : losses) {
    INFO("format ", static_cast<int>(format));
    const auto lost = [which = format](const Reals& x) { return (Weights{x, which}.values() - x).norm() / x.norm(); };
    for (const float range : {0.02F, 1.0F, 3e4F}) CHECK(lost(noise(20, 512, range)) < 1.04F * loss);
    for (const Index columns : {1, 33, 172, 300}) CHECK(lost(noise(17, columns)) < 1.15F * loss);
    CHECK(lost(noise(4, 256).array() + 3) < 1.15F * loss);
    CHECK(lost(noise(4, 256).array() - 3) < 1.15F * loss);
    CHECK(lost(Reals::Constant(2, 256, -0.75F)) < 0.002F);
    CHECK(Weights{Reals::Zero(3, 50), format}.values().isZero(0));
    CHECK(Weights{noise(3, 50, 1e-38), format}.values().isZero(1e-30F));
  }
}

TEST_CASE("any run of rows can be decoded") {
  for (const Format format : all_formats) {
    const Weights weights{noise(37, 70, 50), format};
    const Reals all = weights.values(), x = noise(1, 70);
    for (const auto& [first, count] : {std::pair{0, 1}, {5, 2}, {7, 19}, {16, 21}, {37, 0}}) {
      const Reals want = all.middleRows(first, count);
      Reals rows(count, 70), columns(70, count), products(1, count);
      decode_rows(state_of(weights), first, count, rows.data());
      decode_columns(state_of(weights), first, count, columns.data(), count);
      multiply_row(state_of(weights), first, count, x.data(), products.data());
      CHECK(agree(rows, want));
      CHECK(agree(columns.transpose(), want));
      CHECK(agree(products, Reals(x.lazyProduct(want.transpose())), 1e-4));
    }
  }
}

TEST_CASE("weights and caches that cannot be are refused") {
  CHECK_ERROR(from_bytes(Format::q4_0, 2, 64, Bytes(71)), "2 x 64 weights in q4_0 take 72 bytes, but 71 were given");
  CHECK_ERROR(from_bytes(Format::f32, 1, 1, Bytes(5)), "take 4 bytes, but 5 were given");
  CHECK_ERROR(from_bytes(Format::q6_k, 2, 128, Bytes(210)), "a row of 128 weights is no whole number of q6_k blocks");
  CHECK_ERROR(from_bytes(Format::f32, -1, -1, Bytes(4)), "must have at least one row and one column, not -1 x -1");
  CHECK_ERROR(from_bytes(Format::f32, 1LL << 62, 4, {}), "would be too large");
  CHECK_ERROR(from_bytes(Format{10}, 1, 1, Bytes(4)), "none of expr::Format");
  CHECK_ERROR(Weights{Reals(0, 4)}, "at least one row and one column");
  CHECK_ERROR((Cache{4, 0}), "a Cache must have at least one row and one column, not 4 x 0");

  const auto with = [](float value, Format format) { return Weights{Reals{{1, value, -1}}, format}; };
  for (const Format format : std::span{all_formats}.subspan(4))
    for (const float value : {nan, infinity, -3e38F, 5e8F}) CHECK_ERROR(with(value, format), "cannot hold");
  CHECK_ERROR(with(6e5F, Format::q4_0), "weights in q4_0 cannot hold 600000");
  CHECK_ERROR(with(65520, Format::f16), "weights in f16 cannot hold 65520");
  CHECK_ERROR(with(nan, Format::int8), "weights in int8 cannot hold nan");
}

TEST_CASE("a module lists each of its weights and caches once, and needs somewhere to keep them") {
  const Weights first{noise(4, 4)}, second{noise(1, 4), Format::f32};
  const Cache cache{8, 4};
  const auto function = [&, copy = first](auto x) {
    const auto y = linear(linear(x, first), copy);
    return cache.write(cache.write(y + second, 0), 1);
  };
  expr::detail::Captures captures;
  const expr::Module module = expr::trace<float>(function, &captures);
  CHECK((captures.weights.size() == 2 && captures.caches.size() == 1));
  CHECK((module.weights.size() == 2 && module.weights[1].format == Format::f32 && module.caches[0].rows == 8));
  CHECK_CONTAINS(expr::trace<float>(function).failure.message.view(), "run it by expr::Function or evaluate");
}

}  // namespace
}  // namespace libsteel::test
