#pragma once

#include <steel/base/numbers.hpp>
#include "expr/compiler/graph.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace libsteel::arrays {

/// The columns that each head has in the result of the attention engine.
constexpr std::int64_t head_pitch(std::int64_t head) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(base::larger<std::int64_t>(head, 32))));
}

/// Breaks a function's operations down into those of a `Graph`.
class Decomposition {
 public:
  /// A `lossy` function rounds the operands of every real product to `bfloat16`.
  Decomposition(Module& module, const ir::Code& code, bool lossy) : module_(module), code_(code), lossy_(lossy) {}

  Graph run(const Vec<Extents>& extents) && {
    for (int id = 0; id < code_.ops.size(); ++id) renamed_.push(translate(code_.ops[id], extents[id]));
    return std::move(g_);
  }

 private:
  using enum Opcode;
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  int translate(ir::Op op, const Extents& own) {
    const ir::Op given = op;
    for (int* operand : {&op.a, &op.b, &op.c})
      if (*operand >= 0) *operand = renamed_[*operand];
    if (op.code == result) return root(op, g_[op.a]);
    if (op.code == write_cache)
      return g_.wide(root({write_cache, cached(op), g_.cast(op.a, cached(op)), op.b, -1, op.slot}, own));
    if (own.is_number) return g_.whole(own.number);
    if (own.rows == 0 || own.columns == 0) return g_.zeros(op.type, own.rows, own.columns);
    switch (op.code) {
      case cast:
        return g_.cast(op.a, op.type);
      case row_sum:
      case row_max:
        return g_.reduce(op.code, op.a);
      case row_mean:
        return g_.each(multiply, g_.reduce(row_sum, op.a), g_.real(1.0F / static_cast<float>(g_[op.a].columns)));
      case argmax:
        return place_of_largest(op.a);
      case row_index:
      case column_index:
        return g_.add({op.code, op.type}, own);
      case weights:
        return g_.wide(plain({op.slot, Constant::Form::plain, module_.weights[op.slot]}));
      case read_cache:
        return g_.wide(root({.code = read_cache, .type = cached(op), .slot = op.slot}, own));
      case masked:
        return op.a;
      case attention:
        return attend(op, code_.ops[given.a].code == masked ? renamed_[code_.ops[given.a].b] : -1);
      default:
        return ir::is(op.code, ir::structural) || op.code == matmul ? structured(op, own)
                                                                    : g_.add(op, {own.rows, own.columns});
    }
  }

  int structured(const ir::Op& op, const Extents& own) {
    const Node a = g_[op.a];
    switch (op.code) {
      case slice_rows:
        return g_.slice_rows(op.a, api::expr::Inference::first_of(g_[op.b].number, a.rows), own.rows);
      case slice_columns:
        return g_.slice_columns(op.a, api::expr::Inference::first_of(g_[op.b].number, a.columns).constant(),
                                own.columns);
      case join_rows:
      case join_columns:
        return g_.join(op.code, op.a, op.b);
      case reshape:
        return g_.reshape(op.a, own.rows, own.columns);
      case transpose:
        return g_.transpose(op.a);
      case pick_rows:
        return pick(op.a, op.b);
      case matmul:
        return product(op.a, op.b);
      case linear:
        return weigh(op.a, op.type, {op.slot, Constant::Form::packed, module_.weights[op.slot]});
      case rope:
        return turn(op.a, op.b, op.options());
      default:
        return slide(op, own);
    }
  }

  int root(const ir::Op& op, const Extents& extents) {
    return g_.roots[g_.roots.push(g_.add(op, {extents.rows, extents.columns}))];
  }

  [[nodiscard]] Scalar cached(const ir::Op& op) const {
    return module_.caches[op.slot].format == Format::f16 ? f16 : Scalar::bf16;
  }

  int plain(Constant constant) {
    const Format format = constant.outline.format;
    constant.outline.format = format == Format::bf16 || format == Format::int8 ? Format::bf16 : Format::f32;
    return g_.add({.code = weights, .type = constant.type(), .slot = g_.constant_index(constant)},
                  {constant.outline.rows, constant.outline.columns});
  }

