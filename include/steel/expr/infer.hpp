#pragma once

#include <steel/expr/module.hpp>
#include <steel/expr/size.hpp>

#include <cstdint>

namespace libsteel::api::expr {

/// What is known of an array before its elements are.
struct Extents {
  Size rows = 1;
  std::int64_t columns = 1;
  bool is_number = false;  ///< it is one integer, which follows from integer arguments and constants
  Size number = 0;

  friend constexpr Text& operator<<(Text& out, const Extents& extents) {
    return out << extents.rows << " x " << extents.columns;
  }
};

/// What the compiler takes for a size that only the call gives, where it has to choose.
inline constexpr std::int64_t typical_rows = 4096, typical_number = 1024;

constexpr Vec<Extents> extents_of(const Vec<detail::Input>& inputs, Formulas& formulas) {
  Vec<Extents> all;
  int first_dynamic = -1;
  for (const detail::Input& input : inputs) {
    const int index = all.push({input.rows, input.columns, input.is_number});
    if (input.is_number) all.back().number = Size::of_argument(formulas, index, typical_number);
    if (input.rows != ir::dynamic_extent) continue;
    if (first_dynamic < 0) first_dynamic = index;
    all.back().rows = Size::of_argument(formulas, first_dynamic, typical_rows);
  }
  return all;
}

/// What a call must meet, where that depends on its integers or its rows.
struct Requirement {
  Size holds;
  Text message;
};

/// Works out the extents of each value of inlined code, and refuses operations that do not fit their operands.
class Inference {
 public:
  static constexpr std::int64_t largest_head = 256;

  Vec<Extents> values;
  Vec<Requirement> requirements;

  constexpr Inference(const Module& module, const ir::Code& code, const Vec<Extents>& arguments, base::Failure& failure)
      : module_(module), code_(code), failure_(failure) {
    for (const ir::Op& op : code.ops) {
      if (failure) break;
      name_ = ir::traits(op.code).name;
      values.push(op.code == ir::Opcode::argument   ? arguments[op.slot]
                  : ir::is(op.code, ir::structural) ? of_structural(op)
                  : ir::is(op.code, ir::spans_row)  ? along_rows(op)
                                                    : broadcast(op));
    }
  }

 private:
  constexpr void require(Size holds, const auto&... parts) {
    if (holds.is_constant() && holds.constant() == 0) failure_(parts...);
    if (holds.is_constant()) return;
    for (const Requirement& known : requirements)
      if (known.holds == holds) return;
    requirements.push({holds, base::text(parts...)});
  }

  constexpr Size number(int id) {
    if (!values[id].is_number)
      failure_(name_, " needs a number that follows from integer arguments and constants alone");
    return values[id].number;
  }

  constexpr Extents broadcast(const ir::Op& op) {
    using enum ir::Opcode;
    if (op.code == constant) return {1, 1, op.type == ir::Scalar::i32, op.bits()};
    Extents all;
    ir::for_each_operand(code_, op, [&](int operand) {
      const Extents other = values[operand];
      const Extents both{all.rows == 1 ? other.rows : all.rows, all.columns == 1 ? other.columns : all.columns};
      if ((other.rows != 1 && other.rows != both.rows) || (other.columns != 1 && other.columns != both.columns))
        failure_("'", name_, "' cannot combine arrays of ", all, " and ", other, "; their extents must be equal, or 1");
      all = both;
    });
    if (op.b < 0 || op.c >= 0 || !values[op.a].is_number || !values[op.b].is_number) return all;
    const Size a = values[op.a].number, b = values[op.b].number;
    if (op.code == minimum || op.code == maximum) return {1, 1, true, Size::apply(op.code, a, b)};
    if (op.code != add && op.code != subtract && op.code != multiply) return all;
    return {1, 1, true, op.code == add ? a + b : op.code == subtract ? a - b : a * b};
  }

  constexpr Extents along_rows(const ir::Op& op) {
    const Extents a = values[op.a];
    if (op.code != ir::Opcode::matmul) {
      if (a.columns == 0) failure_(name_, " needs at least one column, but has ", a);
      return {a.rows, 1};
    }
    if (values[op.b].rows != a.columns)
      failure_("matmul needs as many columns on its left as rows on its right, but has ", a, " and ", values[op.b]);
    return {a.rows, values[op.b].columns};
  }

