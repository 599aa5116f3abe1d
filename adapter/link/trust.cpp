#include "adapter/link/trust.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace dapdbg::link {
namespace {

/// The time that this takes depends only on what was offered.
bool matches(std::string_view offered, std::string_view token) {
  volatile unsigned difference = offered.size() == token.size() ? 0 : 1;
  for (std::size_t index = 0; index < offered.size(); ++index) {
    difference =
        difference | static_cast<unsigned char>(offered[index] ^ token[index % token.size()]);
  }
  return difference == 0;
}

}  // namespace

std::string Trust::rejection(std::string_view offered) const {
  if (is_known_) return "";
  if (token_.empty()) {
    return "this port takes only the user who opened it, or root. To let others in, set "
           "DAPDBG_TOKEN where the port is opened.";
  }
  if (offered.empty()) {
    return "this port needs a token: set the `token` attribute in a client, or DAPDBG_TOKEN for a "
           "process.";
  }
  return matches(offered, token_) ? "" : "the token is wrong";
}

void Passes::add(const std::string& secret) {
  if (!secret.empty()) secrets_.insert(secret);
}

bool Passes::admit(std::string_view offered) const {
  return std::ranges::any_of(secrets_,
                             [&](const std::string& each) { return matches(offered, each); });
}

std::string token_from_environment() {
  const char* token = std::getenv("DAPDBG_TOKEN");
  return token != nullptr ? token : "";
}

os::TcpListener listen_guarded(const HostPort& address, const std::string& token) {
  os::TcpListener listener = os::listen_tcp(address);
  if (!listener.is_loopback && token.empty()) {
    throw std::runtime_error(
        "cannot listen on " + address.text() +
        " without a token: whoever reaches a debug port can run code. Set "
        "DAPDBG_TOKEN to a secret, or listen on 127.0.0.1 and use an ssh tunnel.");
  }
  return listener;
}

}  // namespace dapdbg::link