  int negated(int a) { return g_.each(subtract, g_[a].type == Scalar::f32 ? g_.real(-0.0F) : g_.whole(0), a); }

  int place_of_largest(int a) {
    const int index = g_.add({column_index, Scalar::i32}, {1, g_[a].columns});
    int is_largest = g_.each(equal, a, g_.reduce(row_max, a));
    if (g_[a].type == Scalar::f32) is_largest = g_.each(bit_or, is_largest, g_.each(not_equal, a, a));
    return negated(g_.reduce(row_max, g_.each(select, is_largest, negated(index), g_.whole(-INT32_MAX))));
  }

  // Products.

  /// `x` times the transpose of packed weights.
  int weigh(int x, Scalar type, const Constant& constant) {
    if (g_[x].columns == 0) return g_.zeros(type, g_[x].rows, constant.outline.rows);
    const int left = g_.cast(x, type == Scalar::f32 ? Scalar::bf16 : Scalar::i8);
    return g_.add({.code = linear, .type = type, .a = left, .slot = g_.constant_index(constant)},
                  {g_[x].rows, constant.outline.rows});
  }

  int plain_product(int a, int b) { return g_.add({matmul, held(g_[a].type), a, b}, {g_[a].rows, g_[b].columns}); }
  int rounded_product(int a, int b) { return plain_product(g_.cast(a, Scalar::bf16), g_.cast(b, Scalar::bf16)); }

  /// A float as `bfloat16` terms: high, the same with 0 for what is not finite, and the rest.
  struct Terms {
    int high = 0, finite = 0, low = -1;
  };
  Terms terms_of(int a) {
    constexpr float largest = 0x1.FEp127F;
    const int is_finite = g_.each(equal, g_.each(subtract, a, a), g_.real(0));
    const auto or_zero = [&](int x) { return g_.cast(g_.each(select, is_finite, x, g_.real(0)), Scalar::bf16); };
    if (g_.narrowest(a) != a) return {g_.narrowest(a), or_zero(a)};
    const int bounded = g_.each(maximum, g_.each(minimum, a, g_.real(largest)), g_.real(-largest));
    const int high = g_.cast(g_.each(select, is_finite, bounded, a), Scalar::bf16), finite = or_zero(bounded);
    return {high, finite, or_zero(g_.each(subtract, a, g_.wide(finite)))};
  }

  /// The matrix unit multiplies `bfloat16`, so a float takes two terms, which lengthen the sums.
  int product(int a, int b) {
    if (g_[a].columns == 0) return g_.zeros(g_[a].type, g_[a].rows, g_[b].columns);
    const int x = g_.narrowest(a), w = g_.narrowest(b);
    if (x != a && w != b) return plain_product(x, w);
    if (g_[a].type == Scalar::i32) return plain_product(a, b);
    if (lossy_) return rounded_product(a, b);
    const Terms p = terms_of(a), q = terms_of(b);
    int left = p.high, right = q.high;
    const auto extend = [&](int more_left, int more_right) {
      left = g_.join(join_columns, left, more_left);
      right = g_.join(join_rows, right, more_right);
    };
    if (p.low >= 0) extend(p.low, q.finite);
    if (q.low >= 0) extend(p.finite, q.low);
    return plain_product(left, right);
  }

  /// A DMA cannot follow an index that is data. So the rows are picked by an exact product with their bytes.
  int pick(int table, int indices) {
    const Node rows = g_[g_.narrowest(table)], index = g_[indices];
    if (rows.rows == 0) return g_.zeros(g_[table].type, index.rows, rows.columns);
    if (index.is_number) {
      const int row = g_.slice_rows(table, most(least(index.number, rows.rows - 1), 0), 1);
      const int inside =
          g_.each(bit_and, g_.each(less_equal, g_.whole(0), indices), g_.each(less, indices, g_.whole(rows.rows)));
      return g_.each(select, inside, row, g_.zeros(g_[table].type, 1, 1));
    }
    const int chosen = g_.each(equal, indices, g_.add({column_index, Scalar::i32}, {1, rows.rows.constant()}));
    const int bytes = plain_product(g_.cast(chosen, Scalar::i8), g_.reinterpret(g_.narrowest(table), Scalar::i8));
    return g_.wide(g_.reinterpret(g_.cast(bytes, Scalar::i8), rows.type));
  }

