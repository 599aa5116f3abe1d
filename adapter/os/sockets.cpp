#include "adapter/os/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "adapter/os/tcp_table.hpp"
#include "protocol/link/timeout.hpp"

namespace dapdbg::os {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const link::HostPort& address, const std::string& attempt) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  // Clients differ on which family `localhost` means, and all of them reach IPv4.
  const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  const int code = getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (code != 0) throw std::runtime_error(attempt + ": " + gai_strerror(code));
  return {found, freeaddrinfo};
}

void turn_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

/// Left to itself the kernel takes two hours to notice a peer whose host or route is gone, and all
/// that time its threads would stay parked.
void prepare_connection(const Descriptor& socket) {
  turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
  turn_on(socket, SOL_SOCKET, SO_KEEPALIVE);
  const auto set = [&](int option, long value) {
    const auto number = static_cast<int>(value);
    setsockopt(socket.get(), IPPROTO_TCP, option, &number, sizeof number);
  };
  set(TCP_KEEPIDLE, link::timeout().count());
  set(TCP_KEEPINTVL, link::timeout().count() / 3);
  set(TCP_USER_TIMEOUT, std::chrono::milliseconds(link::stall_limit()).count());
}

bool is_loopback(const sockaddr* address) {
  if (address->sa_family == AF_INET) {
    return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr) >> 24 == 127;
  }
  return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
}

std::uint16_t port_of(const Descriptor& socket) {
  sockaddr_in6 address{};  // The port is in the same place for both families.
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

struct Acceptor {
  void await() {
    watch->when_readable([this] {
      Descriptor peer(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!peer && (errno == EMFILE || errno == ENFILE)) {
        retry = loop.after(std::chrono::milliseconds(100), [this] { await(); });
        return;
      }
      await();
      if (!peer) return;
      prepare_connection(peer);
      const auto callback = on_connection;  // It may drop this acceptor.
      callback(std::move(peer));
    });
  }

  Loop& loop;
  Descriptor listener;
  std::function<void(Descriptor)> on_connection;
  std::shared_ptr<Loop::Watch> watch = loop.watch(listener.get());
  Ticket retry = nullptr;
};

/// From `@NAME`. The size is part of the name.
std::pair<sockaddr_un, socklen_t> abstract_name(const std::string& address) {
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = address.copy(&name.sun_path[1], sizeof name.sun_path - 1, 1);
  return {name, static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length)};
}

}  // namespace

TcpListener listen_tcp(const link::HostPort& address) {
  const std::string attempt = "cannot listen on " + address.text();
  const Addresses found = resolve(address, attempt);
  Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    if (errno != EADDRINUSE) throw last_error(attempt);
    const std::optional<int> holder = process_listening_on(address.port);
    throw PortInUse(attempt + ": in use" + (holder ? " by pid " + std::to_string(*holder) : "") +
                        ". Pick another port, or 0 for any.",
                    holder);
  }
  const std::uint16_t port = port_of(socket);
  return {std::move(socket), {address.host, port}, is_loopback(found->ai_addr)};
}

LocalListener listen_local() {
  std::uint64_t random = 0;
  if (getrandom(&random, sizeof random, 0) < 0) throw last_error("cannot name the link's socket");
  return listen_local("@dapdbg-" + std::to_string(random));
}

LocalListener listen_local(const std::string& address) {
  auto [name, size] = abstract_name(address);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(socket.get(), reinterpret_cast<sockaddr*>(&name), size) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    throw last_error("cannot listen for the job's processes");
  }
  return {std::move(socket), address};
}

Descriptor connect_local(const std::string& address) {
  auto [name, size] = abstract_name(address);
  const std::string attempt = "cannot reach the adapter at " + address;
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(socket.get(), reinterpret_cast<sockaddr*>(&name), size) != 0) {
    throw last_error(attempt);
  }
  if (!is_same_user(socket)) throw std::runtime_error(attempt + ": it is another user's");
  return socket;
}

Descriptor connect_tcp(const link::HostPort& address) {
  const std::string attempt = "cannot connect to " + address.text();
  const Addresses found = resolve(address, attempt);
  int cause = 0;
  for (const addrinfo* each = found.get(); each != nullptr; each = each->ai_next) {
    Descriptor socket(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval limit{.tv_sec = 10, .tv_usec = 0};
    setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) {
      prepare_connection(socket);
      return socket;
    }
    cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw std::system_error(cause, std::generic_category(), attempt);
}

bool is_same_user(const Descriptor& socket) {
  sockaddr_storage own{};
  sockaddr_storage peer{};
  socklen_t size = sizeof own;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&own), &size) != 0) return false;
  std::optional<uid_t> user;
  if (own.ss_family == AF_UNIX) {
    ucred credentials{};
    size = sizeof credentials;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
      user = credentials.uid;
    }
  } else if (getpeername(socket.get(), reinterpret_cast<sockaddr*>(&peer), &size) == 0) {
    user = owner_of_connection(peer, own);
  }
  return user == geteuid() || user == 0U;
}

Ticket accept_from(Loop& loop, Descriptor listener, std::function<void(Descriptor)> on_connection) {
  auto acceptor =
      std::make_shared<Acceptor>(Acceptor{loop, std::move(listener), std::move(on_connection)});
  acceptor->await();
  return acceptor;
}

}  // namespace dapdbg::os
