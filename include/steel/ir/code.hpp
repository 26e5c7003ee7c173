#pragma once

#include <steel/ir/element.hpp>

#include <cstdint>

/// The structured IR into which Worker and Runtime bodies are traced.
namespace libsteel::api::ir {

/// The comments name members of `Op`. `a`, `b` and `c` are operands: earlier operations in an open scope. Images store
/// these numbers: add at the end.
enum class Opcode : std::uint8_t {
  constant,  ///< `bits()`

  // Operands have one type. Integers wrap; a quotient by zero is 0 and a remainder by zero is the dividend; shift
  // counts are taken modulo the width. There is no arithmetic on types narrower than 32 bits, but on `boolean`.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  select,  ///< a ? b : c
  cast,    ///< a to `type`; to `bf16` it rounds to nearest even

  variable,  ///< a new variable that starts as a
  read,      ///< variable a
  write,     ///< variable a = b

  // Each scope is closed by an `end`, whose `a` is the operation that opened it. That is the opener's `scope_end()`.
  loop,     ///< a times; its value counts from 0
  forever,  ///< a worker's program ends with one
  when,     ///< if a
  end,

  // Workers. `slot` indexes the core's slots.
  acquire,    ///< waits until `count()` objects of the slot are held in all
  release,    ///< hands over the `count()` oldest
  object,     ///< the slot's held object at `position()`, where 0 is the oldest or a Buffer; `type` is its element's
  load,       ///< element b of object a; see `bound()`
  store,      ///< element b of object a = c; see `bound()`
  call,       ///< `kernel()` on `list`
  take,       ///< waits until the slot's acquire lock is at least `count()`, and subtracts that
  give,       ///< adds `count()` to the slot's release lock
  parameter,  ///< the bits of 32-bit `word()` of the slot's object; the host writes it, so each one reads memory
  receive,    ///< a 32-bit word from the core's stream port, as the bits of `type`
  send,       ///< the 32 bits of a, to the core's stream port

  // Sequences. `slot` indexes the arguments, but where it says otherwise.
  extent,    ///< the extent of a tensor along `axis()`; extent 0 of a scalar argument is its value
  transfer,  ///< a fill or drain through `host_end()`, in group a if any; `list` is offset, then size, stride, ...
  group,     ///< a new task group
  finish,    ///< waits for the transfers of group a
  require,   ///< refuses the call with `message()` unless a
  set,       ///< run-time `parameter()` = a

  // Workers again.
  axis_index,  ///< b, which must lie below `bound()`, the extent of an axis of object a
  part,        ///< object a from element b on, for a `call`; see `element_bytes()`

  // Array expressions, whose values are matrices. No image holds these.
  argument,  ///< argument `slot` of the function
  result,    ///< the function gives a, as its result number `imm`
  invoke,    ///< the result of `function()` on `list`
  exp,
  tanh,
  rsqrt,
  formula,  ///< the stock kernels' `formula()`, on a
  row_sum,
  row_max,
  row_mean,
  matmul,
  round,
  argmax,
  row_index,      ///< a column that numbers the rows of a
  column_index,   ///< a row that numbers the columns of a
  slice_rows,     ///< c rows of a, from row b on
  slice_columns,  ///< c columns of a, from column b on
  join_rows,      ///< b below a
  join_columns,   ///< b to the right of a
  reshape,        ///< the elements of a in rows of b
  transpose,
  pick_rows,  ///< the rows of a that column b numbers

  // `slot` indexes the module's weights or caches, and `options()` its list of that operation's options.
  weights,
  write_cache,  ///< puts a at row b, and gives all rows up to its last
  read_cache,   ///< the first a rows
  linear,
  convolve,
  max_pool,
  average_pool,
  rope,       ///< a, whose first row has position b; or b is a column of positions
  masked,     ///< queries a, with b to add to their scores; only `attention` takes it
  attention,  ///< of queries a to keys b and values c