  // Rotations.

  int row_of(const Vec<std::int32_t>& numbers) {
    g_.literals.push_if_new(numbers);
    return g_.add({.code = literal, .type = Scalar::i32, .imm = g_.literals.find(numbers)}, {1, numbers.size()});
  }

  /// Angles count in 2^-32 of a turn, so that their products with positions wrap exactly. Each row has a table of a
  /// head's cosines, and then its sines, with the signs that they take.
  int turn(int x, int position, int index) {
    const api::expr::detail::Rotation& rotation = module_.rotations[index];
    const int head = rotation.head, pairs = rotation.frequencies.size();
    Vec<std::int32_t> speeds(2 * head);
    for (int column = 0; column < 2 * pairs; ++column) {
      const bool adjacent = rotation.pairing == api::expr::Pairing::adjacent;
      const double turns = rotation.frequencies[adjacent ? column / 2 : column % pairs] / (2 * std::numbers::pi);
      const std::int64_t speed = std::llround(std::fmod(turns, 1) * 0x1p32);
      speeds[column] = static_cast<std::int32_t>(speed);
      speeds[head + column] = static_cast<std::int32_t>((adjacent ? column % 2 == 0 : column < pairs) ? -speed : speed);
    }
    const Node rows = g_[x];
    if (g_[position].rows != rows.rows)
      position = g_.each(add, position, g_.add({row_index, Scalar::i32}, {rows.rows, 1}));
    const int quarter = g_.add({.type = Scalar::i32, .imm = 1 << 30}, {1, head});
    const int table =
        g_.each(sine, g_.each(add, g_.each(multiply, position, row_of(speeds)), g_.widened_to(quarter, 2 * head)));
    const auto times_part = [&](int a, int first) {
      return g_.each(multiply, a, g_.add({repeat_columns, Scalar::f32, g_.slice_columns(table, first, head)}, rows));
    };
    const int straight = times_part(x, 0);
    return g_.each(add, straight,
                   times_part(g_.add({.code = swap_pairs, .type = Scalar::f32, .a = x, .imm = index}, rows), head));
  }

  // Attention.

  int attend(const ir::Op& op, int mask) {
    api::expr::AttentionOptions options = module_.attentions[op.options()];
    const Size queries = g_[op.a].rows / options.batches, keys = g_[op.b].rows / options.batches;
    if (keys == 0) return g_.zeros(op.type, g_[op.a].rows, g_[op.a].columns);
    if (options.scale == 0)
      options.scale = 1 / std::sqrt(static_cast<float>(g_[op.a].columns) / static_cast<float>(options.heads));
    const int q = g_.cast(options.scale < 0 ? negated(op.a) : op.a, Scalar::bf16);
    if (options.scale < 0) options.scale = -options.scale;

    if (mask >= 0) mask = bias_of(mask, g_[op.a].rows, options.scale);

    const bool is_even = g_[op.a].columns / options.heads % 2 == 0;
    int all = g_.zeros(op.type, 0, g_[op.a].columns);
    for (int batch = 0; batch < options.batches; ++batch) {
      const auto of_keys = [&](int x) {
        const bool stays = is_even && g_[g_.stored(x)].type == f16;
        return g_.slice_rows(stays ? g_.stored(x) : g_.cast(x, Scalar::bf16), keys * batch, keys);
      };
      const auto of_queries = [&](int x) { return x < 0 ? x : g_.slice_rows(x, queries * batch, queries); };
      all =
          g_.join(join_rows, all, on_engine({of_queries(q), of_keys(op.b), of_keys(op.c), of_queries(mask)}, options));
    }
    return all;
  }

  /// What the engine adds to its scores, which are not yet scaled and must stay finite. It has a row for each query.
  int bias_of(int mask, Size queries, float scale) {
    constexpr float hidden = -1e30F;
    const int bias = g_.each(maximum, g_.each(multiply, mask, g_.real(1 / scale)), g_.real(hidden));
    return g_[bias].rows == queries ? bias : g_.each(add, bias, g_.zeros(Scalar::f32, queries, 1));
  }

