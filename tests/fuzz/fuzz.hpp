#pragma once

#include <steel/base/error.hpp>

#include <cstdint>
#include <cstdlib>
#include <span>

/// Each target defines this. It may throw `steel::Error`; any other failure is a finding.
void fuzz(std::span<const std::uint8_t> bytes);

/// What a reader accepts can be written, and is then read as the same.
void check_round_trip(std::span<const std::uint8_t> bytes, const auto& read, const auto& write) {
  const auto value = read(bytes);
  try {
    if (read(write(value)) != value) std::abort();
  } catch (const steel::Error&) {
    std::abort();
  }
}

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry, once in a program
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fuzz({data, size});
  } catch (const steel::Error& error) {
    if (*error.what() == '\0') std::abort();
  }
  return 0;
}
