#include "runtime/layout.hpp"

#include "base/messages.hpp"
#include "runtime/plane.hpp"
#include "runtime/signature.hpp"

#include <steel/compiler/analysis/overlap.hpp>
#include <steel/host/view.hpp>

#include <algorithm>
#include <vector>

namespace libsteel::api::host {
namespace {

using Index = std::int64_t;

std::uint8_t* first_element(const Argument& tensor) {
  return static_cast<std::uint8_t*>(const_cast<void*>(tensor.data));
}

struct Range {
  std::intptr_t begin;
  std::intptr_t end;
};

Range range_of(const Argument& tensor) {
  const auto start = reinterpret_cast<std::intptr_t>(tensor.data);
  Range range{start, start + tensor.element.bytes};
  for (int d = 0; d < tensor.shape.rank; ++d) {
    if (tensor.shape.extents[d] == 0) return {0, 0};
    const Index reach = (tensor.shape.extents[d] - 1) * tensor.strides[d] * tensor.element.bytes;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

/// Planes count in row-major order.
Plane plane_of(const Argument& tensor, Index number) {
  const Shape& shape = tensor.shape;
  const int last = shape.rank - 1;
  const Index bytes = tensor.element.bytes;
  Plane plane{first_element(tensor), last > 0 ? shape.extents[last - 1] : 1, shape.extents[last],
              last > 0 ? tensor.strides[last - 1] * bytes : 0, tensor.strides[last] * bytes};
  for (int d = last - 2; d >= 0; --d) {
    plane.data += number % shape.extents[d] * tensor.strides[d] * bytes;
    number /= shape.extents[d];
  }
  return plane;
}

/// Calls `visit` on each plane, in row-major order.
void for_each_plane(const Argument& tensor, const auto& visit) {
  if (tensor.shape.count() == 0) return;
  const Plane first = plane_of(tensor, 0);
  for (Index number = 0; number < tensor.shape.count() / (first.rows * first.columns); ++number)
    visit(plane_of(tensor, number));
}

/// Which bytes of `range` belong to an element.
std::vector<bool> footprint(const Argument& tensor, Range range) {
  std::vector<bool> used(range.end - range.begin);
  for_each_plane(tensor, [&](const Plane& plane) {
    for (Index row = 0; row < plane.rows; ++row)
      for (Index column = 0; column < plane.columns; ++column) {
        const auto at =
            reinterpret_cast<std::intptr_t>(plane.data + row * plane.row_stride + column * plane.column_stride);
        for (auto byte = std::max(at, range.begin); byte < std::min(at + tensor.element.bytes, range.end); ++byte)
          used[byte - range.begin] = true;
      }
  });
  return used;
}

Range common_range(const Argument& a, const Argument& b) {
  const Range first = range_of(a);
  const Range second = range_of(b);
  return {std::max(first.begin, second.begin), std::min(first.end, second.end)};
}

}  // namespace

bool is_packed(const Argument& tensor) {
  Index stride = 1;
  for (int d = tensor.shape.rank - 1; d >= 0; --d) {
    if (tensor.shape.extents[d] > 1 && tensor.strides[d] != stride) return false;
    stride *= tensor.shape.extents[d];
  }
  return true;
}

std::span<std::uint8_t> addresses_of(const Argument& tensor) {
  const auto [begin, end] = range_of(tensor);
  if (begin == end) return {};
  return {first_element(tensor) + (begin - reinterpret_cast<std::intptr_t>(tensor.data)),
          static_cast<std::size_t>(end - begin)};
}

bool may_overlap(const Argument& a, const Argument& b) {
  const Range common = common_range(a, b);
  return common.begin < common.end;
}

bool overlap(const Argument& a, const Argument& b) {
  if (!may_overlap(a, b)) return false;
  if (is_packed(a) && is_packed(b)) return true;
  // Two blocks of one matrix interleave.
  const std::vector<bool> first = footprint(a, common_range(a, b));
  const std::vector<bool> second = footprint(b, common_range(a, b));
  for (std::size_t byte = 0; byte < first.size(); ++byte)
    if (first[byte] && second[byte]) return true;
  return false;
}

void copy(const Argument& from, const Argument& to) {
  if (from.shape.rank == 0) fail("a tensor of {} is needed, not a number", to.element);
  if (from.element != to.element) fail("a tensor of {} is needed, not one of {}", to.element, from.element);
  if (from.shape != to.shape) fail("a tensor of shape {} is needed, not one of {}", to.shape, from.shape);
  Index number = 0;
  for_each_plane(from, [&](const Plane& plane) { copy_plane(plane, plane_of(to, number++), from.element.bytes); });
}

Argument part_of(const Argument& whole, Index offset, const Shape& shape, const Shape& strides) {
  if (!is_packed(whole)) fail("a view cannot be taken from a view with gaps");
  if (shape.rank == 0) fail("a view needs at least one extent");
  if (strides.rank != 0 && strides.rank != shape.rank)
    fail("a view of shape {} needs {}, not {}", shape, base::counted(shape.rank, "stride"), strides.rank);
  const bool empty = checked_count(shape, whole.element.bytes) == 0;
  const Index size = whole.shape.count();

  Argument part{whole.data, whole.element, whole.writable, shape};
  Index least = offset, most = offset, packed = 1;
  bool inside = offset >= 0 && offset <= size;
  for (int d = shape.rank - 1; d >= 0; packed *= shape.extents[d--]) {
    const Index steps = empty ? 0 : shape.extents[d] - 1;
    part.strides[d] = strides.rank == 0 || steps == 0 ? packed : strides.extents[d];
    inside = inside && (steps == 0 || (part.strides[d] <= size / steps && part.strides[d] >= -size / steps));
    if (inside) (part.strides[d] < 0 ? least : most) += steps * part.strides[d];
  }
  if (!inside || least < 0 || (most >= size && !empty))
    fail("a view of shape {} at offset {} leaves its {}", shape, offset, base::counted(size, "element"));
  part.data = first_element(whole) + offset * whole.element.bytes;
  return part;
}

bool repeats_elements(const Argument& tensor) {
  if (is_packed(tensor) || tensor.shape.count() == 0) return false;
  ir::Pattern pattern;
  for (int d = 0; d < tensor.shape.rank; ++d) pattern.dims.push({tensor.shape.extents[d], std::abs(tensor.strides[d])});
  if (passes::visits_once(pattern)) return false;  // this settles most layouts
  const std::vector<bool> used = footprint(tensor, range_of(tensor));
  return std::count(used.begin(), used.end(), true) < tensor.shape.count() * tensor.element.bytes;
}

Argument packed_at(const void* data, ir::Element element, const Shape& shape) {
  Argument tensor = row_major(static_cast<std::uint8_t*>(const_cast<void*>(data)), shape);
  tensor.element = element;
  return tensor;
}

}  // namespace libsteel::api::host