  struct Sequence {
    int q = 0, k = 0, v = 0, bias = -1;
  };

  /// Gives each of the heads in a row another number of columns.
  int resized(int x, int heads, std::int64_t head) {
    const Node all = g_[x];
    if (all.columns == heads * head) return x;
    const int apart = g_.reshape(x, all.rows * heads, all.columns / heads);
    return g_.reshape(all.columns < heads * head ? g_.widened_to(apart, head) : g_.slice_columns(apart, 0, head),
                      all.rows, heads * head);
  }

  int on_engine(const Sequence& s, api::expr::AttentionOptions options) {
    const std::int64_t head = g_[s.q].columns / options.heads, even = head + head % 2;  // a DMA moves whole words
    options.batches = 1;
    module_.attentions.push_if_new(options);
    const int q = resized(s.q, options.heads, even);
    const ir::Op op{attention,
                    Scalar::bf16,
                    s.bias < 0 ? q : g_.add({masked, Scalar::bf16, q, s.bias}, g_[q]),
                    resized(s.k, options.kv_heads, even),
                    resized(s.v, options.kv_heads, even),
                    -1,
                    module_.attentions.find(options)};
    return g_.wide(resized(g_.add(op, {g_[s.q].rows, options.heads * head_pitch(even)}), options.heads, head));
  }

  // Windows.

  int slide(const ir::Op& op, const Extents& own) {
    const api::expr::Window window = module_.windows[op.options()];
    const bool weighs = op.code == convolve;
    int pixels = g_.narrowest(op.a);
    if (weighs) pixels = g_.cast(pixels, op.type == Scalar::f32 ? Scalar::bf16 : Scalar::i8);
    const Scalar type = g_[pixels].type;
    const std::int64_t channels = g_[pixels].columns;
    const auto run = static_cast<int>(base::round_up(channels, 4 / bytes_of(type)));  // a DMA moves whole words
    const int taps = window.taps();

    int under = pixels;
    if (taps > 1 || window.stride > 1 || window.padding > 0) {
      const int lowest =
          held(type) == Scalar::f32 ? g_.real(-infinity) : g_.whole(type == Scalar::i8 ? -128 : INT32_MIN);
      under = g_.add(
          {patches, type, g_.widened_to(pixels, run), op.code == max_pool ? lowest : g_.whole(0), -1, -1, op.imm},
          {own.rows, std::int64_t{taps} * run});
    }
    if (!weighs) return pool(op.code, g_.wide(under), taps, channels);

    const api::expr::detail::Outline given = module_.weights[op.slot];
    const int width = static_cast<int>(g_[under].columns) / taps;
    if (window.groups == channels && given.rows == channels && channels > 1) {
      const int filters =
          g_.wide(plain({op.slot, Constant::Form::taps, {1, g_[under].columns, given.format}, taps, 0, width}));
      return pool(convolve, g_.each(multiply, g_.cast(under, op.type), g_.cast(filters, op.type)), taps, channels);
    }
    if (window.groups == 1 && width == channels) return weigh(under, op.type, {op.slot, Constant::Form::packed, given});
    const Format format = given.format == Format::int8 ? Format::int8 : Format::bf16;
    return weigh(
        under, op.type,
        {op.slot, Constant::Form::filters, {given.rows, g_[under].columns, format}, taps, window.groups, width});
  }

  /// Combines the `taps` runs of columns of `under`.
  int pool(Opcode code, int under, int taps, std::int64_t channels) {
    const std::int64_t run = g_[under].columns / taps;
    int all = g_.slice_columns(under, 0, channels);
    for (int tap = 1; tap < taps; ++tap)
      all = g_.each(code == max_pool ? maximum : add, all, g_.slice_columns(under, tap * run, channels));
    return code == average_pool ? g_.each(multiply, all, g_.real(1.0F / static_cast<float>(taps))) : all;
  }

  Module& module_;
  const ir::Code& code_;
  bool lossy_;
  Graph g_;

  Vec<int> renamed_;
};

}  // namespace libsteel::arrays
