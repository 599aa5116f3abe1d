#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dapdbg::link {

struct HostPort {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;

  /// From `PORT`, `HOST:PORT` or `[IPV6]:PORT`.
  static std::optional<HostPort> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// A link's address is `HOST:PORT`, or `@NAME` for an abstract Unix socket on this host. An
/// abstract socket leaves no file behind; since anyone may take its name, each end checks the
/// other's user.
inline bool is_local_address(std::string_view address) { return address.starts_with('@'); }

}  // namespace dapdbg::link
