#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace dapdbg::os {

/// A stream socket that lives among the program's descriptors. The program may close it and reuse
/// the number, so every use first checks that the number still means this socket.
class Socket {
 public:
  /// Connects to a link address, or says why not in `error`.
  static std::optional<Socket> connect(const std::string& address, std::chrono::seconds limit,
                                       std::string& error);

  /// False if the peer is gone, or has taken nothing for `limit`. A local socket also passes on a
  /// copy of the descriptor `attached`, if the system lets it.
  [[nodiscard]] bool send(std::string_view bytes, std::chrono::seconds limit,
                          int attached = -1) const;

  /// Empty on a time-out. Nothing at the end, or once the program has closed the descriptor.
  [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds limit) const;

  /// Ends the connection for both sides and wakes the threads that wait on it.
  void shut_down() const;
  /// Tells the peer that nothing more will come, and goes on listening.
  void stop_sending() const;
  /// Gives up this process's descriptor only, as a forked child must.
  void close() const;
  /// False once the program has closed the descriptor.
  [[nodiscard]] bool is_intact() const;

 private:
  explicit Socket(int descriptor);

  int descriptor_;
  ino_t inode_ = 0;
};

}  // namespace dapdbg::os
