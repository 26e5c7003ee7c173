// Rounds floats to a format. A group's grid is found by least squares, from a few starts.
#include "base/messages.hpp"
#include "expr/weights/half.hpp"
#include "expr/weights/segment.hpp"

#include <steel/ir/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace libsteel::api::expr::detail {
namespace {

using Group = std::span<const float>;

/// The whole number from `low` to `high` that is nearest to `x`, with ties to even.
float nearest(float x, float low, float high) {
  constexpr float no_fraction = 0x1.8p23F;
  const float raised = x > low ? x : low;
  return ((raised < high ? raised : high) + no_fraction) - no_fraction;
}

float inverse(float x) { return std::abs(x) < 0x1p-100F ? 0 : 1 / x; }

/// The numbers `scale * step + offset`, for each whole step from `low` to `high`.
struct Grid {
  float low, high;
  float scale = 0, offset = 0;

  void round(Group values, float* steps) const {
    const float density = inverse(scale);
    for (std::size_t i = 0; i < values.size(); ++i) steps[i] = nearest((values[i] - offset) * density, low, high);
  }
};

/// Moves the grid to where it best fits the values, if each keeps its step. Gives the sum of the squared errors.
double refit(const Packing& packing, Group values, Grid& grid) {
  float steps[32];
  grid.round(values, steps);
  double q = 0, qq = 0, x = 0, xx = 0, qx = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double step = steps[i], value = values[i];
    q += step, qq += step * step, x += value, xx += value * value, qx += step * value;
  }
  const auto n = static_cast<double>(values.size());
  double scale = grid.scale, offset = grid.offset;
  if (packing.has_minima && n * qq > q * q) {
    scale = (n * qx - q * x) / (n * qq - q * q);
    offset = (x - scale * q) / n;
  }
  // A minimum that has a factor is unsigned, and is subtracted.
  if (!packing.has_minima || (packing.has_factors && offset > 0)) {
    scale = qq > 0 ? qx / qq : 0;
    offset = 0;
  }
  grid.scale = static_cast<float>(scale);
  grid.offset = static_cast<float>(offset);
  return xx + scale * (scale * qq + 2 * (offset * q - qx)) + offset * (offset * n - 2 * x);
}

Grid best_grid(const Packing& packing, Group values) {
  const auto count = static_cast<float>(1 << packing.bits);
  float least = values[0], most = values[0];
  for (const float value : values) least = std::min(least, value), most = std::max(most, value);
  if (packing.has_minima && packing.has_factors) least = std::min(least, 0.0F);

  // Signed steps reach further below zero than above it, so the largest magnitude goes there.
  const Grid empty =
      packing.has_minima ? Grid{0, count - 1, 0, least} : Grid{packing.bits == 8 ? -127 : -count / 2, count / 2 - 1};
  const float range = packing.has_minima ? most - least : -least > most ? -least : -most;
  const float reach = packing.has_minima ? empty.high : -empty.low;

  static constexpr float stretches[] = {0, 0.4F, -0.4F, 0.8F, -0.8F, 0.2F, -0.2F, 0.6F, -0.6F};
  Grid best = empty;
  double lowest = INFINITY;
  for (const float stretch : std::span{stretches}.first(packing.has_factors ? std::size(stretches) : 1)) {
    Grid grid = empty;
    grid.scale = range / (reach + stretch);
    const double error = refit(packing, values, grid);
    if (error < lowest) lowest = error, best = grid;
  }
  return best;
}

/// Rounds a scale, a minimum or a factor to a half, in place. Gives whether that is finite.
bool round_to_half(float& number, std::uint16_t& half) {
  half = to_half(number);
  number = from_half(half);
  return is_finite_half(half);
}

/// Rounds one member of each grid to a byte from `low` to `high` times a common factor. The largest becomes `top`.
bool round_to_bytes(std::span<Grid> grids, float Grid::* member, float top, float low, float high, std::uint16_t* bytes,
                    std::uint16_t& half) {
  float factor = 0;
  for (const Grid& grid : grids)
    if (std::abs(grid.*member) > std::abs(factor)) factor = grid.*member;
  factor /= top;
  if (!round_to_half(factor, half)) return false;
  for (Grid& grid : grids) {
    const float byte = nearest(grid.*member * inverse(factor), low, high);
    *bytes++ = static_cast<std::uint8_t>(static_cast<int>(byte));
    grid.*member = byte * factor;
  }
  return true;
}

/// Moves the grids to what the format can store, and stores them. Gives whether they fit.
bool store_grids(const Packing& packing, std::span<Grid> grids, Segment& to) {
  if (packing.has_factors && !packing.has_minima)
    return round_to_bytes(grids, &Grid::scale, -128, -128, 127, to.scales, to.scale_factor);
  if (packing.has_factors) {
    for (Grid& grid : grids) grid.offset = std::abs(grid.offset);
    const bool fits = round_to_bytes(grids, &Grid::scale, 63, 0, 63, to.scales, to.scale_factor) &&
                      round_to_bytes(grids, &Grid::offset, 63, 0, 63, to.minima, to.minimum_factor);
    for (Grid& grid : grids) grid.offset = -grid.offset;
    return fits;
  }
  for (std::size_t i = 0; i < grids.size(); ++i)
    if (!round_to_half(grids[i].scale, to.scales[i]) || !round_to_half(grids[i].offset, to.minima[i])) return false;
  return true;
}

[[noreturn]] void refuse(Format format, float value) {
  fail("weights in {} cannot hold {}; use bf16 or f32", name_of(format), value);
}

void quantize_groups(Format format, Group given, Segment& to) {
  const Packing packing = packing_of(format);
  float largest = 0;
  for (const float value : given) {
    if (!(std::abs(value) < 1e9F)) refuse(format, value);  // beyond any format, and so no sum overflows
    if (std::abs(value) > std::abs(largest)) largest = value;
  }
  const std::size_t size = packing.group, groups = (given.size() + size - 1) / size;
  float values[256], steps[32];
  std::fill(std::copy(given.begin(), given.end(), values), values + groups * size, 0.0F);

  Grid grids[16];
  for (std::size_t group = 0; group < groups; ++group) grids[group] = best_grid(packing, {values + group * size, size});
  if (!store_grids(packing, {grids, groups}, to)) refuse(format, largest);
  for (std::size_t group = 0; group < groups; ++group) {
    grids[group].round({values + group * size, size}, steps);
    for (std::size_t i = 0; i < size; ++i)
      to.quants[group * size + i] = static_cast<std::uint8_t>(static_cast<int>(steps[i]) + zero_point(format));
  }
}

}  // namespace

void quantize(Format format, const float* values, int columns, Segment& to) {
  const auto each = [&](const auto& convert) {
    for (int i = 0; i < columns; ++i) {
      const auto number = convert(values[i]);
      std::memcpy(to.quants + i * sizeof number, &number, sizeof number);
    }
  };
  switch (format) {
    case Format::f32:
      return each([](float x) { return x; });
    case Format::bf16:
      return each([](float x) { return bfloat16{x}.bits; });
    case Format::f16:
      return each([](float x) {
        const std::uint16_t half = to_half(x);
        if (!is_finite_half(half) && std::isfinite(x)) refuse(Format::f16, x);
        return half;
      });
    case Format::int8:
      return each([](float x) {
        if (std::isnan(x)) refuse(Format::int8, x);
        return static_cast<std::int8_t>(nearest(x, -128, 127));
      });
    default:
      quantize_groups(format, Group(values, columns), to);
  }
}

}  // namespace libsteel::api::expr::detail
