#include "one_core.hpp"

#include <steel/ir/evaluate.hpp>
#include <steel/ir/types.hpp>

#include <cmath>
#include <limits>

namespace libsteel::backend {
namespace {

using ir::Opcode;
using test::OneCore;
using enum ir::Scalar;

TEST_CASE_FIXTURE(OneCore, "a core's integer arithmetic is the compiler's, at every edge") {
  const std::vector<std::int64_t> edges{0, -1, 7, -33, 64, INT32_MIN, INT32_MAX, INT64_MIN};
  const int pairs = static_cast<int>(edges.size() * edges.size());
  for (int pair = 0; pair < pairs; ++pair) {
    data<std::int64_t>(0)[pair] = edges[pair / edges.size()];
    data<std::int64_t>(1)[pair] = edges[pair % edges.size()];
  }

  // Each pair's results are folded into one number, which any wrong one changes.
  std::vector<std::uint64_t> expected(pairs);
  const int left = object(0, i64), right = object(1, i64), results = object(2, u64);
  loop(pairs, [&](int at) {
    int folded = constant(0, u64);
    for (const ir::Scalar type : {i32, u32, i64, u64}) {
      const int a = emit({Opcode::cast, type, load(left, at)}), b = emit({Opcode::cast, type, load(right, at)});
      for (Opcode code = Opcode::add; code <= Opcode::less_equal; code = Opcode(static_cast<int>(code) + 1)) {
        const ir::Scalar result = code >= Opcode::equal ? boolean : type;
        const int wide = emit({Opcode::cast, u64, emit({code, result, a, b})});
        folded = emit({Opcode::add, u64, emit({Opcode::multiply, u64, folded, constant(1000003, u64)}), wide});
        for (int pair = 0; pair < pairs; ++pair)
          expected[pair] =
              expected[pair] * 1000003 + ir::evaluate(code, result, type, ir::wrap(type, data<std::int64_t>(0)[pair]),
                                                      ir::wrap(type, data<std::int64_t>(1)[pair]), 0);
      }
    }
    store(results, at, folded);
  });
  run();
  for (int pair = 0; pair < pairs; ++pair) CHECK(data<std::uint64_t>(2)[pair] == expected[pair]);
}

TEST_CASE_FIXTURE(OneCore, "floats round once an operation, and convert alike on every processor") {
  const std::vector<float> inputs{1.00390625F, 1.01171875F, 1.0F + 0x1p-12F, -2.9F, 3e9F, -3e9F, NAN};
  const std::vector<int> integers{1, 1, 1, -2, INT32_MAX, INT32_MIN, 0};
  std::copy(inputs.begin(), inputs.end(), data<float>(0));
  const int from = object(0, f32), narrow = object(1, bf16), whole = object(2, i32), squares = object(2, f32, 1);
  loop(static_cast<int>(inputs.size()), [&](int at) {
    const int x = load(from, at);
    store(narrow, at, emit({Opcode::cast, bf16, x}));
    store(whole, at, emit({Opcode::cast, i32, x}));
    store(squares, at, emit({Opcode::subtract, f32, emit({Opcode::multiply, f32, x, x}), x}));
  });
  run();
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    CHECK(data<std::uint16_t>(1)[at] == bfloat16(inputs[at]).bits);
    CHECK(data<int>(2)[at] == integers[at]);
  }
  CHECK(data<float>(2, 1)[2] == 0x1p-12F);  // a fused multiply-add would keep 2^-24 more
}

TEST_CASE_FIXTURE(OneCore, "floats convert to 64-bit integers from their bits, as Peano has no function for it") {
  const std::vector<float> inputs{0.75F, -2.9F, 0x1.8p40F, -0x1.000002p62F, 0x1p63F, 0x1p70F, 1e-30F, NAN};
  constexpr std::int64_t wide = 3LL << 39, widest = (1LL << 62) + (1LL << 39);
  const std::vector<std::int64_t> with_sign{0, -2, wide, -widest, INT64_MAX, INT64_MAX, 0, 0};
  const std::vector<std::uint64_t> without{0, 0, wide, 0, 1ULL << 63, UINT64_MAX, 0, 0};
  std::ranges::copy(inputs, data<float>(0));
  const int from = object(0, f32), first = object(1, i64), second = object(2, u64);
  loop(static_cast<int>(inputs.size()), [&](int at) {
    store(first, at, emit({Opcode::cast, i64, load(from, at)}));
    store(second, at, emit({Opcode::cast, u64, load(from, at)}));
  });
  run();
  CHECK(std::vector(data<std::int64_t>(1), data<std::int64_t>(1) + inputs.size()) == with_sign);
  CHECK(std::vector(data<std::uint64_t>(2), data<std::uint64_t>(2) + inputs.size()) == without);
}

TEST_CASE_FIXTURE(OneCore, "acquire counts the objects already held, and a window slides round its ring") {
  for (int index = 0; index < depth; ++index) *data<int>(0, index) = index + 1;
  const int out = object(1, i32);
  loop(4, [&](int at) {
    emit({.code = Opcode::acquire, .slot = 0, .imm = 2});
    emit({.code = Opcode::acquire, .slot = 0, .imm = 1});
    const int tens = emit({Opcode::multiply, i32, load(object(0, i32, 0), constant(0)), constant(10)});
    store(out, at, emit({Opcode::add, i32, tens, load(object(0, i32, 1), constant(0))}));
    emit({.code = Opcode::release, .slot = 0, .imm = 1});
    emit({.code = Opcode::release, .slot = 0, .imm = 0});
  });

  // Two values that are one object must not be taken for distinct.
  const int first = object(2, i32), second = object(2, i32);
  loop(100, [&](int at) {
    store(first, emit({Opcode::add, i32, at, constant(1)}), emit({Opcode::add, i32, load(second, at), constant(1)}));
  });
  run();
  CHECK(std::vector(data<int>(1), data<int>(1) + 4) == std::vector{12, 23, 31, 12});
  CHECK(locks == "0:-2 1:1 0:-1 1:1 0:-1 1:1 0:-1 1:1 ");
  CHECK(data<int>(2)[100] == 100);
}

}  // namespace
}  // namespace libsteel::backend
