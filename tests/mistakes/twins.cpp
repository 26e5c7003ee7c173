// Each mistake at run time, and its correct twin. M36 is in tests/compiler/transfers.cpp, as it has six tensors.
#include "mistakes/accepted/m16_no_wait.hpp"
#include "mistakes/accepted/m29_three_inputs.hpp"
#include "mistakes/accepted/m32_seventeen_descriptors.hpp"
#include "mistakes/accepted/m33_full_queue.hpp"
#include "mistakes/accepted/m34_freed_early.hpp"
#include "mistakes/break_from_a_loop.hpp"
#include "mistakes/column_past_its_row.hpp"
#include "mistakes/double_in_a_body.hpp"
#include "mistakes/if_on_a_value.hpp"
#include "mistakes/m01_gap.hpp"
#include "mistakes/m02_overlap.hpp"
#include "mistakes/m03_overrun.hpp"
#include "mistakes/m04_offset_in_bytes.hpp"
#include "mistakes/m05_input_never_released.hpp"
#include "mistakes/m06_output_never_released.hpp"
#include "mistakes/m07_released_twice.hpp"
#include "mistakes/m08_never_acquired.hpp"
#include "mistakes/m09_use_after_release.hpp"
#include "mistakes/m10_too_shallow.hpp"
#include "mistakes/m11_rates.hpp"
#include "mistakes/m12_too_few_inputs.hpp"
#include "mistakes/m13_left_over.hpp"
#include "mistakes/m14_drains_too_much.hpp"
#include "mistakes/m15_part_of_an_object.hpp"
#include "mistakes/m17_wait_before_fill.hpp"
#include "mistakes/m18_cycle.hpp"
#include "mistakes/m19_skip_connection.hpp"
#include "mistakes/m20_idle_consumer.hpp"
#include "mistakes/m21_pattern_out_of_bounds.hpp"
#include "mistakes/m22_written_twice.hpp"
#include "mistakes/m23_two_producers.hpp"
#include "mistakes/m24_kernel_type.hpp"
#include "mistakes/m25_tensor_type.hpp"
#include "mistakes/m26_index_out_of_bounds.hpp"
#include "mistakes/m27_core_memory.hpp"
#include "mistakes/m28_memory_tile.hpp"
#include "mistakes/m30_too_many_workers.hpp"
#include "mistakes/m31_same_tile.hpp"
#include "mistakes/m35_narrow_transpose.hpp"
#include "mistakes/runtime_of_auto.hpp"
#include "mistakes/state_in_a_body.hpp"
#include "mistakes/state_in_a_loop.hpp"
#include "mistakes/unassigned_handle.hpp"
#include "support/running.hpp"

namespace libsteel::test {
namespace {

using DesignPointer = void (*)(Program&);

std::size_t size_of(const ir::Argument& argument) {
  std::int64_t size = 1;
  for (const std::int64_t extent : argument.shape) size *= extent;
  return static_cast<std::size_t>(size);
}

void check_twin(DesignPointer twin, std::int32_t (*expected)(const std::int32_t*, int)) {
  const Image image = compile(npu2, twin);
  const ir::Sequence sequence = design_of(image).sequences[0];
  check_calls(image, size_of(sequence.arguments[0]), [&](const Words& input) {
    Words output(size_of(sequence.arguments[1]));
    for (int i = 0; std::int32_t& element : output) element = expected(input.data(), i++);
    return output;
  });
}

void check_refusal(DesignPointer wrong, const std::string& file) {
  const std::string text = read_text(STEEL_MISTAKES "/" + file), marker = "// error: ";
  const std::size_t start = text.find(marker);
  REQUIRE_MESSAGE(start != std::string::npos, file, " does not state its error");
  const std::string message = error_of([&] { (void)compile(npu2, wrong); });
  CHECK_CONTAINS(message, text.substr(start + marker.size(), text.find('\n', start) - start - marker.size()));
  CHECK_CONTAINS(message, ".hpp:");
}

template <class Case>
void check(const std::string& name) {
  INFO(name);
  if constexpr (!Case::type_error) check_refusal(Case::template design<true>, name + ".hpp");
  check_twin(Case::template design<false>, Case::expected);
}

TEST_CASE("each mistake is refused with its text and a line, and its twin runs") {
  check<M01>("m01_gap");
  check<M02>("m02_overlap");
  check<M03>("m03_overrun");
  check<M04>("m04_offset_in_bytes");
  check<M05>("m05_input_never_released");
  check<M06>("m06_output_never_released");
  check<M07>("m07_released_twice");
  check<M08>("m08_never_acquired");
  check<M09>("m09_use_after_release");
  check<M10>("m10_too_shallow");
  check<M11>("m11_rates");
  check<M12>("m12_too_few_inputs");
  check<M13>("m13_left_over");
  check<M14>("m14_drains_too_much");
  check<M15>("m15_part_of_an_object");
  check<M17>("m17_wait_before_fill");
  check<M18>("m18_cycle");
  check<M19>("m19_skip_connection");
  check<M20>("m20_idle_consumer");
  check<M21>("m21_pattern_out_of_bounds");
  check<M22>("m22_written_twice");
  check<M23>("m23_two_producers");
  check<M24>("m24_kernel_type");
  check<M25>("m25_tensor_type");
  check<M26>("m26_index_out_of_bounds");
  check<M27>("m27_core_memory");
  check<M28>("m28_memory_tile");
  check<M30>("m30_too_many_workers");
  check<M31>("m31_same_tile");
  check<M35>("m35_narrow_transpose");
  check<StateInALoop>("state_in_a_loop");
  check<StateInABody>("state_in_a_body");
  check<DoubleInABody>("double_in_a_body");
  check<ColumnPastItsRow>("column_past_its_row");
  check<BreakFromALoop>("break_from_a_loop");
  check<IfOnAValue>("if_on_a_value");
  check<RuntimeOfAuto>("runtime_of_auto");
  check_twin(UnassignedHandle::design<false>, UnassignedHandle::expected);
}

TEST_CASE("what is a mistake under IRON, but not in steel, simply runs") {
  check_twin(M16::design<true>, M16::expected);
  check_twin(M29::design<true>, M29::expected);
  check_twin(M32::design<true>, M32::expected);
  check_twin(M33::design<true>, M33::expected);
  check_twin(M34::design<true>, M34::expected);
}

}  // namespace
}  // namespace libsteel::test
