#include "protocol/link/address.hpp"

#include "protocol/framing/text.hpp"

namespace dapdbg::link {

std::optional<HostPort> HostPort::parse(std::string_view text) {
  text = framing::trim(text);
  HostPort address;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    std::string_view host = text.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (!host.empty()) address.host = host;
    text.remove_prefix(colon + 1);
  }
  const auto port = framing::parse_number<std::uint16_t>(text);
  if (!port) return std::nullopt;
  address.port = *port;
  return address;
}

std::string HostPort::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

}  // namespace dapdbg::link
