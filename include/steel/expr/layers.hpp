#pragma once

#include <steel/expr/arrange.hpp>
#include <steel/expr/weights.hpp>

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

/// The layers of neural networks. The cores round the real operands of their products to `bfloat16`.
namespace libsteel::api::expr {

/// Pair i of a head turns by `position * scale / (base^(2 i / turned) * factors[i])` radians.
struct RopeOptions {
  int head = 0;  ///< the columns of one head
  double base = 10000;
  Pairing pairing = Pairing::adjacent;
  double scale = 1;
  std::span<const float> factors = {};  ///< one for each pair that turns, as Llama 3 has them; or none
  int turned = 0;                       ///< the first so many columns of each head turn; 0 means all
};

namespace detail {

/// What `int8` times weights gives, which must then be `int8` too, and what reals do.
template <Stored T>
using Weighed = std::conditional_t<std::same_as<T, std::int8_t>, std::int32_t, Real<Expr<T>>>;

/// The index of `options` in the list, to which they are added if they are new.
template <class Options>
constexpr int index_in(Vec<Options>& list, const Options& options) {
  list.push_if_new(options);
  return list.find(options);
}

/// A mistake in the options becomes the module's failure.
int add_rotation(Module& module, const RopeOptions& options);

template <Element Out, Stored T>
constexpr Expr<Out> slide(ir::Opcode code, Expr<T> x, Window window, int slot = -1) {
  Body& body = x.body();
  if (window.filter_width == 0) window.filter_width = window.filter_height;
  return {body, body.emit({.code = code,
                           .type = held<Out>,
                           .a = operand<Out>(body, x),
                           .slot = slot,
                           .imm = index_in(body.module.windows, window)})};
}

template <class Out>
constexpr Expr<Out> attend(Body& body, int q, int k, int v, AttentionOptions options) {
  if (options.kv_heads == 0) options.kv_heads = options.heads;
  return {body, body.emit({ir::Opcode::attention, held<Out>, q, k, v, -1, index_in(body.module.attentions, options)})};
}

}  // namespace detail

/// `x` times the transpose of `weights`. With `int8` on both sides it is exact, in `int32`.
template <Stored T>
Expr<detail::Weighed<T>> linear(Expr<T> x, const Weights& weights) {
  using Out = detail::Weighed<T>;
  detail::Body& body = x.body();
  return {body, body.emit({.code = ir::Opcode::linear,
                           .type = detail::held<Out>,
                           .a = detail::operand<Out>(body, x),
                           .slot = weights.slot_in(body.module)})};
}

/// `filters` has a row for each output channel, and a column for each row of the filter, column of the filter and
/// channel of its group, nested in that order. The padding is zeros.
template <Stored T>
Expr<detail::Weighed<T>> convolve(Expr<T> pixels, const Weights& filters, const Window& window) {
  return detail::slide<detail::Weighed<T>>(ir::Opcode::convolve, pixels, window, filters.slot_in(pixels.body().module));
}

/// The padding is never the largest. A window that has nothing else gives the lowest `T`, or minus infinity.
template <Stored T>
constexpr Expr<T> max_pool(Expr<T> pixels, const Window& window) {
  const Expr<T> pooled = detail::slide<T>(ir::Opcode::max_pool, pixels, window);
  if constexpr (std::same_as<T, std::int8_t>) {
    // The operation is on int32, whose lowest value is no int8.
    const int width = window.filter_width == 0 ? window.filter_height : window.filter_width;
    if (window.padding >= window.filter_height || window.padding >= width ||
        (window.padding > 0 && window.dilation > 1))
      return {pooled.body(), max(pooled, -128).id()};
  }
  return pooled;
}

/// The padding counts as zeros.
template <Stored T>
constexpr auto average_pool(Expr<T> pixels, const Window& window) {
  return detail::slide<detail::Real<Expr<T>>>(ir::Opcode::average_pool, pixels, window);
}

/// Each row is one token, with its heads side by side. A query that sees no key gives zeros.
template <AnyExpr Q, AnyExpr K, AnyExpr V>
constexpr auto attention(const Q& q, const K& k, const V& v, const AttentionOptions& options = {}) {
  detail::Body& body = q.body();
  const int ids[] = {detail::operand<float>(body, q), detail::operand<float>(body, k), detail::operand<float>(body, v)};
  return detail::attend<detail::Real<Q, K, V>>(body, ids[0], ids[1], ids[2], options);
}

/// `mask` is added to the scaled scores of every head. It has a row for each query or one for all, and a column for
/// each key of one sequence. Further columns are ignored.
template <AnyExpr Q, AnyExpr K, AnyExpr V, AnyExpr Mask>
constexpr auto attention(const Q& q, const K& k, const V& v, const Mask& mask, const AttentionOptions& options = {}) {
  detail::Body& body = q.body();
  const int ids[] = {detail::apply<float>(ir::Opcode::masked, q, mask).id(), detail::operand<float>(body, k),
                     detail::operand<float>(body, v)};
  return detail::attend<detail::Real<Q, K, V>>(body, ids[0], ids[1], ids[2], options);
}

/// The rotary position embedding. `position` is that of the first row, or a column with that of each.
template <AnyExpr X, Integer Position>
auto rope(const X& x, const Position& position, const RopeOptions& options) {
  detail::Body& body = x.body();
  return Expr<detail::Real<X>>{body, body.emit({.code = ir::Opcode::rope,
                                                .type = ir::Scalar::f32,
                                                .a = detail::operand<float>(body, x),
                                                .b = detail::operand<std::int32_t>(body, position),
                                                .imm = detail::add_rotation(body.module, options)})};
}

}  // namespace libsteel::api::expr
