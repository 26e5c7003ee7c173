#pragma once

#include <steel/ops/matrix_arguments.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <vector>

/// Padding can be hundreds of times as large as a thin matrix. Such a call is cut into bands, which take turns in the
/// same scratch memory.
namespace libsteel::api::ops::detail {

/// The most that a call's padded copies may take, for arguments of so many bytes. The constant keeps a band long beside
/// a dispatch.
constexpr double room_for(double bytes) { return 0x1p26 + 2 * bytes; }

/// As a real number, since strides of zero allow any extents.
inline double bytes_in(const Matrix& m) {
  return static_cast<double>(m.rows()) * static_cast<double>(m.columns()) * m.argument.element.bytes;
}

struct Band {
  std::int64_t first = 0, count = 0;
};

/// An axis that the array takes in whole units.
struct Cut {
  std::int64_t extent, unit;
  std::int64_t band = round_up(extent > 0 ? extent : 1, unit);

  [[nodiscard]] bool is_whole() const { return band >= extent; }
  [[nodiscard]] double padded() const { return static_cast<double>(band); }

  /// An empty axis has one band too.
  void for_each(const auto& visit) const {
    for (std::int64_t first = 0; first == 0 || first < extent; first += band)
      visit(Band{first, base::smaller(band, extent - first)});
  }
};

/// Halves the longest band until `bytes()` fits the room, or each is one unit. False if all stay whole.
bool narrow(std::initializer_list<Cut*> cuts, double room, const auto& bytes) {
  for (bool is_cut = false;; is_cut = true) {
    Cut* longest = nullptr;
    for (Cut* const cut : cuts)
      if (cut->band > cut->unit && (longest == nullptr || cut->band > longest->band)) longest = cut;
    if (longest == nullptr || bytes() <= room) return is_cut;
    longest->band = round_up(base::divide_up<std::int64_t>(longest->band, 2), longest->unit);
  }
}

inline Matrix part_of(const Matrix& m, Band rows, Band columns) {
  return {view(m.argument, rows.first * m.row_stride() + columns.first * m.column_stride(), {rows.count, columns.count},
               {})};
}
inline Matrix rows_of(const Matrix& m, Band rows) { return part_of(m, rows, {0, m.columns()}); }
inline Matrix columns_of(const Matrix& m, Band columns) { return part_of(m, {0, m.rows()}, columns); }

inline bool may_overlap(const Matrix& a, const Matrix& b) {
  const auto edge = [](const Matrix& m, bool upper) {
    std::int64_t offset = upper ? 1 : 0;
    for (const std::int64_t reach : {(m.rows() - 1) * m.row_stride(), (m.columns() - 1) * m.column_stride()})
      offset += (reach > 0) == upper ? reach : 0;
    return reinterpret_cast<std::uintptr_t>(m.argument.data) + offset * m.argument.element.bytes;
  };
  return edge(a, false) < edge(b, true) && edge(b, false) < edge(a, true);
}

/// An input that stays as it is while bands of `output` are written: itself, or a copy if they may overlap.
template <ElementType T>
class Preserved {
 public:
  Preserved(const Device& device, const Matrix& input, const Matrix& output, bool in_bands) : own_(input) {
    if (in_bands && may_overlap(input, output)) copy_ = device.constant<T>(input.argument);
  }

  [[nodiscard]] Matrix matrix() const { return copy_ ? matrix_of(*copy_) : own_; }

 private:
  Matrix own_;
  std::optional<Tensor<const T>> copy_;
};

/// Sets `c` to the sum of what `multiply(band, into)` gives for each band of a product's depth.
template <ElementType Sum>
void sum_over(const Device& device, const Cut& depth, const Matrix& c, const auto& multiply) {
  if (depth.is_whole()) return multiply(Band{0, depth.extent}, c);
  using Total = std::conditional_t<std::integral<Sum>, std::uint32_t, float>;  // integers wrap
  std::vector<Total> totals(c.shape().count());
  std::vector<Sum> sums(totals.size());
  const Matrix into{host::row_major(sums.data(), c.shape())};
  depth.for_each([&](Band band) {
    multiply(band, into);
    for (std::size_t i = 0; i < sums.size(); ++i) totals[i] += static_cast<Total>(sums[i]);
  });
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = static_cast<Sum>(totals[i]);
  deliver(device, into.argument, c.argument);
}

}  // namespace libsteel::api::ops::detail
