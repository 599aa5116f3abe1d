#pragma once

#include <elf.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapter/inject/address_space.hpp"

namespace dapdbg::inject {

struct Symbol {
  Address address = 0;
  std::size_t size = 0;

  [[nodiscard]] bool contains(Address other) const { return other - address < size; }
};

/// An executable or shared library as loaded in another process.
///
/// Symbols come from the dynamic table in that process's memory, not from the file. So stripping
/// does not matter, nor does a package upgrade that replaced the file under a long job.
class Image {
 public:
  /// In address order. The images refer to `space`.
  static std::vector<Image> all_in(const AddressSpace& space);

  /// A symbol that this image defines and exports.
  [[nodiscard]] std::optional<Symbol> find(std::string_view name) const;
  [[nodiscard]] bool defines(std::string_view name) const { return find(name).has_value(); }

  [[nodiscard]] bool contains(Address address) const { return start_ <= address && address < end_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  Image(const AddressSpace& space, const Mapping& first);

  bool read_program_headers();
  void read_dynamic_section(Address address);

  [[nodiscard]] std::optional<Symbol> find_by_gnu_hash(std::string_view name) const;
  [[nodiscard]] std::optional<Symbol> find_by_scan(std::string_view name) const;
  [[nodiscard]] std::optional<Symbol> match(Elf64_Word index, std::string_view name) const;

  const AddressSpace* space_;
  std::string path_;
  Address start_;
  Address end_ = 0;
  Address bias_ = 0;  ///< Load address minus link address: 0 for a non-PIE executable.
  Address symbols_ = 0;
  Address strings_ = 0;
  Address gnu_hash_ = 0;
  Address sysv_hash_ = 0;
};

}  // namespace dapdbg::inject
