#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

#include "adapter/inject/address_space.hpp"
#include "adapter/inject/image.hpp"

namespace dapdbg::inject {

/// A process with a supported CPython in it, as loaded at the time of construction.
class Target {
 public:
  /// Throws NoInterpreter, or Error for a version that we do not support or a refusal.
  explicit Target(pid_t id);

  // The images point into the address space.
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  Target(Target&&) = delete;
  Target& operator=(Target&&) = delete;
  ~Target() = default;

  [[nodiscard]] const AddressSpace& memory() const { return memory_; }

  /// The x of Python 3.x.
  [[nodiscard]] int minor_version() const { return minor_version_; }

  /// The executable or libpython, whichever holds the interpreter.
  [[nodiscard]] const Image& python() const { return *python_; }

  /// Throws Error if the process has no such library.
  [[nodiscard]] const Image& libc() const;

  [[nodiscard]] const Image* image_at(Address address) const;

  /// Both throw Error if the function is missing.
  [[nodiscard]] Address python_function(std::string_view name) const;
  [[nodiscard]] Address libc_function(std::string_view name) const;

 private:
  [[nodiscard]] const Image* image_defining(std::string_view name) const;

  AddressSpace memory_;
  std::vector<Image> images_;
  const Image* python_;
  int minor_version_ = 0;
};

}  // namespace dapdbg::inject
