#pragma once

#include <steel/dsl/arithmetic.hpp>
#include <steel/dsl/program.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace steel {

template <class T>
concept IntegerOperand = Operand<T> && std::integral<detail::Promoted<T>>;

namespace detail {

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

  constexpr Loop(Tracer& tracer, ir::Op opener) : tracer_(tracer), opener_(opener) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  constexpr ~Loop() {
    if (open_) tracer_.fail(opener_.where, "leaves a traced loop by break or return; put the rest of it under when()");
  }

  constexpr Iterator begin() {
    index_ = tracer_.open(opener_);
    if (opener_.code == ir::Opcode::forever) index_ = {&tracer_};  // it does not count
    open_ = !tracer_.skips();
    if (!open_) tracer_.close();
    return {this};
  }
  [[nodiscard]] constexpr Sentinel end() const { return {}; }

 private:
  constexpr void advance() {
    open_ = tracer_.again();
    if (!open_) tracer_.close();
  }

  Tracer& tracer_;
  ir::Op opener_;
  Ref index_;
  bool open_ = false;
};

/// Control flow, as `Core` and `Sequence` both have it. `Counter` is the type of a loop's index.
template <class Counter>
class Control {
 public:
  constexpr explicit Control(Recorder& recorder) : recorder_(recorder) {}
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  constexpr ~Control() = default;

  /// `for (auto i : loop(n))` counts from 0 to n - 1 when the body runs. A plain `for` is unrolled instead.
  template <IntegerOperand Count>
  constexpr Loop<Counter> loop(const Count& count, Location location = Location::current()) {
    const ir::Where where = recorder_.where(location);
    if constexpr (!Traced<Count>) {
      if (!std::in_range<Counter>(+count)) recorder_.fail(where, "loops ", +count, " times, more than it can count");
    }
    const int times = operand<Counter>(recorder_, count);
    return {recorder_, {.code = ir::Opcode::loop, .type = scalar_of<Counter>, .a = times, .where = where}};
  }

  template <Operand Condition, std::invocable Then>
  constexpr void when(const Condition& condition, Then&& then, Location location = Location::current()) {
    recorder_.open(
        {.code = ir::Opcode::when, .a = operand<bool>(recorder_, condition), .where = recorder_.where(location)});
    if (!recorder_.skips()) then();
    recorder_.close();
  }

  template <Operand Condition, std::invocable Then, std::invocable Otherwise>
  constexpr void when(const Condition& condition, Then&& then, Otherwise&& otherwise,
                      Location location = Location::current()) {
    const Value<bool> chosen{convert<bool>(recorder_, condition)};
    when(chosen, then, location);
    when(!chosen, otherwise, location);
  }

  /// A variable of the type of `initial`, or with `var<T>(initial)` of type `T`.
  template <class T = void, Operand Initial>
  [[nodiscard]] constexpr auto var(const Initial& initial) {
    using Type = std::conditional_t<std::is_void_v<T>, typename Underlying<Initial>::Type, T>;
    if constexpr (std::is_void_v<T>) refuse_doubles<Initial>();
    return Var<Type>{recorder_.emit({ir::Opcode::variable, scalar_of<Type>, operand<Type>(recorder_, initial)})};
  }

  /// For the DSL's own classes.
  [[nodiscard]] constexpr Recorder& recorder() const { return recorder_; }

 private:
  Recorder& recorder_;
};

}  // namespace detail
}  // namespace steel
