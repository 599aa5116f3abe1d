#include "adapter/os/tcp_table.hpp"

#include <netinet/in.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>

#include "protocol/framing/text.hpp"

namespace dapdbg::os {
namespace {

namespace fs = std::filesystem;

struct Row {
  std::string local;
  std::string remote;
  std::string state;
  uid_t user = 0;
  std::string inode;
};

std::string hex(std::uint32_t value, int digits) {
  std::array<char, 9> text{};
  const int length = std::snprintf(text.data(), text.size(), "%0*X", digits, value);
  return {text.data(), static_cast<std::size_t>(length)};
}

/// An IPv6 socket can talk to an IPv4 one, and each table then spells the address its own way.
std::string without_ipv4_prefix(const std::string& endpoint) {
  const std::string prefix = hex(0, 8) + hex(0, 8) + hex(htonl(0xffff), 8);
  return endpoint.starts_with(prefix) ? endpoint.substr(prefix.size()) : endpoint;
}

std::string spell(const sockaddr_storage& address) {
  if (address.ss_family == AF_INET) {
    const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(address);
    return hex(ipv4.sin_addr.s_addr, 8) + ":" + hex(ntohs(ipv4.sin_port), 4);
  }
  const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(address);
  std::string text;
  for (const std::uint32_t word : ipv6.sin6_addr.s6_addr32) text += hex(word, 8);
  return without_ipv4_prefix(text + ":" + hex(ntohs(ipv6.sin6_port), 4));
}

std::optional<Row> find_row(const std::function<bool(const Row&)>& is_wanted) {
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      Row row;
      std::string unused;
      std::istringstream fields(line);
      fields >> unused >> row.local >> row.remote >> row.state >> unused >> unused >> unused >>
          row.user >> unused >> row.inode;
      row.local = without_ipv4_prefix(row.local);
      row.remote = without_ipv4_prefix(row.remote);
      // A socket that its owner has closed has no inode, and is listed as root's.
      if (fields && row.inode != "0" && is_wanted(row)) return row;
    }
  }
  return std::nullopt;
}

bool has_open(const fs::path& process, const fs::path& target) {
  std::error_code error;
  for (fs::directory_iterator each(process / "fd", error), end; !error && each != end;
       each.increment(error)) {
    if (std::error_code gone; fs::read_symlink(*each, gone) == target) return true;
  }
  return false;
}

}  // namespace

std::optional<uid_t> owner_of_connection(const sockaddr_storage& from, const sockaddr_storage& to) {
  const std::string local = spell(from);
  const std::string remote = spell(to);
  const auto row =
      find_row([&](const Row& each) { return each.local == local && each.remote == remote; });
  return row ? std::optional(row->user) : std::nullopt;
}

std::optional<int> process_listening_on(std::uint16_t port) {
  const auto row = find_row([&](const Row& each) {
    return each.state == "0A" && each.local.ends_with(":" + hex(port, 4));
  });
  if (!row) return std::nullopt;
  std::error_code error;
  for (const fs::path& process : fs::directory_iterator("/proc", error)) {
    const auto pid = framing::parse_number<int>(process.filename().string());
    if (pid && has_open(process, "socket:[" + row->inode + "]")) return pid;
  }
  return std::nullopt;
}

}  // namespace dapdbg::os
