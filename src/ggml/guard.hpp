#pragma once

#include <ggml-impl.h>

#include <exception>
#include <new>

namespace libsteel::ggml {

/// Does some work on behalf of ggml, which is C. An exception becomes a sentence in ggml's log.
ggml_status guarded(const auto& work) noexcept {
  try {
    work();
    return GGML_STATUS_SUCCESS;
  } catch (const std::bad_alloc&) {
    GGML_LOG_ERROR("steel: there is not enough memory\n");
    return GGML_STATUS_ALLOC_FAILED;
  } catch (const std::exception& error) {
    GGML_LOG_ERROR("steel: %s\n", error.what());
    return GGML_STATUS_FAILED;
  }
}

}  // namespace libsteel::ggml
