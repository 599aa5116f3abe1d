#include "adapter/inject/target.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "adapter/inject/error.hpp"

namespace dapdbg::inject {
namespace {

constexpr int kOldestMinorVersion = 10;
constexpr int kNewestMinorVersion = 15;

/// 0 for anything before 3.10.
int read_minor_version(const AddressSpace& memory, const Image& python) {
  // 3.11 began to export its version. 3.10 is known by a function that it introduced.
  if (const auto symbol = python.find("Py_Version")) {
    const auto hex_version = memory.read<std::uint32_t>(symbol->address).value_or(0);
    return static_cast<int>((hex_version >> 16U) & 0xFFU);
  }
  return python.defines("Py_NewRef") ? kOldestMinorVersion : 0;
}

}  // namespace

Target::Target(pid_t id)
    : memory_(id), images_(Image::all_in(memory_)), python_(image_defining("PyGILState_Ensure")) {
  if (python_ == nullptr) throw NoInterpreter("it is not a CPython process");
  minor_version_ = read_minor_version(memory_, *python_);
  if (minor_version_ < kOldestMinorVersion || minor_version_ > kNewestMinorVersion) {
    throw Error("its Python (" + python_->path() + ") is not one of 3." +
                std::to_string(kOldestMinorVersion) + " to 3." +
                std::to_string(kNewestMinorVersion));
  }
}

const Image& Target::libc() const {
  const Image* libc = image_defining("gnu_get_libc_version");
  if (libc == nullptr) throw Error("it is not linked to a shared glibc");
  return *libc;
}

const Image* Target::image_at(Address address) const {
  const auto found = std::ranges::find_if(
      images_, [address](const Image& image) { return image.contains(address); });
  return found == images_.end() ? nullptr : &*found;
}

Address Target::python_function(std::string_view name) const {
  if (const auto symbol = python_->find(name)) return symbol->address;
  throw Error(python_->path() + " does not export " + std::string(name));
}

Address Target::libc_function(std::string_view name) const {
  if (const auto symbol = libc().find(name)) return symbol->address;
  // Before glibc 2.34, threads had a library of their own.
  if (const Image* other = image_defining(name)) return other->find(name).value().address;
  throw Error("its C library does not export " + std::string(name));
}

const Image* Target::image_defining(std::string_view name) const {
  const auto found =
      std::ranges::find_if(images_, [name](const Image& image) { return image.defines(name); });
  return found == images_.end() ? nullptr : &*found;
}

}  // namespace dapdbg::inject
