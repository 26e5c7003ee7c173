#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/kernel.hpp>

#include <concepts>
#include <string_view>

/// How a function template of <steel/kernels/...> becomes a `Kernel`.
namespace libsteel::api::kernels {

/// `Instance{"arithmetic", "add", element_of<T>, 1024}` names `steel_kernels::add<T, 1024>` of
/// <steel/kernels/arithmetic.hpp>. A template argument is an element type or a number that is not negative.
struct Instance {
  char header[32] = {};
  char symbol[96] = {};
  char function[96] = {};

  template <class... Arguments>
  constexpr Instance(std::string_view file, std::string_view name, const Arguments&... arguments) {
    base::Text joined = base::text("steel_", name), call = base::text(name, "<");
    ((joined << "_" << arguments), ...);
    ((call << (call.chars.back() == '<' ? "" : ", ") << spelled(arguments)), ...);
    call << ">";
    file.copy(header, sizeof header - 1);
    joined.view().copy(symbol, sizeof symbol - 1);
    call.view().copy(function, sizeof function - 1);
  }

 private:
  static constexpr base::Text spelled(ir::Element type) { return base::text(ir::traits(type.scalar).cpp); }
  static constexpr base::Text spelled(long long number) { return base::text(number); }
};

namespace detail {

template <class Parameter>
constexpr base::Text declaration() {
  const ir::KernelArgument argument = libsteel::detail::kernel_argument<Parameter>();
  return base::text(argument.read_only ? "const " : "", ir::traits(argument.element.scalar).cpp,
                    argument.count > 0 ? "*" : "");
}

template <Instance Of, class... Parameters>
constexpr base::Text wrapper() {
  base::Text declared, passed;
  int count = 0;
  for (const base::Vec<base::Text> types{declaration<Parameters>()...}; const base::Text& type : types) {
    declared << (count > 0 ? ", " : "") << type << " a" << count;
    passed << (count > 0 ? ", a" : "a") << count;
    ++count;
  }
  return base::text("#include <steel/kernels/entry.hpp>\n#include <steel/kernels/", Of.header,
                    ".hpp>\nextern \"C\" void ", Of.symbol, "(", declared,
                    ") { STEEL_KERNEL_ENTRY; steel_kernels::", Of.function, "(", passed, "); }\n");
}

/// The `Text` that `Make()` returns, in a form that outlasts constant evaluation.
template <auto Make>
inline constexpr auto lasting = base::FixedString<Make().chars.size()>{Make().chars.data()};

}  // namespace detail

/// The kernel that passes its `Parameters` to an instance. Its source names no file of the machine that compiled it,
/// so an image runs wherever steel is.
template <Instance Of, KernelParameter... Parameters>
inline constexpr Kernel<Parameters...> stock =
    Kernel<Parameters...>{
        Of.symbol, source_text(detail::lasting<detail::wrapper<Of, Parameters...>>.text, libsteel::detail::Location{})}
        .rounding(Rounding::conv_even)
        .restricted();

}  // namespace libsteel::api::kernels
