#pragma once

#include <steel/expr/function.hpp>

#include <any>
#include <cstdint>
#include <deque>
#include <vector>

/// Array functions whose operations and arguments are known only at run time, as when they come from another library's
/// graph.
namespace libsteel::api::expr {

/// A `Tensor`, or a view.
template <class T>
concept SharedElements = host::shares_elements<T> &&
                         Stored<Own<std::remove_const_t<std::remove_pointer_t<decltype(std::declval<T&>().data())>>>>;

/// One call: its arguments, the operations on them, and where its results go. It keeps its tensors alive.
class Recording {
 public:
  Recording() { module_.captures = &captures_; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// The elements are read when the call is made.
  template <SharedElements Array>
  auto argument(const Array& array) {
    arguments_.push_back(keep(array));
    return last_argument<Own<std::remove_const_t<std::remove_pointer_t<decltype(array.data())>>>>();
  }

  /// Recordings that differ only in such numbers share a design.
  Expr<std::int32_t> integer(std::int64_t number) {
    arguments_.push_back({host::row_major(&std::any_cast<std::int64_t&>(kept_.emplace_back(number)), {})});
    return last_argument<std::int32_t>();
  }

  template <Stored T, SharedElements Array>
  void result(const Expr<T>& value, const Array& array) {
    detail::give_result(body_, value, static_cast<int>(results_.size()));
    results_.push_back(keep(array));
  }

 private:
  friend class Executor;

  template <class Array>
  detail::Passed keep(const Array& array) {
    return {host::Adapter<Array>{std::any_cast<Array&>(kept_.emplace_back(array))}.argument()};
  }
  template <Stored T>
  Expr<T> last_argument() {
    return detail::take_argument<T>(body_, static_cast<int>(arguments_.size()) - 1);
  }

  detail::Captures captures_;
  Module module_;
  detail::Body body_{module_};
  std::vector<detail::Passed> arguments_, results_;
  std::deque<std::any> kept_;
};

/// Makes recorded calls on a device. It compiles each as a `Function` would, and reuses that for a later one with the
/// same operations, shapes, weights and caches. Copies share what has been compiled.
class Executor {
 public:
  /// Enough for a model that comes in a few pieces a layer, at two numbers of rows.
  static constexpr int most_kept = 512;

  explicit Executor(const Device& device, const FunctionOptions& options = {}) : runner_(device, options, most_kept) {}

  /// Throws `Error`, before anything moves, if the operations do not fit their operands.
  void operator()(const Recording& recording) const {
    const auto module_of = [](const void* erased, detail::Captures& captures) {
      const auto& own = *static_cast<const Recording*>(erased);
      captures = own.captures_;
      Module module = own.module_;
      module.main = own.body_.code;
      module.captures = nullptr;
      return module;
    };
    std::vector<detail::Passed> passed = recording.arguments_;
    passed.insert(passed.end(), recording.results_.begin(), recording.results_.end());
    runner_.call({&recording, module_of, static_cast<int>(recording.arguments_.size()), true}, passed);
  }

  /// Of the last call, on a timed device.
  [[nodiscard]] Timeline timeline() const { return runner_.timeline(); }
  /// The same, stage by stage.
  [[nodiscard]] std::vector<StageTime> stages() const { return runner_.stages(); }

 private:
  detail::Runner runner_;
};

}  // namespace libsteel::api::expr
