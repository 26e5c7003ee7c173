#pragma once

#include <steel/base/throw.hpp>
#include <steel/ops/scratch.hpp>
#include <steel/steel.hpp>

#include <concepts>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace libsteel::api::ops {

namespace detail {

template <class Operator, class Arguments>
class DeferredCall final : public host::CompoundCall {
 public:
  DeferredCall(const Operator& op, const Arguments& arguments) : operator_(op), arguments_(arguments) {}
  void run() override { std::apply(operator_, arguments_); }

 private:
  Operator operator_;
  const Arguments arguments_;
};

}  // namespace detail

/// The base of an operator: a design, configured on a device. `Self` has a `static constexpr std::string_view name`
/// and a `static constexpr auto design(Program&)` that returns its Runtime, and inherits these constructors.
///
/// An operator whose design has changed since a release declares a `static constexpr int revision`, and records it as
/// the metadata of its `name`. Given an image of an earlier revision, it compiles today's design instead.
/// So it does if it has a `static bool runs_on(const LoadedDesign&)` that says no.
template <class Self>
class Operator {
 public:
  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): `Self` inherits these
  /// Compiles the design now.
  explicit Operator(const Device& device) : device_(device), loaded_(compiled(device)) {}
  /// Takes an image of `Self::design` that was compiled ahead of time.
  template <std::size_t Size>
  Operator(const Device& device, const StaticImage<Size>& image) : device_(device), loaded_(device.load(image)) {}
  Operator(const Device& device, const CompiledImage auto& image) : Operator(device, device.load(image)) {}
  /// Takes its own sequence of a design that it shares with other operators.
  Operator(const Device& device, const LoadedDesign& sequence) : device_(device), loaded_(current(device, sequence)) {}
  // NOLINTEND(bugprone-crtp-constructor-accessibility)

  /// Runs the design on the arguments as they are. An operator that pads them, or adds weights, hides this.
  template <host::CallArgument... Arguments>
  void operator()(Arguments&&... arguments) const {
    loaded_(arguments...);
  }

  /// Starts a call and returns at once, as `LoadedDesign::start` does.
  template <class... Arguments>
  host::Pending start(Arguments&&... arguments) const {
    return CallBatch().add(static_cast<const Self&>(*this), static_cast<Arguments&&>(arguments)...).start();
  }

  /// For `CallBatch`: a new call of a copy of this operator. `keep` turns a tensor into an argument that lasts.
  template <class... Arguments>
  [[nodiscard]] host::CompoundCall* deferred(const auto& keep, Arguments&&... arguments) const {
    const auto hold = [&]<class Given>(Given&& given) {
      using Value = std::remove_cvref_t<Given>;
      if constexpr (host::CallArgument<Given> && !std::is_arithmetic_v<Value>) {
        return keep(static_cast<Given&&>(given));
      } else if constexpr (std::is_copy_constructible_v<Value>) {
        return Value(given);
      } else {
        return std::cref(given);
      }
    };
    // The braces keep the arguments in order.
    return new detail::DeferredCall{static_cast<const Self&>(*this),
                                    std::tuple<std::unwrap_reference_t<decltype(hold(std::declval<Arguments>()))>...>{
                                        hold(static_cast<Arguments&&>(arguments))...}};
  }

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const LoadedDesign& loaded() const { return loaded_; }

 protected:
  /// A row-major copy in the device's memory, which no call copies or flushes again: for constant weights.
  template <ElementType T, host::CallArgument Values>
  [[nodiscard]] Tensor<const T> keep(const Values& values) const {
    return device_.constant<T>(values);
  }
  [[nodiscard]] detail::Scratch::Lease scratch() const { return {scratch_, device_}; }

 private:
  static LoadedDesign compiled(const Device& device) { return device.load(compile(device.target(), Self::design)); }

  static LoadedDesign current(const Device& device, const LoadedDesign& given) {
    if constexpr (requires { Self::revision; }) {
      const std::int64_t revision = given.metadata(Self::name);
      if (revision == 0 && given.metadata(ir::Metadata::old_format) == 0)
        base::throw_error(Self::name, ": the image is of another design");
      if (revision != Self::revision) return compiled(device);
    }
    if constexpr (requires { Self::runs_on(given); }) {
      if (!Self::runs_on(given)) return compiled(device);
    }
    return given;
  }

  Device device_;
  LoadedDesign loaded_;
  detail::Scratch scratch_;
};

template <class T>
concept AnyOperator = std::derived_from<T, Operator<T>> && DesignFunction<decltype(&T::design)> &&
                      std::convertible_to<decltype(T::name), std::string_view>;

/// The argument list of an operator's design, as `Runtime<void(In<...>, ..., Out<...>)>`.
template <AnyOperator Op>
using ArgumentsOf = decltype(Op::design(std::declval<Program&>()));

}  // namespace libsteel::api::ops
