// One design with everything that a single token needs, so that the array is never configured again between operators.
#pragma once

#include "model.hpp"

#include <steel/ops/attention.hpp>
#include <steel/ops/gemv.hpp>
#include <steel/ops/kernels.hpp>

#include <cstdint>

namespace decoder {

using namespace steel;

using Gemv = ops::Gemv<bfloat16, bfloat16>;
using Attention = ops::Attention<head_size>;

/// A token's vectors are short, and npu1 has only 8 channels from DRAM. So four operators share a core and its fifos.
constexpr void add_vector_operators(Program& p) {
  using Tile = Array<bfloat16, width>;
  using Whole = Array<bfloat16, dynamic>;
  const ObjectFifo<Tile> left{p, "left"}, right{p, "right"}, results{p, "results"};
  const Parameter<std::int32_t> chosen{p, "chosen"};

  const auto body = [](Core& core, auto lefts, auto rights, auto out, auto which) {
    const auto a = lefts.acquire();
    const auto b = rights.acquire();
    const auto y = out.acquire();
    core.when(which == 0, [&] { kernels::rms_norm<bfloat16, width>(a, b, y, epsilon); });
    core.when(which == 1, [&] { kernels::rope<bfloat16, width>(a, b, y); });
    core.when(which == 2, [&] { kernels::add<bfloat16, width>(a, b, y); });
    core.when(which == 3, [&] { kernels::swiglu<bfloat16, width>(a, b, y); });
    lefts.release();
    rights.release();
    out.release();
  };
  Worker{p, "vectors", body, left.cons(), right.cons(), results.prod(), chosen};

  for (int which = 0; const char* name : {"rms_norm", "rope", "add", "swiglu"}) {
    Runtime{p, name, [&](In<Whole> a, In<Whole> b, Out<Whole> y) {
              chosen.set(which);
              left.fill(a);
              right.fill(b);
              results.drain(y);
            }};
    ++which;
  }
}

/// The weights' streams decide how long a token takes, so they get every column of cores that is left.
constexpr void step_design(Program& p) {
  Gemv::part(p, "gemv", p.target().columns - 2);
  Attention::part(p, "attention", 1);
  add_vector_operators(p);
}

}  // namespace decoder
