#include "stock_designs.hpp"

#include <steel/ops/kernels.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/steel.hpp>

#include <cstdint>
#include <tuple>

namespace libsteel::bench {
namespace {

using std::int16_t, std::int32_t, std::int8_t, std::uint8_t;
namespace k = kernels;

constexpr KernelSource events = source_text(R"(
  extern "C" void start_region() { event0(); }
  extern "C" void end_region() { event1(); }
)");
constexpr auto start_region = Kernel<>{"start_region", events}.rounding(Rounding::conv_even);
constexpr auto end_region = Kernel<>{"end_region", events}.rounding(Rounding::conv_even);

/// Soft-float calls are quicker on zeros, so an array gets another value. As a count, it shows `attend` all its keys.
constexpr float filling = 32;

/// A buffer for an array, and else the next of the numbers.
template <class Parameter>
auto argument_for(Program& p, int& index, const float*& number) {
  if constexpr (ArrayType<Parameter>) {
    using T = typename Parameter::Element;
    std::vector values(Parameter::size, static_cast<T>(filling));
    // A flat row would send layer norm its slow way.
    for (std::size_t at = 1; !std::integral<T> && at < values.size(); at += 2) values[at] = static_cast<T>(0.0F);
    return Buffer<std::remove_const_t<Parameter>>{p, {"array", index++}}.initial(values);
  } else {
    return static_cast<Parameter>(*number++);
  }
}

template <class... Parameters>
void call_repeatedly(Program& p, const Kernel<Parameters...>& kernel, const float* numbers) {
  using Token = Array<int32_t, 1>;
  const ObjectFifo<Token> in{p, "in"}, out{p, "out"};
  const auto body = [&](Core& core, auto from, auto to, auto... arguments) {
    const auto token = from.acquire();
    for ([[maybe_unused]] auto call : core.loop(kernel_calls)) {
      core.call(start_region);
      core.call(kernel, arguments...);
      core.call(end_region);
    }
    to.acquire()[0] = token[0];
    from.release();
    to.release();
  };
  int index = 0;
  // The braces keep the arguments in order.
  const std::tuple<decltype(argument_for<Parameters>(p, index, numbers))...> arguments{
      argument_for<Parameters>(p, index, numbers)...};
  std::apply([&](const auto&... each) { Worker{p, "caller", body, in.cons(), out.prod(), each...}.stateless(); },
             arguments);
  Runtime{p, [&](In<Token> x, Out<Token> y) {
            in.fill(x);
            out.drain(y);
          }};
}

/// The symbol tells the template's arguments, as in `steel_add_bfloat16_1024`.
std::string name_of(const std::function<void(Program&)>& design) {
  base::Failure failure;
  ir::Graph graph;
  ir::Builder builder{graph, failure};
  Program p{builder};
  design(p);
  constexpr std::string_view prefix = "steel_";
  for (const ir::Kernel& kernel : graph.kernels)
    if (kernel.symbol.view().starts_with(prefix)) return std::string(kernel.symbol.view().substr(prefix.size()));
  throw Error{std::string(failure.message.view())};
}

struct List {
  std::vector<StockDesign> designs;

  /// `numbers` are the kernel's arguments that are not arrays.
  template <class... Parameters, class... Numbers>
    requires(sizeof...(Numbers) == (0U + ... + !ArrayType<Parameters>))
  void add(const Kernel<Parameters...>& kernel, Numbers... numbers) {
    add_design([kernel, values = std::vector<float>{static_cast<float>(numbers)...}](Program& p) {
      call_repeatedly(p, kernel, values.data());
    });
  }

  void add_design(const std::function<void(Program&)>& design) {
    designs.push_back({name_of(design), [design](Target target) { return compile(target, design); }});
  }
};

template <class From, class... To>
void add_conversions(List& list) {
  (list.add(k::convert<From, To>), ...);
}

template <class... Ts>
void add_conversions_among(List& list) {
  (add_conversions<Ts, Ts...>(list), ...);
}

template <class T>
void add_products(List& list) {
  list.add(k::mul<T>);
  list.add(k::scale<T>, 3);
  list.add(k::axpy<T>, 3);
}

template <class T>
void add_matrices(List& list) {
  list.add(k::matmul<T, 64, 32, 64>, 64, 64, 1);
  list.add(k::matmul_strip<T, 64, 32, 64, 16>, 0, 64, 64, 1);
  list.add(k::conv1x1<T, 32, 64, 64>);
  list.add(k::conv3x3<T, 32, 16, 32>);
  list.add(k::matvec<T, 32, 256>);
}

void add_vectors(List& list) {
  list.add(k::copy<bfloat16>);
  list.add(k::add<bfloat16>);
  list.add(k::add<float>);
  list.add(k::add<int8_t>);
  list.add(k::add<int16_t>);
  list.add(k::add<int32_t>);
  add_products<bfloat16>(list);
  add_products<int16_t>(list);
  add_products<int32_t>(list);
  list.add(k::rope<bfloat16>);
  add_conversions_among<bfloat16, float, int8_t, uint8_t, int16_t>(list);
  list.add(k::dequantize<bfloat16>);

  list.add(k::relu<bfloat16>);
  list.add(k::leaky_relu<bfloat16>, 0.1F);
  list.add(k::gelu<bfloat16>);
  list.add(k::silu<bfloat16>);
  list.add(k::sigmoid<bfloat16>);
  list.add(k::tanh<bfloat16>);
  list.add(k::exp<bfloat16>);
  list.add(k::swiglu<bfloat16>);
}

void add_rows(List& list) {
  list.add(k::sum<bfloat16>, 1);
  list.add(k::sum<float>, 1);
  list.add(k::sum<int32_t>, 1);
  list.add(k::min<bfloat16>, 1);
  list.add(k::min<int32_t>, 1);
  list.add(k::max<bfloat16>, 1);
  list.add(k::max<int32_t>, 1);
  list.add(k::softmax<bfloat16>);
  list.add(k::rms_norm<bfloat16>, 1e-5F);
  list.add(k::layer_norm<bfloat16>, 1e-5F);

  list.add(k::gray<1024>);
  list.add(k::threshold<1024>, 16);
  list.add(k::filter3x3<1024, 8>);
  list.add(k::add_weighted<1024>, 0.5F, 0.5F, 1);
}

}  // namespace

std::vector<StockDesign> stock_kernels(Target target) {
  List list;
  add_vectors(list);
  add_rows(list);
  add_matrices<bfloat16>(list);
  add_matrices<int8_t>(list);
  add_matrices<int16_t>(list);
  if (target.generation != Generation::npu1) {
    list.add(k::matmul_bfp16<64, 64, 64>, 64, 64, 1);
    list.add(k::matmul_strip_bfp16<64, 64, 64, 16>, 0, 64, 64, 1);
  }
  list.add(k::matvec_quantized<k::Q4Block, 32, 256>);
  list.add(k::matvec_quantized<k::Q8Block, 32, 256>);
  list.add(k::matvec_quantized_panels<k::Q4Block, 32, 256>);
  list.add(k::matvec_quantized_panels<k::Q8Block, 32, 256>);
  list.add(k::attend<64>, 0, 1, 0.125F);
  list.add(k::transpose<int8_t, 64, 64>);
  list.add(k::transpose<bfloat16, 64, 64>);
  list.add(k::transpose<float, 48, 48>);
  return std::move(list.designs);
}

}  // namespace libsteel::bench
