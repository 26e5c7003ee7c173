#pragma once

#include <steel/ops/algorithms.hpp>
#include <steel/ops/kernels.hpp>
#include <steel/ops/matrix_arguments.hpp>
#include <steel/ops/operator.hpp>
#include <steel/ops/scratch.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace libsteel::api::ops {

/// Whether one core keeps up with a column's streams.
enum class Load : std::uint8_t {
  heavy,  ///< no: a memory tile deals the column's data to several
  light,  ///< yes: it takes them straight from the host
};

namespace detail {

template <std::size_t Size>
struct Label {
  char text[Size] = {};

  constexpr Label(const char (&name)[Size]) { std::string_view{name}.copy(text, Size); }
};

inline bool is_gapless(const Matrix& m) {
  return (m.columns() == 1 || m.column_stride() == 1) && (m.rows() == 1 || m.row_stride() == m.columns());
}

/// An argument, as whole blocks that the design takes where they lie, and a padded copy of the rest.
template <ElementType T>
struct Ragged {
  host::Argument body, rest, padded;

  Ragged(Scratch::Lease& memory, const Matrix& all, std::int64_t whole, int block)
      : body(whole == all.shape().count() ? all.argument : view(all.argument, 0, whole, {1})),
        rest(whole == 0 ? all.argument : view(all.argument, whole, all.shape().count() - whole, {1})),
        padded(memory.next<T>(round_up(rest.shape.count(), block))) {}

  [[nodiscard]] host::Argument copy() const { return host::row_major(static_cast<const T*>(padded.data), rest.shape); }

  /// Copies the rest in, and repeats it as padding: a kernel must see no value that the user did not give.
  void fill(const Device& device) const {
    device.copy(rest, copy());
    for (std::int64_t have = rest.shape.count(), all = padded.shape.count(); have < all; have *= 2) {
      const std::int64_t more = base::smaller(have, all - have);
      device.copy(view(padded, 0, more, {1}), view(padded, have, more, {1}));
    }
  }
};

template <class Self, const auto& K, Load Work, class Inputs = typename RolesOf<K>::Inputs,
          class Numbers = typename RolesOf<K>::Numbers>
class Flat;

/// An operator whose kernel takes its tensors as runs of elements.
template <class Self, const auto& K, Load Work, class... Inputs, class... Numbers>
class Flat<Self, K, Work, basic_tuple<Inputs...>, basic_tuple<Numbers...>> : public Operator<Self> {
  using Result = typename RolesOf<K>::Output::Element;
  using Design = Transform<K, Array<typename RolesOf<K>::First::Element, dynamic>,
                           Work == Load::light ? Reach::core_a_column : Reach::array, basic_tuple<Inputs...>,
                           basic_tuple<Numbers...>>;
  template <class>
  using Given = host::Argument;
  template <class>
  using Seen = Matrix;

  static_assert(((Inputs::size == RolesOf<K>::Output::size) && ...),
                "steel: the tiles of an element-wise kernel have equally many elements");

 public:
  static constexpr auto design(Program& p) { return Design{}(p, Self::name); }

  using Operator<Self>::Operator;

  /// The kernel's arguments, with tensors of one shape for its tiles. The output may be an input.
  template <host::CallArgument... Arguments>
    requires(sizeof...(Arguments) == sizeof...(Inputs) + 1 + sizeof...(Numbers))
  void operator()(Arguments&&... arguments) const {
    with_arguments(this->device(), [&](const auto&... given) { call(given...); }, arguments...);
  }

