#include "adapter/launch/command.hpp"

#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "adapter/os/sockets.hpp"
#include "adapter/os/stream.hpp"
#include "protocol/link/codec.hpp"
#include "protocol/link/timeout.hpp"

namespace dapdbg::launch {
namespace {

constexpr const char* kAnnounce = "--announce";
constexpr const char* kAnnounceAndWait = "--announce-and-wait";

os::Descriptor connect_link(const std::string& address) {
  if (link::is_local_address(address)) return os::connect_local(address);
  return os::connect_tcp(link::HostPort::parse(address).value());
}

/// Reads a byte at a time, to leave what follows for the proxy.
void await_admission(const os::Descriptor& socket) {
  const timeval limit{.tv_sec = link::timeout().count(), .tv_usec = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  link::Decoder<link::ToRuntime> decoder;
  char byte = 0;
  while (!decoder.broken() && recv(socket.get(), &byte, 1, 0) == 1) {
    decoder.feed({&byte, 1});
    const std::optional<link::ToRuntime> answer = decoder.next();
    if (!answer) continue;
    if (std::holds_alternative<link::Config>(*answer)) return;
    if (const auto* refusal = std::get_if<link::Refusal>(&*answer)) {
      throw std::runtime_error("the adapter refuses this command: " + refusal->reason);
    }
  }
  throw std::runtime_error("the adapter does not answer. Is it this version of dapdbg?");
}

void run_proxy(os::Descriptor socket, const link::Command& command) {
  os::Loop loop;
  std::shared_ptr<os::Stream> stream = os::Stream::open(loop, std::move(socket));
  os::Ticket exit = os::when_exited(loop, command.pid, [&](auto) { stream.reset(); });
  link::Decoder<link::ToRuntime> decoder;
  const auto obey = [&](std::string_view bytes) {
    decoder.feed(bytes);
    while (const std::optional<link::ToRuntime> message = decoder.next()) {
      if (const auto* order = std::get_if<link::Kill>(&*message)) {
        kill(command.leads_group ? -command.pid : command.pid, order->signal);
      }
    }
  };
  stream->read(obey, [&] {
    exit.reset();
    stream.reset();
  });
  loop.run();
}

}  // namespace

void announce_command(const std::string& link_address, const std::string& name,
                      bool waits_for_client) {
  utsname system{};
  uname(&system);
  const link::Command command{.token = os::own_environment()["DAPDBG_TOKEN"],
                              .pid = getpid(),
                              .host = system.nodename,
                              .name = name,
                              .leads_group = getpgrp() == getpid(),
                              .waits_for_client = waits_for_client};
  os::Descriptor socket = connect_link(link_address);
  const std::string bytes = link::encode(link::ToAdapter(command));
  send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  await_admission(socket);
  os::run_detached({socket.get()}, [&] { run_proxy(std::move(socket), command); });
}

void announce_first(os::Command& command, bool waits_for_client) {
  command.arguments.insert(command.arguments.begin(),
                           {os::own_executable(), waits_for_client ? kAnnounceAndWait : kAnnounce});
}

void run_announced(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || (arguments[0] != kAnnounce && arguments[0] != kAnnounceAndWait)) {
    return;
  }
  os::Command command{{arguments.begin() + 1, arguments.end()}, os::own_environment(), ""};
  announce_command(command.environment["DAPDBG_LINK"], command.arguments.front(),
                   arguments[0] == kAnnounceAndWait);
  os::become(command);
}

}  // namespace dapdbg::launch
