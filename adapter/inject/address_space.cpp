#include "adapter/inject/address_space.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "adapter/inject/error.hpp"
#include "adapter/inject/refusal.hpp"

namespace dapdbg::inject {

AddressSpace::AddressSpace(pid_t id)
    : memory_(open(proc_path(id, "mem").c_str(), O_RDWR | O_CLOEXEC)) {
  if (!memory_) throw_access_error(id, errno);
  mappings_ = mappings_of(id);
}

const Mapping* AddressSpace::mapping_at(Address address) const {
  const auto found = std::ranges::find_if(
      mappings_, [address](const Mapping& mapping) { return mapping.contains(address); });
  return found == mappings_.end() ? nullptr : &*found;
}

bool AddressSpace::read(Address address, std::span<std::byte> bytes) const {
  const auto count = pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  return std::cmp_equal(count, bytes.size());
}

void AddressSpace::write(Address address, std::span<const std::byte> bytes) const {
  const auto count = pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  if (!std::cmp_equal(count, bytes.size())) throw Error("its memory cannot be written");
}

}  // namespace dapdbg::inject
