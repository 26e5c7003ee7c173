#pragma once

#include <steel/dsl/arithmetic.hpp>
#include <steel/dsl/program.hpp>

#include <concepts>
#include <utility>

namespace libsteel::api {

template <class T>
concept IntegerOperand = Operand<T> && std::integral<detail::Promoted<T>>;

}  // namespace libsteel::api

namespace libsteel::detail {

/// A loop's index. Its destructor keeps compilers from warning when a body does not use it.
template <class Counter>
struct LoopIndex : Value<Counter> {
  using Value<Counter>::Value;
  constexpr LoopIndex(const LoopIndex&) = default;
  constexpr LoopIndex& operator=(const LoopIndex&) = default;
  constexpr ~LoopIndex() {}  // NOLINT(modernize-use-equals-default)
};

/// The range of a traced loop. The `for` statement runs its body once to record it; a `Probe` runs it more often.
template <class Counter>
class [[nodiscard]] Loop {
 public:
  struct Sentinel {};
  struct Iterator {
    Loop* loop;

    constexpr LoopIndex<Counter> operator*() const { return LoopIndex<Counter>{loop->index_}; }
    constexpr void operator++() const { loop->advance(); }
    constexpr bool operator!=(Sentinel) const { return loop->open_; }
  };

  /// A loop that never ends has no `count`.
  constexpr Loop(ir::Builder& builder, ir::Ref count, Location location)
      : builder_(builder), count_(count), location_(location) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  constexpr ~Loop() {
    if (open_)
      builder_.refuse_body("leaves a traced loop by break or return; put the rest of it under when()", location_);
  }

  constexpr Iterator begin() {
    if (count_.tracer != nullptr) {
      index_ = builder_.open_loop(scalar_of<Counter>, count_, location_);
    } else {
      builder_.open_forever(location_);
    }
    open_ = !builder_.skips();
    if (!open_) builder_.close();
    return {this};
  }
  [[nodiscard]] constexpr Sentinel end() const { return {}; }

 private:
  constexpr void advance() {
    open_ = builder_.again();
    if (!open_) builder_.close();
  }

  ir::Builder& builder_;
  ir::Ref count_;
  Location location_;
  ir::Ref index_{&builder_};
  bool open_ = false;
};

/// Control flow, as `Core` and `Sequence` both have it. `Counter` is the type of a loop's index.
template <class Counter>
class Control {
 public:
  constexpr explicit Control(ir::Builder& builder) : builder_(builder) {}
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;

  /// `for (auto i : loop(n))` counts from 0 to n - 1 when the body runs. A plain `for` is unrolled instead.
  template <IntegerOperand Count>
  constexpr Loop<Counter> loop(const Count& count, Location location = Location::current()) {
    if constexpr (!Traced<Count>) {
      if (!std::in_range<Counter>(+count))
        builder_.refuse_body(base::text("loops ", +count, " times, more than it can count").view(), location);
    }
    return {builder_, convert<Counter>(builder_, count), location};
  }

  template <Operand Condition, std::invocable Then>
  constexpr void when(const Condition& condition, Then&& then, Location location = Location::current()) {
    builder_.open_branch(convert<bool>(builder_, condition), location);
    if (!builder_.skips()) then();
    builder_.close();
  }

  template <Operand Condition, std::invocable Then, std::invocable Otherwise>
  constexpr void when(const Condition& condition, Then&& then, Otherwise&& otherwise,
                      Location location = Location::current()) {
    const Value<bool> chosen{convert<bool>(builder_, condition)};
    when(chosen, then, location);
    when(!chosen, otherwise, location);
  }

  /// A variable of the type of `initial`, or with `var<T>(initial)` of type `T`.
  template <class T = void, Operand Initial>
  [[nodiscard]] constexpr auto var(const Initial& initial) {
    using Type = std::conditional_t<std::is_void_v<T>, typename Underlying<Initial>::Type, T>;
    if constexpr (std::is_void_v<T>) refuse_doubles<Initial>();
    return Var<Type>{builder_.operation(ir::Opcode::variable, scalar_of<Type>, convert<Type>(builder_, initial))};
  }

  friend constexpr ir::Builder& builder_of(const Control& control) { return control.builder_; }

 private:
  ir::Builder& builder_;
};

}  // namespace libsteel::detail
