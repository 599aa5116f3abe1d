#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

/// Who is behind a TCP socket of this host, from the kernel's tables in /proc/net.
namespace dapdbg::os {

/// The user whose open socket is connected from `from` to `to`.
std::optional<uid_t> owner_of_connection(const sockaddr_storage& from, const sockaddr_storage& to);

std::optional<int> process_listening_on(std::uint16_t port);

}  // namespace dapdbg::os
