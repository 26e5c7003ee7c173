#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/kernel_source.hpp>
#include <steel/dsl/object.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace steel {

using Rounding = ir::Rounding;

/// An argument of a kernel: an array (`const` if it is only read), passed as a pointer, or a number.
template <class T>
concept KernelParameter = StaticArray<T> || ScalarType<T>;

namespace detail {

template <class T>
concept HeldObject = requires { typename T::Shape; } && std::same_as<T, Object<typename T::Shape>>;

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
constexpr int kernel_operand(Tracer& tracer, const Given& given) {
  if constexpr (!feeds<Declared, Given>()) {
    STEEL_DEMAND("a kernel is declared with one type and given another", feeds<Declared, Given>(), Declared, Given);
    tracer.abandon();
    return -1;
  } else if constexpr (ArrayType<Declared>) {
    return tracer.use(given.ref());
  } else {
    if constexpr (std::integral<Declared> && std::integral<Given>) {
      if (std::cmp_not_equal(+static_cast<Declared>(given), +given))
        tracer.fail({}, "passes ", +given, " as a kernel's argument of type ", element_of<Declared>);
    }
    return operand<std::remove_const_t<Declared>>(tracer, given);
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

template <class Given>
constexpr Tracer* tracer_in([[maybe_unused]] const Given& given) {
  if constexpr (Traced<Given>) return &given.tracer();
  if constexpr (HeldObject<Given>) return &*Assigned{given.ref().tracer};
  return nullptr;
}

}  // namespace detail

/// An `extern "C"` function that workers call.
template <KernelParameter... Parameters>
class Kernel {
 public:
  constexpr Kernel(KeptText symbol, const KernelSource& source)
      : symbol_(symbol), source_(source), key_(detail::mix(source.key(), symbol)) {
    for (const base::Vec<ir::KernelArgument> all = arguments(); const ir::KernelArgument& argument : all) {
      const auto type = static_cast<int>(argument.element.scalar) << 1 | static_cast<int>(argument.read_only);
      key_ = detail::mix(key_, static_cast<std::uint64_t>(argument.count * argument.element.bytes << 8 | type));
    }
  }

  /// The memory that its core must leave for stack and for static data. Without this, the core keeps all it can.
  [[nodiscard]] constexpr Kernel needs(int stack_bytes, int static_bytes = 0) const {
    Kernel result = with(1, stack_bytes, static_bytes);
    result.stack_bytes_ = stack_bytes;
    result.static_bytes_ = static_bytes;
    return result;
  }

  /// The 512-bit words that one call reads from its core's cascade and writes to it, for the checker.
  [[nodiscard]] constexpr Kernel cascades(int reads, int writes) const {
    Kernel result = with(2, reads, writes);
    result.cascade_reads_ = reads;
    result.cascade_writes_ = writes;
    return result;
  }

  /// The mode in which each call starts, in place of `Rounding::automatic`.
  [[nodiscard]] constexpr Kernel rounding(Rounding mode) const {
    Kernel result = with(3, static_cast<int>(mode), 0);
    result.rounding_ = mode;
    return result;
  }

  /// Refuses a call that passes one of its outputs as another argument too, which `__restrict` forbids.
  [[nodiscard]] constexpr Kernel restricted() const {
    Kernel result = with(4, 0, 0);
    result.restricted_ = true;
    return result;
  }

  /// Lets the simulator run it although no NPU could, because it calls the host's libraries or does not fit a core.
  [[nodiscard]] constexpr Kernel simulator_only() const {
    Kernel result = with(5, 0, 0);
    result.must_fit_npu_ = false;
    return result;
  }

  /// Records a call. If no argument is an object or a traced value, use `core.call(kernel, ...)`.
  template <class... Given>
  constexpr void operator()(const Given&... given) const {
    STEEL_DEMAND("a kernel call needs an acquired object or a traced value; else use core.call(kernel, ...)",
                 ((Traced<Given> || detail::HeldObject<Given>) || ...));
    detail::Tracer* tracer = nullptr;
    ((tracer = tracer != nullptr ? tracer : detail::tracer_in(given)), ...);
    if (tracer != nullptr) record_call(*static_cast<detail::Recorder*>(tracer), given...);
  }

  template <class... Given>
  constexpr void record_call(detail::Recorder& recorder, const Given&... given) const {
    constexpr int count = sizeof...(Parameters);
    STEEL_DEMAND("a kernel is called with more or fewer arguments than it declares", sizeof...(Given) == count);
    if constexpr (sizeof...(Given) == count) record(recorder, given...);
  }

 private:
  static constexpr base::Vec<ir::KernelArgument> arguments() { return {detail::kernel_argument<Parameters>()...}; }

  template <class... Given>
  constexpr void record(detail::Recorder& recorder, const Given&... given) const {
    const int list[sizeof...(Given) + 1] = {detail::kernel_operand<Parameters>(recorder, given)...};
    if (recorder.worker < 0) recorder.fail({}, "calls kernel '", symbol_, "', which only a worker's body can do");

    recorder.emit({.code = ir::Opcode::call, .imm = intern(recorder), .list = {0, sizeof...(Given)}}, list);
  }

  [[nodiscard]] constexpr Kernel with(int setting, int first, int second) const {
    Kernel result = *this;
    for (const int number : {setting, first, second})
      result.key_ = detail::mix(result.key_, static_cast<std::uint64_t>(number));
    return result;
  }

  [[gnu::noinline]] constexpr int intern(detail::Recorder& recorder) const {
    if (const int known = recorder.kernel_keys.find(key_); known >= 0) return known;
    if (source_.overflowed())
      recorder.failure("kernel '", symbol_, "' has more than ", KernelSource::max_options,
                       " defines and include folders");
    if ((stack_bytes_ | static_bytes_ | cascade_reads_ | cascade_writes_) < 0)
      recorder.failure("kernel '", symbol_, "' has a negative number in its needs() or cascades()");
    int source = recorder.source_keys.find(source_.key());
    if (source < 0) {
      source = recorder.source_keys.push(source_.key());
      recorder.graph.sources.push(source_.record());
    }
    recorder.kernel_keys.push(key_);
    return recorder.graph.kernels.push({base::text(symbol_), source, arguments(), stack_bytes_, static_bytes_,
                                        cascade_reads_, cascade_writes_, rounding_, must_fit_npu_, restricted_});
  }

  std::string_view symbol_;
  KernelSource source_;
  std::uint64_t key_;
  int stack_bytes_ = 0, static_bytes_ = 0;
  int cascade_reads_ = 0, cascade_writes_ = 0;
  Rounding rounding_ = Rounding::automatic;
  bool must_fit_npu_ = true, restricted_ = false;
};

}  // namespace steel
