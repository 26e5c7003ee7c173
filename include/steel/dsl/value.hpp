#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/handle.hpp>
#include <steel/ir/types.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace libsteel::api {

/// A symbolic number: a `Value`, a `Var` or an element of an object.
template <class T>
concept Traced = requires(const T& traced) {
  typename T::Type;
  { ref_of(traced) } -> std::same_as<ir::Ref>;
};

/// What traced arithmetic takes: a symbolic number or a plain one.
template <class T>
concept Operand = Traced<T> || std::is_arithmetic_v<T> || (ScalarType<T> && scalar_of<T> == ir::Scalar::bf16);

}  // namespace libsteel::api

namespace libsteel::detail {

template <class T>
struct Underlying {
  using Type = std::conditional_t<std::floating_point<T>, float, T>;
};
template <Traced T>
struct Underlying<T> {
  using Type = typename T::Type;
};

/// C++'s promotions.
template <class T, class U = typename Underlying<T>::Type>
using Promoted = decltype(+std::conditional_t<ir::traits(scalar_of<U>).is_float, float, U>{});
template <class A, class B>
using Common = decltype(Promoted<A>{} + Promoted<B>{});

/// C++ would compute with such an operand in `double`, and a core in `float`, with other results.
template <class... Operands>
constexpr void refuse_doubles() {
  constexpr bool none = ((!std::floating_point<Operands> || std::same_as<Operands, float>) && ...);
  STEEL_DEMAND("cores do not compute in double; write 0.5F for 0.5, or cast the number to float", none);
}

/// `static_cast`, but that a real number saturates on its way to an integer, and NaN gives 0, as on a core.
template <class To, class From>
constexpr To converted(const From& from) {
  if constexpr (std::integral<To> && !std::same_as<To, bool> &&
                (std::floating_point<From> || std::same_as<From, bfloat16>)) {
    using Limits = std::numeric_limits<To>;
    const auto real = static_cast<long double>(from);
    if (__builtin_isnan(real)) return 0;
    if (real <= static_cast<long double>(Limits::min())) return Limits::min();
    if (real >= static_cast<long double>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(from);
}

/// Records `from`, converted to `To`.
template <ScalarType To, Operand From>
constexpr ir::Ref convert(ir::Tracer& tracer, const From& from) {
  constexpr ir::Scalar type = scalar_of<To>;
  if constexpr (Traced<From>) {
    if constexpr (scalar_of<typename From::Type> == type) return ref_of(from);
    return tracer.operation(ir::Opcode::cast, type, ref_of(from));
  } else if constexpr (ir::traits(type).is_float) {
    const auto wide = static_cast<float>(from);
    const float value = type == ir::Scalar::bf16 ? float{bfloat16{wide}} : wide;
    return tracer.constant(type, std::bit_cast<std::uint32_t>(value));
  } else {
    return tracer.constant(type, static_cast<std::int64_t>(converted<To>(from)));
  }
}

}  // namespace libsteel::detail

namespace libsteel::api {

/// A number that exists only when the body runs. C++ cannot branch on it: `when` and `select` can.
template <ScalarType T>
class [[maybe_unused]] Value {
 public:
  using Type = T;

  constexpr explicit Value(ir::Ref made) : ref_(made) {}
  template <Traced From>
  constexpr Value(const From& from) : ref_(detail::convert<T>(tracer_of(from), from)) {}

  template <std::same_as<bool> Bool>
  constexpr explicit operator Bool() const {
    STEEL_DEMAND("a traced value is not known yet; use when() or select(), not if", !std::same_as<Bool, bool>);
    return false;
  }

  friend constexpr ir::Ref ref_of(const Value& value) { return value.ref_; }
  friend constexpr ir::Tracer& tracer_of(const Value& value) { return *value.ref_.tracer; }

 private:
  ir::Ref ref_;
};

/// A number that a traced loop or branch can change. It is not copied: `Value<T> before = var` takes its value.
template <ScalarType T>
class Var {
 public:
  using Type = T;

  constexpr explicit Var(ir::Ref variable) : variable_(variable) {}
  Var(const Var&) = delete;

  template <Operand From>
  constexpr Var& operator=(const From& from) {
    ir::Tracer& tracer = *variable_.tracer;
    tracer.operation(ir::Opcode::write, scalar_of<T>, variable_, detail::convert<T>(tracer, from));
    return *this;
  }
  constexpr Var& operator=(const Var& other) {  // NOLINT(bugprone-unhandled-self-assignment): records a write
    *this = Value<T>{other};
    return *this;
  }

  /// Records a read.
  friend constexpr ir::Ref ref_of(const Var& var) {
    return var.variable_.tracer->operation(ir::Opcode::read, scalar_of<T>, var.variable_);
  }
  friend constexpr ir::Tracer& tracer_of(const Var& var) { return *var.variable_.tracer; }

 private:
  ir::Ref variable_;
};

}  // namespace libsteel::api