  constexpr Extents of_structural(const ir::Op& op) {
    using enum ir::Opcode;
    if (op.code == weights) return {module_.weights[op.slot].rows, module_.weights[op.slot].columns};
    const Extents a = values[op.a];
    switch (op.code) {
      case row_index:
        return {a.rows, 1};
      case column_index:
        return {1, a.columns};
      case slice_rows:
      case slice_columns:
        return of_slice(op, a);
      case join_rows:
        if (a.columns != values[op.b].columns) failure_("join_rows cannot put ", values[op.b], " below ", a);
        return {a.rows + values[op.b].rows, a.columns};
      case join_columns:
        if (a.rows != values[op.b].rows) failure_("join_columns cannot put ", values[op.b], " beside ", a);
        return {a.rows, a.columns + values[op.b].columns};
      case reshape:
        return of_reshape(a, number(op.b).constant());
      case transpose:
        if (!a.rows.is_constant()) failure_("transpose needs a fixed number of rows, but has ", a);
        return {a.columns, a.rows.constant()};
      case pick_rows:
        if (values[op.b].columns != 1) failure_("pick_rows needs a column of indices, but has ", values[op.b]);
        if (!values[op.b].is_number && !a.rows.is_constant())
          failure_("pick_rows needs a fixed number of rows for a column of indices");
        return {values[op.b].rows, a.columns};
      case write_cache:
      case read_cache:
        return of_cache(op, a);
      case linear:
        return {a.rows, outputs(op, a.columns)};
      case rope:
        return of_rope(op, a);
      case masked:
        return {a.rows, a.columns};
      case attention:
        return of_attention(op, a);
      default:
        return of_window(op, a);
    }
  }

  constexpr Extents of_slice(const ir::Op& op, const Extents& a) {
    const bool rows = op.code == ir::Opcode::slice_rows;
    const Size extent = rows ? a.rows : a.columns, first = first_of(number(op.b), extent), count = number(op.c);
    require(at_most(0, first) * at_most(0, count) * at_most(first + count, extent), name_, " asks for ", count,
            " from ", number(op.b), " on, which an array of ", a, " lacks");
    return rows ? Extents{count, a.columns} : Extents{a.rows, count.constant()};
  }

 public:
  /// A slice's first row or column, counted from the start.
  static constexpr Size first_of(Size given, Size extent) {
    return given.is_constant() && given.constant() < 0 ? extent + given : given;
  }

 private:
  constexpr Extents of_reshape(const Extents& a, std::int64_t columns) {
    if (columns > 0 && a.columns % columns == 0) return {a.rows * (a.columns / columns), columns};
    require(columns > 0 ? at_most(a.rows * a.columns % columns, 0) : 0, "reshape cannot make rows of ", columns,
            " from an array of ", a);
    return {failure_ ? 0 : a.rows * a.columns / columns, columns};
  }

  constexpr Extents of_cache(const ir::Op& op, const Extents& a) {
    const detail::Outline cache = module_.caches[op.slot];
    if (op.code == ir::Opcode::read_cache) {
      require(at_most(0, number(op.a)) * at_most(a.number, cache.rows), "a Cache of ", cache.rows,
              " rows is read past its end");
      return {a.number, cache.columns};
    }
    if (a.columns != cache.columns) failure_("a Cache of ", cache.columns, " columns cannot take rows of ", a.columns);
    require(at_most(0, number(op.b)), "a Cache is written at a negative position");
    require(at_most(number(op.b) + a.rows, cache.rows), "a Cache of ", cache.rows, " rows is written past its end");
    return {number(op.b) + a.rows, cache.columns};
  }

  /// The rows of the operation's weights, which must have so many columns.
  constexpr std::int64_t outputs(const ir::Op& op, std::int64_t inputs) {
    const detail::Outline weights = module_.weights[op.slot];
    if (weights.columns != inputs)
      failure_(name_, " needs weights with a column for each of its ", inputs, " inputs, but they are ", weights.rows,
               " x ", weights.columns);
    if (op.type == ir::Scalar::i32 && weights.format != Format::int8)
      failure_(name_, " of int8 needs int8 weights; cast<float>() its input for others");
    return weights.rows;
  }

