#pragma once

#include <steel/dsl/handle.hpp>

#include <concepts>
#include <string_view>

namespace libsteel::api {

/// What a fifo, worker or buffer is called in messages: `"in"`, or `{"add", 3}` for "add3".
class Name {
 public:
  template <std::convertible_to<std::string_view> S>
  constexpr Name(const S& name, detail::Location at = detail::Location::current()) : location_(at) {
    text_ << std::string_view{name};
  }
  constexpr Name(std::string_view stem, int number, detail::Location at = detail::Location::current()) : location_(at) {
    text_ << stem << number;
  }

  friend constexpr ir::Label label_of(const Name& name) { return {name.text_.view(), name.location_}; }

 private:
  base::Text text_;
  detail::Location location_;
};

/// What a design function receives, and records itself into.
class Program {
 public:
  constexpr explicit Program(ir::Builder& builder) : builder_(builder) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  [[nodiscard]] constexpr Target target() const { return builder_.target(); }

  /// Refuses the design, with the parts joined into a sentence, unless `holds`.
  constexpr bool require(bool holds, const auto&... parts) { return holds || builder_.refuse(base::text(parts...)); }

  friend constexpr ir::Builder& builder_of(const Program& program) { return program.builder_; }

 private:
  ir::Builder& builder_;
};

/// A function or function object that records a design.
template <class F>
concept DesignFunction = requires(const F& design, Program& program) { design(program); };

}  // namespace libsteel::api
