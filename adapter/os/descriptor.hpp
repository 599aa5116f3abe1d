#pragma once

#include <string>
#include <system_error>
#include <utility>

namespace dapdbg::os {

/// An owned file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

struct Pipe {
  Pipe();
  Descriptor read;
  Descriptor write;
};

/// `what: strerror(errno)`.
std::system_error last_error(const std::string& what);

}  // namespace dapdbg::os