  // The compiler of array functions breaks the layers down into these.
  literal,         ///< a row of integers, which `options()` indexes
  sine,            ///< of integers that count in 2^-32 of a turn
  repeat_columns,  ///< a, again and again side by side
  swap_pairs,      ///< the two columns of each pair of a rotation change places
  patches,         ///< a row for each place of a window, with the pixels under it; b stands for the padding
  reinterpret,     ///< the bytes of a, as another type
};

enum Trait : std::uint16_t {
  pure = 1,  ///< the value depends on the operands alone
  commutative = 2,
  reads = 4,
  writes = 8,
  synchronizes = 16,  ///< may wait for, or wake, another part of the array
  opens_scope = 32,
  has_value = 64,
  inlines = 128,  ///< stands for the code of `function()`
  comparison = 256,
  spans_row = 512,    ///< an array operation whose result depends on a whole row
  expensive = 1024,   ///< takes a core many vector operations
  structural = 2048,  ///< an array operation with a rule of its own for its shape, which does not broadcast
};

/// The kinds of code in which an operation may stand.
enum Dialect : std::uint8_t {
  worker_code = 1,
  sequence_code = 2,
  array_code = 4,
  body_code = worker_code | sequence_code,
  any_code = 7
};

struct OpTraits {
  const char* name;
  int operands;
  unsigned flags;
  Dialect dialect = any_code;
};

inline constexpr OpTraits op_traits[] = {
    {"constant", 0, pure | has_value},
    {"add", 2, pure | has_value | commutative},
    {"subtract", 2, pure | has_value},
    {"multiply", 2, pure | has_value | commutative},
    {"divide", 2, pure | has_value | expensive},
    {"remainder", 2, pure | has_value},
    {"minimum", 2, pure | has_value},
    {"maximum", 2, pure | has_value},
    {"and", 2, pure | has_value | commutative},
    {"or", 2, pure | has_value | commutative},
    {"xor", 2, pure | has_value | commutative},
    {"shift_left", 2, pure | has_value},
    {"shift_right", 2, pure | has_value},
    {"equal", 2, pure | has_value | commutative | comparison},
    {"not_equal", 2, pure | has_value | commutative | comparison},
    {"less", 2, pure | has_value | comparison},
    {"less_equal", 2, pure | has_value | comparison},
    {"select", 3, pure | has_value},
    {"cast", 1, pure | has_value},
    {"variable", 1, writes | has_value, body_code},
    {"read", 1, reads | has_value, body_code},
    {"write", 2, writes, body_code},
    {"loop", 1, opens_scope | has_value, body_code},
    {"forever", 0, opens_scope, worker_code},
    {"when", 1, opens_scope, body_code},
    {"end", 1, 0, body_code},
    {"acquire", 0, synchronizes, worker_code},
    {"release", 0, synchronizes, worker_code},
    {"object", 0, reads | has_value, worker_code},
    {"load", 2, reads | has_value, worker_code},
    {"store", 3, writes, worker_code},
    {"call", 0, reads | writes, worker_code},
    {"take", 0, synchronizes, worker_code},
    {"give", 0, synchronizes, worker_code},
    {"parameter", 0, reads | has_value, worker_code},
    {"receive", 0, synchronizes | has_value, worker_code},
    {"send", 1, synchronizes, worker_code},
    {"extent", 0, pure | has_value, sequence_code},
    {"transfer", 0, synchronizes, sequence_code},
    {"group", 0, writes | has_value, sequence_code},
    {"finish", 1, synchronizes, sequence_code},
    {"require", 1, writes, sequence_code},
    {"set", 1, synchronizes, sequence_code},
    {"axis_index", 2, reads | has_value, worker_code},
    {"part", 2, reads | has_value, worker_code},
    {"argument", 0, pure | has_value, array_code},
    {"result", 1, writes, array_code},
    {"invoke", 0, inlines | has_value, array_code},
    {"exp", 1, pure | has_value | expensive, array_code},
    {"tanh", 1, pure | has_value | expensive, array_code},
    {"rsqrt", 1, pure | has_value | expensive, array_code},
    {"formula", 1, pure | has_value | expensive, array_code},
    {"row_sum", 1, pure | has_value | spans_row, array_code},
    {"row_max", 1, pure | has_value | spans_row, array_code},
    {"row_mean", 1, pure | has_value | spans_row, array_code},
    {"matmul", 2, pure | has_value | spans_row, array_code},
    {"round", 1, pure | has_value, array_code},
    {"argmax", 1, pure | spans_row | has_value, array_code},
    {"row_index", 1, pure | structural | has_value, array_code},
    {"column_index", 1, pure | structural | has_value, array_code},
    {"slice_rows", 3, pure | structural | has_value, array_code},
    {"slice_columns", 3, pure | structural | has_value, array_code},
    {"join_rows", 2, pure | structural | has_value, array_code},
    {"join_columns", 2, pure | structural | has_value, array_code},
    {"reshape", 2, pure | structural | has_value, array_code},
    {"transpose", 1, pure | structural | has_value, array_code},
    {"pick_rows", 2, pure | structural | has_value, array_code},
    {"weights", 0, pure | structural | has_value, array_code},
    {"write_cache", 2, writes | structural | has_value, array_code},
    {"read_cache", 1, reads | structural | has_value, array_code},
    {"linear", 1, pure | structural | has_value, array_code},
    {"convolve", 1, pure | structural | has_value, array_code},
    {"max_pool", 1, pure | structural | has_value, array_code},
    {"average_pool", 1, pure | structural | has_value, array_code},
    {"rope", 2, pure | structural | has_value, array_code},
    {"masked", 2, pure | structural | has_value, array_code},
    {"attention", 3, pure | structural | has_value, array_code},
    {"literal", 0, pure | structural | has_value, array_code},
    {"sine", 1, pure | has_value, array_code},
    {"repeat_columns", 1, pure | structural | has_value, array_code},
    {"swap_pairs", 1, pure | structural | has_value, array_code},
    {"patches", 2, pure | structural | has_value, array_code},
    {"reinterpret", 1, pure | structural | has_value, array_code},
};
constexpr const OpTraits& traits(Opcode code) { return op_traits[static_cast<int>(code)]; }
constexpr bool is(Opcode code, Trait trait) { return (op_traits[static_cast<int>(code)].flags & trait) != 0; }

constexpr bool may_stand_in(Opcode code, Dialect dialect) { return (traits(code).dialect & dialect) != 0; }

/// A line of the user's source. `file` indexes `Names::files`; line 0 is unknown.
struct Where {
  int file = 0;
  int line = 0;
};

/// `count` operands, from `Code::lists[first]` on.
struct List {
  int first = 0;
  int count = 0;
};

/// The index of an operation in its `Code`, which also names the value that it makes.
using OpId = int;
/// Indexes `Names::entries`.
using NameId = int;

struct Op {
  Opcode code = Opcode::constant;
  Scalar type = Scalar::none;
  OpId a = -1;
  OpId b = -1;
  OpId c = -1;
  int slot = -1;
  std::int64_t imm = 0;  ///< the immediate operand; read it through the accessor of its opcode
  List list = {};
  Where where = {};

