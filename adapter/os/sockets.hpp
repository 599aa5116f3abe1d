#pragma once

#include <optional>
#include <stdexcept>

#include "adapter/os/descriptor.hpp"
#include "adapter/os/loop.hpp"
#include "protocol/link/address.hpp"

namespace dapdbg::os {

struct TcpListener {
  Descriptor socket;
  link::HostPort address;  ///< With the port that was picked, if 0 was asked for.
  bool is_loopback = false;
};

struct LocalListener {
  Descriptor socket;
  std::string address;
};

struct PortInUse : std::runtime_error {
  PortInUse(const std::string& message, std::optional<int> pid)
      : std::runtime_error(message), holder(pid) {}

  std::optional<int> holder;  ///< The pid that listens there, if we may see it.
};

// These throw an error that names the cause. None needs the loop, so they can come before a fork.
TcpListener listen_tcp(const link::HostPort& address);
/// On an abstract Unix socket with a random name.
LocalListener listen_local();
LocalListener listen_local(const std::string& address);
Descriptor connect_local(const std::string& address);
Descriptor connect_tcp(const link::HostPort& address);

/// Whether the peer is a process on this host that belongs to our user or to root.
bool is_same_user(const Descriptor& socket);

/// Calls back with each new connection.
[[nodiscard]] Ticket accept_from(Loop& loop, Descriptor listener,
                                 std::function<void(Descriptor)> on_connection);

}  // namespace dapdbg::os
