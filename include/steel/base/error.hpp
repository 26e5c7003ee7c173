#pragma once

#include <steel/base/namespace.hpp>

#include <stdexcept>

namespace libsteel::api {

/// Every failure that steel reports at run time: one sentence, with the user's names and numbers.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace libsteel::api
