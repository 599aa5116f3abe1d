#pragma once

#include <set>
#include <string>
#include <string_view>

#include "adapter/os/sockets.hpp"

namespace dapdbg::link {

/// Whether a peer may run code in the job. A process of our own user, or of root, on this host may.
/// Anyone else needs the token.
class Trust {
 public:
  /// For a peer that we chose ourselves, such as the editor that started the adapter.
  Trust() = default;
  Trust(const os::Descriptor& peer, std::string token)
      : is_known_(os::is_same_user(peer)), token_(std::move(token)) {}

  /// Why a peer that offers this token is turned away, or nothing.
  [[nodiscard]] std::string rejection(std::string_view offered) const;

 private:
  bool is_known_ = true;
  std::string token_;
};

/// The secrets that the job's own processes have shown. Each lets in that process's forks, also
/// once they have given up root. None lets in a client.
class Passes {
 public:
  void add(const std::string& secret);
  [[nodiscard]] bool admit(std::string_view offered) const;

 private:
  std::set<std::string> secrets_;
};

/// The value of DAPDBG_TOKEN. It is never a flag, since anyone can read a command line.
std::string token_from_environment();

/// Listens, but throws rather than open a port to other hosts with no token.
os::TcpListener listen_guarded(const HostPort& address, const std::string& token);

}  // namespace dapdbg::link