 private:
  void call(const Given<Inputs>&... given, const host::Argument& result, const Given<Numbers>&... numbers) const {
    host::Shape shape = input<Result>(Self::name, "its output", result).shape();
    if (result.shape.rank == 1)  // a vector takes the shape of a matrix
      ((shape = given.shape.rank > 1 && given.shape.count() == shape.count()
                    ? input<typename Inputs::Element>(Self::name, "its input", given).shape()
                    : shape),
       ...);
    for (const host::Shape& other : {given.shape...})
      if (other.rank > 2 && other.rank == result.shape.rank &&
          !std::equal(other.extents, other.extents + other.rank, result.shape.extents))
        base::throw_error(Self::name, " has an input of shape ", other, ", but an output of shape ", result.shape);
    const Matrix y = output<Result>(Self::name, "its output", result, shape);
    const bool turn = Self::by_columns(y);
    const auto turned = [&](const Matrix& m) { return turn ? m.transposed() : m; };
    run(turned(input<typename Inputs::Element>(Self::name, "its input", given, shape))..., turned(y), numbers...);
  }

  void run(const Seen<Inputs>&... x, const Matrix& y, const Given<Numbers>&... numbers) const {
    const LoadedDesign on_array = this->loaded()[Self::name];
    const std::int64_t count = y.shape().count(), ragged = count % Design::block;
    if (count == 0) return;
    if (ragged == 0) return on_array(x.argument..., y.argument, numbers...);

    const std::int64_t whole = (is_gapless(y) && ... && is_gapless(x)) ? count - ragged : 0;
    Scratch::Lease memory = this->scratch();
    const Ragged<Result> to{memory, y, whole, Design::block};
    [&](const auto&... from) {
      (from.fill(this->device()), ...);  // first, since the output may overlap it
      CallBatch parts;
      if (whole > 0) parts.add(on_array, from.body..., to.body, numbers...);
      parts.add(on_array, from.padded..., to.padded, numbers...)();
    }(Ragged<typename Inputs::Element>{memory, x, whole, Design::block}...);
    deliver(this->device(), to.copy(), to.rest);
  }
};

inline constexpr int flat_tile = 2048;

}  // namespace detail

/// The operator of a kernel that treats each element alike: any shape and any layout, on one configuration.
template <detail::Label Name, const auto& K, Load Work = Load::heavy>
  requires TileKernel<K>
struct Elementwise : detail::Flat<Elementwise<Name, K, Work>, K, Work> {
  static constexpr std::string_view name = Name.text;

  using detail::Flat<Elementwise, K, Work>::Flat;

  /// Whether to go column by column. Order does not matter here, so column-major matrices need no turning.
  static bool by_columns(const detail::Matrix& y) { return y.row_stride() < y.column_stride(); }
};

template <class T>
using Add = Elementwise<"add", kernels::add<T, detail::flat_tile>, Load::light>;
template <class T>
using Mul = Elementwise<"mul", kernels::mul<T, detail::flat_tile>, Load::light>;
template <class T>
using Scale = Elementwise<"scale", kernels::scale<T, detail::flat_tile>, Load::light>;
template <class T>
using Axpy = Elementwise<"axpy", kernels::axpy<T, detail::flat_tile>, Load::light>;
template <class From, class To>
using Convert = Elementwise<"convert", kernels::convert<From, To, detail::flat_tile>, Load::light>;

using Relu = Elementwise<"relu", kernels::relu<bfloat16, detail::flat_tile>, Load::light>;
using LeakyRelu = Elementwise<"leaky_relu", kernels::leaky_relu<bfloat16, detail::flat_tile>, Load::light>;
using Gelu = Elementwise<"gelu", kernels::gelu<bfloat16, detail::flat_tile>>;
using Silu = Elementwise<"silu", kernels::silu<bfloat16, detail::flat_tile>>;
using Sigmoid = Elementwise<"sigmoid", kernels::sigmoid<bfloat16, detail::flat_tile>>;
using Tanh = Elementwise<"tanh", kernels::tanh<bfloat16, detail::flat_tile>>;
using Exp = Elementwise<"exp", kernels::exp<bfloat16, detail::flat_tile>>;
using SwiGlu = Elementwise<"swiglu", kernels::swiglu<bfloat16, detail::flat_tile>>;

}  // namespace libsteel::api::ops
