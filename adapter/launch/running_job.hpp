#pragma once

#include <sys/types.h>

#include <optional>

#include "adapter/os/descriptor.hpp"

namespace dapdbg::launch {

/// A connection to the adapter that a process of ours has already, if that adapter has no port of
/// its own, as when it only records. Its link takes clients too.
std::optional<os::Descriptor> connect_to_adapter_of(pid_t pid);

}  // namespace dapdbg::launch
