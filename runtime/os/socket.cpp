#include "runtime/os/socket.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "protocol/link/address.hpp"

namespace dapdbg::os {
namespace {

/// Far above the numbers that programs pick for `dup2`, and below the usual limit of 1024.
constexpr int kLowestDescriptor = 700;

int open_connected(const sockaddr* peer, socklen_t length, std::chrono::seconds limit,
                   std::string& error) {
  int descriptor = socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (const int high = fcntl(descriptor, F_DUPFD_CLOEXEC, kLowestDescriptor); high >= 0) {
    close(descriptor);
    descriptor = high;
  }
  const timeval timeout{.tv_sec = limit.count(), .tv_usec = 0};
  int result = setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  while (result == 0 && connect(descriptor, peer, length) != 0 && errno != EISCONN) {
    if (errno != EINTR) result = -1;
  }
  if (result == 0) return descriptor;
  error = errno == EINPROGRESS || errno == EAGAIN ? "no answer" : std::strerror(errno);
  close(descriptor);
  return -1;
}

int connect_local(const std::string& address, std::chrono::seconds limit, std::string& error) {
  sockaddr_un peer{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t name = address.copy(&peer.sun_path[1], sizeof peer.sun_path - 1, 1);
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name);
  const int descriptor = open_connected(reinterpret_cast<sockaddr*>(&peer), length, limit, error);
  if (descriptor < 0) return -1;

  ucred owner{};
  socklen_t size = sizeof owner;
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0 &&
      (owner.uid == geteuid() || owner.uid == 0)) {
    return descriptor;
  }
  error = "it belongs to another user";
  close(descriptor);
  return -1;
}

int connect_tcp(const std::string& address, std::chrono::seconds limit, std::string& error) {
  const auto peer = link::HostPort::parse(address);
  if (!peer) {
    error = "expected HOST:PORT";
    return -1;
  }
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const std::string port = std::to_string(peer->port);
  if (const int code = getaddrinfo(peer->host.c_str(), port.c_str(), &hints, &found); code != 0) {
    error = gai_strerror(code);
    return -1;
  }
  int descriptor = -1;
  for (const addrinfo* each = found; each != nullptr && descriptor < 0; each = each->ai_next) {
    descriptor = open_connected(each->ai_addr, each->ai_addrlen, limit, error);
  }
  freeaddrinfo(found);
  const int on = 1;
  if (descriptor >= 0) setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return descriptor;
}

/// False only on a time-out. After a signal or an error, the caller's next call finds out.
bool wait_for(int descriptor, short events, std::chrono::milliseconds limit) {
  pollfd request{.fd = descriptor, .events = events, .revents = 0};
  return poll(&request, 1, static_cast<int>(limit.count())) != 0;
}

ssize_t send_now(int socket, std::string_view bytes, int attached) {
  constexpr int kFlags = MSG_NOSIGNAL | MSG_DONTWAIT;
  if (attached < 0) return send(socket, bytes.data(), bytes.size(), kFlags);
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof attached)> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof attached);
  std::memcpy(CMSG_DATA(header), &attached, sizeof attached);
  return sendmsg(socket, &message, kFlags);
}

}  // namespace

std::optional<Socket> Socket::connect(const std::string& address, std::chrono::seconds limit,
                                      std::string& error) {
  const int descriptor = link::is_local_address(address) ? connect_local(address, limit, error)
                                                         : connect_tcp(address, limit, error);
  if (descriptor < 0) return std::nullopt;
  return Socket(descriptor);
}

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  struct stat status{};
  if (fstat(descriptor_, &status) == 0) inode_ = status.st_ino;
}

bool Socket::is_intact() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == inode_;
}

bool Socket::send(std::string_view bytes, std::chrono::seconds limit, int attached) const {
  // Waits are counted, not timed: a job that was itself suspended must not blame the adapter.
  std::chrono::seconds waited{0};
  while (!bytes.empty() && waited < limit && is_intact()) {
    const ssize_t sent = send_now(descriptor_, bytes, attached);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
      waited = {};
      attached = -1;
    } else if (errno != EAGAIN && errno != EINTR) {
      if (std::exchange(attached, -1) < 0) return false;
    } else if (!wait_for(descriptor_, POLLOUT, std::chrono::seconds(1))) {
      ++waited;
    }
  }
  return bytes.empty();
}

std::optional<std::string> Socket::receive(std::chrono::milliseconds limit) const {
  wait_for(descriptor_, POLLIN, limit);
  if (!is_intact()) return std::nullopt;
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): recv fills it.
  const ssize_t received = recv(descriptor_, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (received > 0) return std::string(buffer.data(), static_cast<std::size_t>(received));
  if (received < 0 && (errno == EAGAIN || errno == EINTR)) return "";
  return std::nullopt;
}

void Socket::shut_down() const {
  if (is_intact()) shutdown(descriptor_, SHUT_RDWR);
}

void Socket::stop_sending() const {
  if (is_intact()) shutdown(descriptor_, SHUT_WR);
}

void Socket::close() const {
  if (is_intact()) ::close(descriptor_);
}

}  // namespace dapdbg::os
