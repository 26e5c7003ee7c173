#include "backend/cores/prototypes.hpp"

#include "base/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace libsteel::backend {

// It spells types as `ir::Element` prints them, and needs no header.
const std::string_view prototype_recorder = R"text(namespace steel_prototype {
struct Text {
  char chars[4096] = {};
  int size = 0;
  constexpr Text& operator<<(const char* more) {
    while (*more != 0 && size < 4095) chars[size++] = *more++;
    return *this;
  }
  constexpr Text& operator<<(decltype(sizeof 0) number) {
    if (number > 9) *this << number / 10;
    const char digit[] = {char('0' + number % 10), 0};
    return *this << digit;
  }
};

// By its name, since only one target's headers declare it.
template <class T> constexpr bool is_block_format() {
  const char* const name = __PRETTY_FUNCTION__;
  constexpr char wanted[] = "= bfp16ebs8]";
  unsigned matched = 0;
  for (const char* at = name; *at != 0 && wanted[matched] != 0; ++at) matched = *at == wanted[matched] ? matched + 1 : 0;
  return wanted[matched] == 0;
}

template <class T> struct Type {
  static constexpr void print(Text& out) {
    if constexpr (__is_same(T, void)) out << "void";
    else if constexpr (__is_same(T, bool)) out << "bool";
    else if constexpr (__is_same(T, bfloat16)) out << "bfloat16";
    else if constexpr (__is_same(T, float)) out << "float";
    else if constexpr (__is_same(T, double)) out << "double";
    else if constexpr (is_block_format<T>()) out << "bfp16ebs8";
    else if constexpr (!requires { sizeof(T); }) out << "incomplete type";
    else if constexpr (__is_enum(T)) Type<__underlying_type(T)>::print(out);
    else if constexpr (__is_class(T) || __is_union(T)) out << "struct of " << sizeof(T) << " bytes";
    else if constexpr (requires(T t, char* p) { p + t; }) out << (T(-1) < T(0) ? "int" : "uint") << 8 * sizeof(T);
    else out << "vector of " << sizeof(T) << " bytes";
  }
};
template <class T> struct Type<const T> : Type<T> {};
template <class T> struct Type<volatile T> : Type<T> {};
template <class T> struct Type<const volatile T> : Type<T> {};
template <class T, auto N> struct Type<T[N]> : Type<T> {};
template <class T, auto N> struct Type<const T[N]> : Type<T> {};
template <class T> struct Type<T&> : Type<T*> {};
template <class T> struct Type<T*> {
  static constexpr void print(Text& out) { Type<T>::print(out), out << "*"; }
};

// Position 0 is the result.
template <class T>
constexpr Text& note(Text& out, const char* name, decltype(sizeof 0) position) {
  Type<T>::print(out << "\1" << name << " " << position << "\2");
  return out << "\3";
}
template <class... T>
constexpr Text notes(const char* name) {
  Text out;
  unsigned position = 0;
  (note<T>(out, name, position++), ...);
  return out;
}
inline const void* keep(const Text& text) {
  const void* volatile escaped = &text;
  return escaped;
}

template <class Name, class R, class... A>
void steel_read(R (*)(A...)) {
  static constexpr Text text = notes<R, A...>(Name{}());
  keep(text);
}

// A name that is overloaded, as `add` is by an intrinsic, has no one type. Arguments that convert to anything then
// learn the parameters of the function that they reach.
template <class Name, int Position>
struct Spy {
  template <class T>
  operator T() const {
    static constexpr Text text = [] { Text out; return note<T>(out, Name{}(), Position); }();
    return *static_cast<const T*>(keep(text));
  }
};
template <class Name, int Count, int... Position, class Call>
auto spy(Call call) {
  if constexpr (Count > 0) {
    return spy<Name, Count - 1, Count, Position...>(call);
  } else if constexpr (requires { call(Spy<Name, Position>{}...); }) {
    static constexpr Text text = notes<decltype(call(Spy<Name, Position>{}...))>(Name{}());
    keep(text);
    call(Spy<Name, Position>{}...);
    return true;
  }
}
template <class Name, int Count, int... Other, class Call>
void spy_on_first(Call call) {
  if constexpr (!__is_same(decltype(spy<Name, Count>(call)), void)) spy<Name, Count>(call);
  else if constexpr (sizeof...(Other) > 0) spy_on_first<Name, Other...>(call);
}

template <int Declared, class Name, class Read, class Call>
void steel_record(Name name, Read read, Call call) {
  if constexpr (requires { read(name); }) read(name);
  else spy_on_first<Name, Declared, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0>(call);
}
}
)text";

namespace {

using Types = std::vector<std::string>;  ///< the result's, then each parameter's

std::string spelled(std::string_view symbol, const Types& types) {
  std::string text = fmt::format("{} {}(", types[0], symbol);
  for (std::size_t at = 1; at < types.size(); ++at) text += (at > 1 ? ", " : "") + types[at];
  return text + ")";
}

/// A `bfp16ebs8` only names a format, whose blocks have 9 bytes. A pointer to one steps by bytes.
bool matches(std::string_view real, std::string_view declared) {
  constexpr std::string_view blocks[] = {"struct of 9 bytes*", "struct of 1 bytes*", "uint8*", "int8*"};
  return real == declared || (real == "bfp16ebs8*" && std::ranges::count(blocks, declared) > 0);
}

}  // namespace

std::string record_prototype(const ir::Kernel& kernel) {
  // `::name` finds the stand-in only if the source declares no such name. The linker then says whether it exists.
  return fmt::format(R"(namespace steel_absent {{ template <class steel_any> void {0}(steel_any*); }}
using namespace steel_absent;
__attribute__((used)) static void steel_prototype_{0}() {{
  steel_prototype::steel_record<{1}>([] {{ return "{0}"; }},
      [](auto steel_name) -> decltype(steel_prototype::steel_read<decltype(steel_name)>(&::{0})) {{
        steel_prototype::steel_read<decltype(steel_name)>(&::{0});
      }},
      [](auto... steel_spy) -> decltype(::{0}(steel_spy...)) {{ return ::{0}(steel_spy...); }});
}}
)",
                     kernel.symbol.view(), kernel.arguments.size());
}

void check_prototype(const ir::Kernel& kernel, std::string_view object) {
  const std::string_view symbol = kernel.symbol.view();
  Types real;
  for (;;) {
    const std::string mark = fmt::format("\1{} {}\2", symbol, real.size());
    const std::size_t at = object.find(mark);
    if (at == std::string_view::npos) break;
    const std::string_view rest = object.substr(at + mark.size());
    real.emplace_back(rest.substr(0, rest.find('\3')));
  }
  Types declared{"void"};
  for (const ir::KernelArgument& argument : kernel.arguments)
    declared.emplace_back(base::text(argument.element, argument.count > 0 ? "*" : "").view());
  if (!real.empty() && !std::ranges::equal(real, declared, matches))
    fail("kernel '{}' is declared as '{}', but its source has '{}'", symbol, spelled(symbol, declared),
         spelled(symbol, real));
}

}  // namespace libsteel::backend