  /// Of a `constant`: its value, or for `f32` and `bf16` the bits of a float.
  [[nodiscard]] constexpr std::int64_t bits() const { return imm; }
  [[nodiscard]] constexpr OpId scope_end() const { return static_cast<OpId>(imm); }
  constexpr void set_scope_end(OpId end) { imm = end; }
  [[nodiscard]] constexpr std::int64_t count() const { return imm; }
  [[nodiscard]] constexpr std::int64_t position() const { return imm; }
  /// What the core must check an index against as it runs; 0 if the index is proved to be in bounds.
  [[nodiscard]] constexpr std::int64_t bound() const { return imm; }
  constexpr void set_bound(std::int64_t size) { imm = size; }
  [[nodiscard]] constexpr int element_bytes() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int kernel() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int word() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int axis() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int host_end() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int message() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr NameId parameter() const { return static_cast<NameId>(imm); }
  [[nodiscard]] constexpr int function() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int formula() const { return static_cast<int>(imm); }
  [[nodiscard]] constexpr int options() const { return static_cast<int>(imm); }
};

struct Code {
  Vec<Op> ops;
  Vec<OpId> lists;

  /// The object that a `part` is of; any other value itself.
  [[nodiscard]] constexpr OpId whole_of(OpId value) const {
    return ops[value].code == Opcode::part ? ops[value].a : value;
  }
};

}  // namespace libsteel::api::ir