  constexpr Extents of_window(const ir::Op& op, const Extents& a) {
    const Window w = module_.windows[op.options()];
    if (w.height < 1 || w.width < 1 || w.filter_height < 1 || w.filter_width < 1 || w.stride < 1 || w.padding < 0 ||
        w.dilation < 1 || w.groups < 1)
      return failure_(name_, " needs positive sizes, stride, dilation and groups, and no negative padding"), a;
    // So that the taps, and the places along each axis, can be counted in an `int`.
    if (std::int64_t{w.filter_height} * w.filter_width > INT32_MAX ||
        (w.height > w.width ? w.height : w.width) + 2 * std::int64_t{w.padding} > INT32_MAX)
      return failure_(name_, " has a filter or a padding that is too large"), a;
    if (w.out_height() == 0 || w.out_width() == 0)
      failure_(name_, " has a filter that is larger than its padded image of ", w.height, " x ", w.width);
    const std::int64_t pixels = std::int64_t{w.height} * w.width;
    require(at_most(a.rows % pixels, 0), name_, " needs a row for each pixel of whole images of ", w.height, " x ",
            w.width, ", but has ", a);
    const Size rows = a.rows / pixels * (std::int64_t{w.out_height()} * w.out_width());
    if (op.code != ir::Opcode::convolve) return {rows, a.columns};
    if (a.columns % w.groups != 0 || module_.weights[op.slot].rows % w.groups != 0)
      failure_("convolve cannot divide ", a.columns, " channels and ", module_.weights[op.slot].rows, " filters among ",
               w.groups, " groups");
    return {rows, outputs(op, a.columns / w.groups * w.taps())};
  }

  constexpr Extents of_rope(const ir::Op& op, const Extents& a) {
    const int head = module_.rotations[op.options()].head;
    const Extents positions = values[op.b];
    if (a.columns % head != 0) failure_("rope cannot cut rows of ", a.columns, " into heads of ", head);
    if (positions.columns != 1 || (positions.rows != 1 && positions.rows != a.rows))
      failure_("rope needs one position, or a column with one for each row of ", a, ", but has ", positions);
    return {a.rows, a.columns};
  }

  constexpr Extents of_attention(const ir::Op& op, const Extents& q) {
    const AttentionOptions o = module_.attentions[op.options()];
    const Extents k = values[op.b], v = values[op.c];
    if (o.heads < 1 || o.kv_heads < 1 || o.heads % o.kv_heads != 0)
      return failure_("attention cannot share ", o.kv_heads, " heads of keys among ", o.heads, " of queries"), q;
    if (o.batches < 1 || o.window < 0 || (o.window > 0 && !o.causal))
      return failure_("attention needs at least one batch, and has a window only if it is causal"), q;
    if (!(o.softcap >= 0)) failure_("attention needs a softcap that is positive, or 0 for none");
    const std::int64_t head = q.columns / o.heads;
    if (q.columns % o.heads != 0 || k.columns != o.kv_heads * head || v.columns != k.columns || v.rows != k.rows)
      failure_("attention with ", o.heads, " heads on ", o.kv_heads, " cannot take queries of ", q, ", keys of ", k,
               " and values of ", v);
    if (!q.rows.is_constant()) failure_("attention needs a fixed number of queries");
    if (head < 1 || head > largest_head) failure_("attention takes heads of 1 to ", largest_head, ", not ", head);
    require(at_most(q.rows % o.batches + k.rows % o.batches, 0), "attention cannot cut ", q.rows, " queries and ",
            k.rows, " keys into ", o.batches, " batches");
    if (code_.ops[op.a].code == ir::Opcode::masked) {
      const Extents mask = values[code_.ops[op.a].b];
      require(mask.rows == 1 || mask.rows == q.rows ? at_most(k.rows, mask.columns * o.batches) : 0, "attention of ",
              q.rows, " queries to ", k.rows, " keys cannot take a mask of ", mask);
    }
    return {q.rows, q.columns};
  }

  const Module& module_;
  const ir::Code& code_;
  base::Failure& failure_;
  const char* name_ = "";  ///< of the operation at hand
};

}  // namespace libsteel::api::expr
