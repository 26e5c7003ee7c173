#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/kernel_source.hpp>
#include <steel/dsl/object.hpp>

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace libsteel::api {

class Core;

using Rounding = ir::Rounding;

/// An argument of a kernel: an array (`const` if it is only read), passed as a pointer, or a number.
template <class T>
concept KernelParameter = StaticArray<T> || ScalarType<T>;

}  // namespace libsteel::api

namespace libsteel::detail {

template <class T>
concept HeldRow = std::same_as<T, ObjectRow<typename T::Shape>>;
template <class T>
concept HeldObject = std::same_as<T, Object<typename T::Shape>> || HeldRow<T>;

/// An object feeds any array of its element type and size. A number converts, but not from floating point to integer.
template <class Declared, class Given>
constexpr bool feeds() {
  if constexpr (ArrayType<Declared> && HeldObject<Given>) {
    return SameElement<Declared, typename Given::Shape> && Declared::size == Given::Shape::size;
  } else if constexpr (!ArrayType<Declared> && Operand<Given>) {
    return !std::integral<Declared> || IntegerOperand<Given>;
  } else {
    return false;
  }
}

template <class Declared, class Given>
constexpr ir::Ref kernel_operand(ir::Builder& builder, const Given& given) {
  if constexpr (!feeds<Declared, Given>()) {
    STEEL_DEMAND("a kernel is declared with one type and given another", feeds<Declared, Given>(), Declared, Given);
    builder.abandon();
    return {&builder};
  } else if constexpr (HeldRow<Given>) {
    return builder.part(ref_of(given), element_of<typename Given::Element>, first_of(given));
  } else if constexpr (ArrayType<Declared>) {
    return ref_of(given);
  } else {
    if constexpr (std::integral<Declared> && std::integral<Given>) {
      if (std::cmp_not_equal(+static_cast<Declared>(given), +given))
        builder.refuse_body(
            base::text("passes ", +given, " as a kernel's argument of type ", element_of<Declared>).view());
    }
    return convert<std::remove_const_t<Declared>>(builder, given);
  }
}

template <KernelParameter T>
constexpr ir::KernelArgument kernel_argument() {
  if constexpr (ArrayType<T>) {
    return {element_of<typename T::Element>, T::size, std::is_const_v<T>};
  } else {
    return {element_of<T>};
  }
}

/// The builder of the first of a call's arguments that has one.
template <class First, class... Rest>
constexpr ir::Builder& builder_among(const First& first, const Rest&... rest) {
  if constexpr (Traced<First>) {
    return ir::Builder::of(tracer_of(first));
  } else if constexpr (HeldObject<First>) {
    return builder_of(ref_of(first));
  } else {
    return builder_among(rest...);
  }
}

}  // namespace libsteel::detail

namespace libsteel::api {

/// An `extern "C"` function that workers call.
template <KernelParameter... Parameters>
class Kernel {
 public:
  constexpr Kernel(KeptText symbol, const KernelSource& source)
      : kernel_{symbol, untyped(source), ir::mix(untyped(source).hash, symbol)} {
    for (const ir::KernelArgument& argument : arguments) {
      const auto type = static_cast<int>(argument.element.scalar) << 1 | static_cast<int>(argument.read_only);
      kernel_.hash =
          ir::mix(kernel_.hash, static_cast<std::uint64_t>(argument.count * argument.element.bytes << 8 | type));
    }
  }

  /// The memory that its core must leave for stack and for static data. Without this, the core keeps all it can.
  [[nodiscard]] constexpr Kernel needs(int stack_bytes, int static_bytes = 0) const {
    Kernel result = with(1, stack_bytes, static_bytes);
    result.kernel_.stack_bytes = stack_bytes;
    result.kernel_.static_bytes = static_bytes;
    return result;
  }

  /// The 512-bit words that one call reads from its core's cascade and writes to it, for the checker.
  [[nodiscard]] constexpr Kernel cascades(int reads, int writes) const {
    Kernel result = with(2, reads, writes);
    result.kernel_.cascade_reads = reads;
    result.kernel_.cascade_writes = writes;
    return result;
  }

  /// The mode in which each call starts, in place of `Rounding::automatic`.
  [[nodiscard]] constexpr Kernel rounding(Rounding mode) const {
    Kernel result = with(3, static_cast<int>(mode), 0);
    result.kernel_.rounding = mode;
    return result;
  }

  /// Refuses a call that passes one of its outputs as another argument too, which `__restrict` forbids.
  [[nodiscard]] constexpr Kernel restricted() const {
    Kernel result = with(4, 0, 0);
    result.kernel_.restricted = true;
    return result;
  }

  /// Lets the simulator run it although no NPU could, because it calls the host's libraries or does not fit a core.
  [[nodiscard]] constexpr Kernel simulator_only() const {
    Kernel result = with(5, 0, 0);
    result.kernel_.must_fit_npu = false;
    return result;
  }

  /// Records a call. If no argument is an object or a traced value, use `core.call(kernel, ...)`.
  template <class... Given>
  constexpr void operator()(const Given&... given) const {
    constexpr bool names_its_worker = ((Traced<Given> || detail::HeldObject<Given>) || ...);
    STEEL_DEMAND("a kernel call needs an acquired object or a traced value; else use core.call(kernel, ...)",
                 names_its_worker);
    if constexpr (names_its_worker) record_call(detail::builder_among(given...), given...);
  }

 private:
  friend class Core;

  template <class... Given>
  constexpr void record_call(ir::Builder& builder, const Given&... given) const {
    constexpr bool counts_agree = sizeof...(Given) == sizeof...(Parameters);
    STEEL_DEMAND("a kernel is called with more or fewer arguments than it declares", counts_agree);
    if constexpr (counts_agree) {
      const ir::Ref operands[sizeof...(Given) + 1] = {detail::kernel_operand<Parameters>(builder, given)...};
      builder.call(builder.add_kernel(kernel_, arguments), {operands, sizeof...(Given)});
    }
  }

  static constexpr std::array<ir::KernelArgument, sizeof...(Parameters)> arguments{
      detail::kernel_argument<Parameters>()...};

  /// A copy whose hash includes one more setting.
  [[nodiscard]] constexpr Kernel with(int setting, int first, int second) const {
    Kernel result = *this;
    for (const int number : {setting, first, second})
      result.kernel_.hash = ir::mix(result.kernel_.hash, static_cast<std::uint64_t>(number));
    return result;
  }

  ir::KernelDeclaration kernel_;
};

}  // namespace libsteel::api
