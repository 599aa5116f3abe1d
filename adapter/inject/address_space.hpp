#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "adapter/inject/procfs.hpp"
#include "adapter/os/descriptor.hpp"

namespace dapdbg::inject {

/// Another process's memory, and its layout at the time of construction.
class AddressSpace {
 public:
  /// Throws Error, with the reason, if the kernel forbids it.
  explicit AddressSpace(pid_t id);

  [[nodiscard]] const std::vector<Mapping>& mappings() const { return mappings_; }
  [[nodiscard]] const Mapping* mapping_at(Address address) const;

  [[nodiscard]] bool read(Address address, std::span<std::byte> bytes) const;

  template <typename T>
  [[nodiscard]] std::optional<T> read(Address address) const {
    T value{};
    if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

  /// Writes to read-only pages too. Throws Error.
  void write(Address address, std::span<const std::byte> bytes) const;

 private:
  os::Descriptor memory_;
  std::vector<Mapping> mappings_;
};

}  // namespace dapdbg::inject
