#include "backend/cores/prototypes.hpp"

#include <steel/base/error.hpp>

#include <fmt/core.h>

namespace steel::backend {

// It spells types as `ir::Element` prints them, and needs no header.
const std::string_view prototype_recorder = R"text(namespace steel_prototype {
struct Text {
  char chars[2048] = {};
  int size = 0;
  constexpr Text& operator<<(const char* more) {
    while (*more != 0 && size < 2047) chars[size++] = *more++;
    return *this;
  }
  constexpr Text& operator<<(decltype(sizeof 0) number) {
    if (number > 9) *this << number / 10;
    const char digit[] = {char('0' + number % 10), 0};
    return *this << digit;
  }
};

template <class T> struct Type {
  static constexpr void print(Text& out) {
    if constexpr (__is_same(T, void)) out << "void";
    else if constexpr (__is_same(T, bool)) out << "bool";
    else if constexpr (__is_same(T, bfloat16)) out << "bfloat16";
    else if constexpr (__is_same(T, float)) out << "float";
    else if constexpr (__is_same(T, double)) out << "double";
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

struct Unknown {};
constexpr Text steel_describe(Unknown, const char*, void (*)(Unknown)) { return {}; }

template <class R, class... A>
constexpr Text spell(const char* name) {
  Text out;
  out << "\1" << name << "\2";
  Type<R>::print(out);
  out << " " << name << "(";
  const char* comma = "";
  ((out << comma, Type<A>::print(out), comma = ", "), ...);
  return out << ")";
}
template <class R, class... A>
constexpr Text steel_describe(Unknown, const char* name, R (*)(A...)) { return spell<R, A...>(name); }
// Among overloads, such as a kernel and an intrinsic of one name, the kernel is the one that returns nothing.
template <class... A>
constexpr Text steel_describe(Unknown, const char* name, void (*)(A...)) { return spell<void, A...>(name); }
}
)text";

namespace {

std::string declared_prototype(const ir::Kernel& kernel) {
  base::Text text = base::text("void ", kernel.symbol, "(");
  const char* comma = "";
  for (const ir::KernelArgument& argument : kernel.arguments)
    text << std::exchange(comma, ", ") << argument.element << (argument.count > 0 ? "*" : "");
  return std::string((text << ")").view());
}

}  // namespace

std::string record_prototype(std::string_view symbol) {
  // `::name` finds the stand-in only if the source declares no such name. The linker then says whether it exists.
  return fmt::format(R"(namespace steel_absent {{ void {0}(steel_prototype::Unknown); }}
using namespace steel_absent;
__attribute__((used)) static constexpr steel_prototype::Text steel_prototype_{0} = [](auto steel_tag) {{
  if constexpr (requires {{ steel_describe(steel_tag, "", &::{0}); }}) return steel_describe(steel_tag, "{0}", &::{0});
  else return steel_prototype::Text{{}};
}}(steel_prototype::Unknown{{}});
)",
                     symbol);
}

void check_prototype(const ir::Kernel& kernel, std::string_view object) {
  const std::string mark = fmt::format("\1{}\2", kernel.symbol.view());
  const std::size_t at = object.find(mark);
  if (at == std::string_view::npos) return;
  std::string_view real = object.substr(at + mark.size());
  real = real.substr(0, real.find('\0'));
  if (const std::string declared = declared_prototype(kernel); real != declared)
    throw Error{
        fmt::format("kernel '{}' is declared as '{}', but its source has '{}'", kernel.symbol.view(), declared, real)};
}

}  // namespace steel::backend
