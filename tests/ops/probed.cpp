// Users' builds pass over steel's own designs in the search for frozen C++ state, so it is made here.
#include "support/support.hpp"

#include <steel/expr.hpp>
#include <steel/ops.hpp>

namespace libsteel {
namespace {

void probe_in_full(const auto& design) { detail::probe({npu1, npu2}, detail::AnyDesign{design}, true); }

TEST_CASE("the stock designs freeze no C++ state") {
  for (void (*design)(Program&) : std::initializer_list<void (*)(Program&)>{
           [](Program& p) { ops::Gemm<std::int8_t>::design(p); }, [](Program& p) { ops::Gemv<bfloat16>::design(p); },
           [](Program& p) { ops::Attention<32>::design(p); }, [](Program& p) { ops::Transpose<float>::design(p); },
           [](Program& p) { ops::Softmax::design(p); }, [](Program& p) { ops::LayerNorm::design(p); },
           [](Program& p) { ops::Axpy<bfloat16>::design(p); },
           [](Program& p) { reduce<kernels::sum<float>, Array<float, dynamic>>(p); }})
    CHECK_NOTHROW(probe_in_full(design));
  CHECK_NOTHROW(
      probe_in_full(expr::design<Array<float, dynamic, 64>, Array<float, 64>>([](auto x, auto w) { return x * w; })));
}

TEST_CASE("a user's worker is probed beside a stock design") {
  const auto design = [](Program& p) {
    ops::Gemv<bfloat16>::part(p, "gemv", 1);
    int passes = 0;
    const auto body = [&](Core&, auto to) {
      to.acquire()[0] = passes++ / 2500;
      to.release();
    };
    Worker{p, "counter", body, ObjectFifo<Array<int, 4>>{p, "out"}.prod()};
  };
  CHECK_ERROR(compile(npu2, design), "worker 'counter' changes C++ state");
}

}  // namespace
}  // namespace libsteel
