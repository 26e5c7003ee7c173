// Kernels that are objects, as the graph records them.
#pragma once

#include <typeinfo>
#include <vector>

#include "parameters.hpp"
#include "records.hpp"

namespace steel_adf {

template <class T>
ConstructorArgument constructor_argument(const T& value) {
  static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T> || Real<T> || Complex<T>,
                "steel does not support this argument of create_object: it is not a number or a std::vector of them");
  return {typeid(T).name(), sizeof(T), false, {reinterpret_cast<const char*>(&value), sizeof(T)}};
}
template <class T>
ConstructorArgument constructor_argument(const std::vector<T>& values) {
  ConstructorArgument array{typeid(T).name(), sizeof(T), true, {}};
  for (const T& value : values) array.bytes += constructor_argument(value).bytes;
  return array;
}

/// No default argument can follow a pack, so the first argument brings the caller's line.
struct LocatedArgument {
  LocatedArgument(const auto& value, Location caller = Location::current())
      : argument(constructor_argument(value)), where(caller) {}

  ConstructorArgument argument;
  Location where;
};

template <class... Parameters>
void register_method(const char* name, Signature<Parameters...> /*signature*/) {
  register_method(name, {ArgumentFor<Parameters>::type...});
}

}  // namespace steel_adf
