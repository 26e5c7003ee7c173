#include "backend/timing/prices.hpp"

#include <steel/base/numbers.hpp>

#include <bit>

namespace libsteel::timing {
namespace {

using base::divide_up;
using enum Slot;
using Steps = std::vector<Step>;

constexpr int float_latency = 6, integer_latency = 5, narrow_latency = 4;
/// From one operation on an accumulator to the next.
constexpr int float_spacing = 4, integer_spacing = 2, block_spacing = 3;

Steps operator+(Steps first, const Steps& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Steps operator*(int times, const Steps& steps) {
  Steps all;
  for (int done = 0; done < times; ++done) all = std::move(all) + steps;
  return all;
}

/// `terms` products that add into each of `count` accumulators.
Steps float_sums(int terms, int count) {
  return (terms - 1) * Steps{{vector, count, float_spacing}} + Steps{{vector, count, float_latency}};
}

Price float_product(const Steps& preparing, const Steps& summing, Habit habit = Habit::vector_code) {
  return {preparing + summing, Bank::accumulator, habit, 1, float_latency - float_spacing, preparing.size()};
}

Price integer_product(const Steps& preparing, const Steps& summing) {
  return {preparing + summing, Bank::accumulator, Habit::vector_code, 1, integer_latency - integer_spacing,
          preparing.size()};
}

/// Each factor is split into three bfloat16 terms, and their nine products are added.
Price emulated_product(int count) {
  const Steps rounded{{store, 2 * count, move_latency}}, rest{{vector, 2 * count, float_latency}};
  return float_product(Steps{{move, 2 * count, move_latency}} + 2 * (rounded + rest) + rounded, float_sums(9, count),
                       Habit::float_products);
}

/// Subtracts in an accumulator, and compares the difference as an integer.
Steps emulated_comparison(int registers) {
  const Steps moves{{move, registers, move_latency}};
  return Steps{{move, 2 * registers, move_latency}, {vector, registers, float_latency}} + 3 * moves;
}

/// Each round shifts one half onto the other and combines them. Then a lane goes to a scalar register.
Steps reduction(int lanes, const Steps& combine) {
  const Steps one_move{{move, 1, move_latency}};
  return (static_cast<int>(std::bit_width(static_cast<unsigned>(lanes))) - 1) * (one_move + combine) + one_move;
}

}  // namespace

std::string_view name_of(Habit habit) {
  constexpr std::string_view names[] = {
      "vector instructions",
      "scalar code",
      "emulated float products",
      "emulated float comparisons and conversions",
      "soft-float and division calls",
      "reductions",
      "unaligned access",
      "table lookups",
      "prebuilt code, which is priced by the size of its arguments",
      "waits for results",
      "a loop whose turns wait for each other",
      "a loop whose pointers are not __restrict parameters",
      "a loop that indexes its pointers, and does not step them",
      "a loop that is not pipelined, as its least count is unknown or 1",
      "a loop that is too long to pipeline",
      "a loop that is not pipelined, as it has a branch or a call",
  };
  return names[static_cast<std::size_t>(habit)];
}

int accesses(int bytes, Generation generation) { return divide_up(bytes, generation == Generation::npu1 ? 32 : 64); }

// NOLINTNEXTLINE(readability-function-size): a table, in which the compiler finds a missing instruction
Price price_of(steel_aie::Instruction instruction, int size, Generation generation) {
  using Kind = steel_aie::Instruction;
  const bool npu1 = generation == Generation::npu1;
  const auto each = [&](int on_npu1, int on_npu2) { return divide_up(size, npu1 ? on_npu1 : on_npu2); };
  const int registers = divide_up(size, register_bytes);
  switch (instruction) {
    case Kind::move:
      return {{{move, registers, move_latency}}};
    case Kind::join:
    case Kind::regroup:
      return {};
    case Kind::to_word:
      return {{{move, registers, move_latency}}, Bank::scalar};
    case Kind::add_integers:
      return {{{vector, each(128, 256), integer_latency}},
              Bank::accumulator,
              Habit::vector_code,
              2,
              integer_latency - integer_spacing};
    case Kind::add_floats:
      return {{{vector, each(64, 256), float_latency}},
              Bank::accumulator,
              Habit::vector_code,
              2,
              float_latency - float_spacing};
    case Kind::order_floats:
      return {emulated_comparison(registers), Bank::vector, Habit::float_operations};
    case Kind::widen_integers:
      return {{{move, registers, move_latency + 1}}, Bank::accumulator};
    case Kind::widen_floats:
      return {{{move, each(32, 64), move_latency}}, Bank::accumulator};
    case Kind::narrow_integers:
      return {{{store, registers, narrow_latency}}, Bank::vector, Habit::vector_code, 1};
    case Kind::narrow_floats:
      return {{{store, each(32, 64), move_latency}}, Bank::vector, Habit::vector_code, 1};
    case Kind::unpack:
      return {{{load_b, registers, load_latency}}};
    case Kind::pack:
      return {{{store, each(32, 64), move_latency}}};
    case Kind::floor:
      return {{{store, each(16, 16), move_latency}}};
    case Kind::to_float:  // adds the bits of a large float as an integer, and takes its value off again
      return {{{move, each(16, 32), move_latency + 1},
               {vector, each(32, 64), integer_latency},
               {vector, each(16, 64), float_latency}},
              Bank::accumulator,
              Habit::float_operations};
    case Kind::to_fixed:  // the reverse, under modes of its own
      return {{{scalar, 4, 1},
               {vector, each(16, 64), float_latency},
               {vector, each(32, 64), integer_latency},
               {store, each(16, 32), narrow_latency}},
              Bank::vector,
              Habit::float_operations,
              1};
    case Kind::multiply_integers:
      return integer_product({}, {{vector, each(32, 64), integer_latency}});
    case Kind::multiply_words:  // in halves of words
      return integer_product(
          {{move, 4 * each(16, 32), move_latency}},
          3 * Steps{{vector, each(16, 32), integer_spacing}} + Steps{{vector, each(16, 32), integer_latency}});
    case Kind::multiply_bfloat16:  // npu1 multiplies pairs, so half of each operand must be zeroed
      return float_product(npu1 ? Steps{{move, size <= 16 ? 1 : 5 * each(16, 16) / 2, 1}} : Steps{},
                           float_sums(1, each(16, 64)));
    case Kind::multiply_pairs:
      return float_product({}, float_sums(1, 1));
    case Kind::multiply_floats:
      return emulated_product(each(16, 32));
    case Kind::matrix_integers:
      return integer_product({}, {{vector, each(256, 512), integer_latency}});
    case Kind::convolve_short:  // the data and the coefficients are first copied and rotated
      return integer_product(3 * Steps{{move, 3, move_latency}}, {{vector, each(256, 512), integer_latency}});
    case Kind::matrix_bfloat16:  // npu2 has no such unit, and spreads the operands over lanes
      if (npu1)
        return float_product(size > 128 ? Steps{{move, size / 128, move_latency}} : Steps{},
                             float_sums(1, each(128, 128)));
      return float_product({{move, each(256, 256), move_latency}},
                           7 * Steps{{vector, 1, float_spacing}, {move, each(256, 256), 0}} + float_sums(1, 1));
    case Kind::matrix_floats:
      return emulated_product(each(128, 32));
    case Kind::matrix_blocks:
      return {{{vector, each(512, 512), float_latency}},
              Bank::accumulator,
              Habit::vector_code,
              1,
              float_latency - block_spacing};
    case Kind::from_blocks:  // a product with the identity
      return {{{vector, each(64, 64), float_latency}}, Bank::accumulator};
    case Kind::to_blocks:
      return {{{store, each(64, 64), narrow_latency}}, Bank::vector, Habit::vector_code, 1};
    case Kind::reduce_integers:
      return {reduction(size, {{move, 1, move_latency}}), Bank::scalar, Habit::reductions};
    case Kind::reduce_floats:
      return {reduction(size, {{move, 1, move_latency}, {vector, 1, float_latency}, {move, 1, move_latency}}),
              Bank::scalar, Habit::reductions};
    case Kind::load_unaligned:  // one more load, and a shift
      return {{{load, 1, 1}, {scalar, 2, 1}, {move, registers, move_latency}}, Bank::vector, Habit::unaligned_access};
    case Kind::store_unaligned:  // merges the vector into what lies around it
      return {{{load, accesses(size, generation) + 1, load_latency},
               {scalar, 4, 1},
               {move, 3 * registers, move_latency},
               {store, 1, 1}},
              Bank::vector,
              Habit::unaligned_access};
    case Kind::open_table:  // the API's objects keep their state on the stack
      return {{{scalar, 4, 1}, {store, 6, store_latency}, {load_a, 2, load_latency}}, Bank::vector, Habit::lookups};
    case Kind::look_up:  // adds the table's address, and reads four entries a load
      return {
          {{move, 3 * each(16, 16), move_latency}, {load_b, each(4, 4), load_latency}}, Bank::vector, Habit::lookups};
    case Kind::transcendental:
      return {{{move, each(8, 8), move_latency}}, Bank::vector, Habit::vector_code, 1};
    case Kind::invert_floats:
      if (npu1) return {5 * emulated_product(each(16, 16)).steps, Bank::accumulator, Habit::float_products};
      return {{{move, size, move_latency}, {scalar, size, narrow_latency}, {move, size, move_latency}},
              Bank::vector,
              Habit::scalar_code};
    case Kind::scalar_function:
      return {{{scalar, 1, narrow_latency}}, Bank::scalar, Habit::scalar_code};
  }
  return {};
}

int library_cycles(std::string_view opcode, bool on_doubles) {
  constexpr int product = 120, quotient = 300, comparison = 40, conversion = 60, remainder = 45;
  const int width = on_doubles ? 2 : 1;
  if (opcode == "fmul" || (on_doubles && (opcode == "fadd" || opcode == "fsub"))) return width * product;
  if (opcode == "fdiv" || opcode == "frem") return width * quotient;
  if (opcode == "fcmp") return width * comparison;
  if (opcode.starts_with("fp") || opcode.ends_with("tofp")) return width * conversion;
  return opcode.ends_with("div") || opcode.ends_with("rem") ? remainder : 0;
}

}  // namespace libsteel::timing
