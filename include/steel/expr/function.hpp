#pragma once

#include <steel/expr/trace.hpp>
#include <steel/expr/weights.hpp>
#include <steel/host/device.hpp>
#include <steel/host/timeline.hpp>
#include <steel/target/precision.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace libsteel::api::expr {

using api::Precision;

struct FunctionOptions {
  Precision precision = Precision::full;
  /// The function is cut into several designs if the estimate of a core's program is more than this. 0 means the 16 KiB
  /// of a core on an NPU, and no limit on a simulator, which runs the host's code.
  int program_bytes = 0;
};

/// A function, compiled for the shapes of one call.
struct Compiled {
  /// Its call takes the function's arguments and results, or a part's, and then `captured`.
  Image image;
  LoadedDesign design;
  /// The weights, as they stream, and the caches.
  std::vector<host::Argument> captured;
  int program_bytes = 0;  ///< an estimate of each core's program under Peano, with a margin
};

/// The work between two of the host's waits, and its share of a timed call.
struct StageTime {
  std::string name;
  double seconds = 0;
};

namespace detail {

/// One of a call's arguments or results.
struct Passed {
  host::Argument argument;
  bool is_column = false;  ///< if it is flat; else it is a row
};

/// A `Function` without the types of its callable.
class Runner {
 public:
  /// Traces the callable for a call's types.
  struct Tracer {
    const void* function;
    Module (*trace)(const void* function, Captures& captures);
    int arguments;        ///< the results follow
    bool varies = false;  ///< each call is traced, as it may be of another function
  };

  /// It keeps the designs of so many kinds of call, each with its configuration and its scratch.
  Runner(const Device& device, const FunctionOptions& options, int most_kept);

  void call(const Tracer& tracer, std::span<const Passed> passed) const;
  [[nodiscard]] std::vector<Compiled> compile(const Tracer& tracer, std::span<const Passed> passed) const;
  [[nodiscard]] Timeline timeline() const;
  [[nodiscard]] std::vector<StageTime> stages() const;
  void wait_for_device() const;

 private:
  host::Handle state_;
};

/// The element of the array that a function sees for an argument of this type.
template <class T>
constexpr auto element_for() {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::conditional_t<std::integral<T>, std::int32_t, float>{};
  } else if constexpr (host::EigenDense<T>) {
    return Own<typename T::Scalar>{};
  } else if constexpr (requires { typename T::element_type; }) {
    return Own<std::remove_const_t<typename T::element_type>>{};
  } else {
    return Own<std::remove_cvref_t<decltype(std::declval<T&>()[0])>>{};
  }
}

template <class T>
inline constexpr bool is_column = requires { requires T::ColsAtCompileTime == 1; };

}  // namespace detail

/// An array function on a device. A call takes the function's arguments, and then its results.
///
/// The first call with new shapes traces and compiles the whole function into one design, which later ones reuse. So
/// the callable must do the same each time that it is traced. Copies share what has been compiled.
template <class Callable>
class Function {
 public:
  Function(const Device& device, Callable callable, const FunctionOptions& options = {})
      : callable_(std::move(callable)), runner_(device, options, 8) {}

  /// Throws `Error`, before anything moves, if the arguments do not fit the function.
  template <host::CallArgument... Arguments>
  void operator()(Arguments&&... arguments) const {
    with_passed([&](const auto&... all) { runner_.call(all...); }, arguments...);
  }

  /// What a call with such arguments runs, without running it: one design, unless the function had to be cut.
  template <host::CallArgument... Arguments>
  [[nodiscard]] std::vector<Compiled> compiled(Arguments&&... arguments) const {
    return with_passed([&](const auto&... all) { return runner_.compile(all...); }, arguments...);
  }

  /// Of the last call, on a timed device.
  [[nodiscard]] Timeline timeline() const { return runner_.timeline(); }
  /// The same, stage by stage.
  [[nodiscard]] std::vector<StageTime> stages() const { return runner_.stages(); }

 private:
  /// For the most leading arguments that the callable takes.
  template <class Elements, std::size_t... I>
  [[nodiscard]] detail::Runner::Tracer tracer(std::index_sequence<I...> /*leading*/) const {
    if constexpr (sizeof...(I) <= 1 || std::invocable<const Callable&, Expr<std::tuple_element_t<I, Elements>>...>) {
      const auto record = [](const void* function, detail::Captures& captures) {
        return trace<std::tuple_element_t<I, Elements>...>(*static_cast<const Callable*>(function), &captures);
      };
      return {&callable_, record, sizeof...(I)};
    } else {
      return tracer<Elements>(std::make_index_sequence<sizeof...(I) - 1>{});
    }
  }

  template <class... Arguments>
  auto with_passed(const auto& use, Arguments&... arguments) const {
    STEEL_DEMAND("a Function is called with its arguments, and then its results", (sizeof...(Arguments) >= 2));
    if constexpr (host::any_read_at_once<Arguments...>) runner_.wait_for_device();
    using Elements = std::tuple<decltype(detail::element_for<std::remove_const_t<Arguments>>())...>;
    return use(tracer<Elements>(std::make_index_sequence<sizeof...(Arguments) - 1>{}),
               std::initializer_list<detail::Passed>{
                   {host::Adapter<Arguments>{arguments}.argument(), detail::is_column<Arguments>}...});
  }

  Callable callable_;
  detail::Runner runner_;
};

}  // namespace libsteel::api::expr
