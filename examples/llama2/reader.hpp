#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace llama2 {

/// Reads little-endian numbers from a file, whose name is in every error.
class Reader {
 public:
  Reader(std::string name, std::unique_ptr<std::istream> in, std::int64_t size)
      : name_(std::move(name)), in_(std::move(in)), left_(size) {}

  explicit Reader(const std::string& path) : name_(path) {
    std::error_code error;
    left_ = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
    if (error) refuse("cannot be read: " + error.message());
    in_ = std::make_unique<std::ifstream>(path, std::ios::binary);
    if (!*in_) refuse("cannot be opened");
  }

  [[nodiscard]] std::int64_t bytes_left() const { return left_; }

  template <class T>
  void read(T* to, std::int64_t count) {
    const auto bytes = count * static_cast<std::int64_t>(sizeof(T));
    if (!in_->read(reinterpret_cast<char*>(to), bytes)) refuse("ends too soon");
    left_ -= bytes;
  }

  template <class T>
  T next() {
    T number{};
    read(&number, 1);
    return number;
  }

  [[noreturn]] void refuse(const std::string& why) const { throw std::runtime_error("'" + name_ + "' " + why); }

 private:
  std::string name_;
  std::unique_ptr<std::istream> in_;
  std::int64_t left_ = 0;
};

}  // namespace llama2
