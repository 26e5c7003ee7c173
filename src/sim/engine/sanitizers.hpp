// Each of the two macros keeps its argument only in a build with that sanitizer.
#pragma once

#ifdef __has_feature
#define STEEL_HAS_FEATURE(name) __has_feature(name)
#else
#define STEEL_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || STEEL_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define STEEL_WITH_ASAN(...) __VA_ARGS__
#else
#define STEEL_WITH_ASAN(...)
#endif

#if defined(__SANITIZE_THREAD__) || STEEL_HAS_FEATURE(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define STEEL_WITH_TSAN(...) __VA_ARGS__
#else
#define STEEL_WITH_TSAN(...)
#endif
