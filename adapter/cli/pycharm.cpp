#include "adapter/cli/pycharm.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "adapter/link/hub.hpp"
#include "adapter/os/log.hpp"
#include "adapter/pydevd/session.hpp"

namespace dapdbg::cli {
namespace {

/// Waits for the IDE's first word here, where a failure can still be told to the user.
os::Descriptor reach_ide(const link::HostPort& address) {
  os::Descriptor ide;
  try {
    ide = os::connect_tcp(address);
  } catch (const std::system_error& error) {
    throw std::runtime_error(error.what() +
                             std::string(". Is PyCharm's Python Debug Server running there?"));
  }
  const timeval limit{.tv_sec = 60, .tv_usec = 0};
  setsockopt(ide.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  constexpr std::string_view kGreeting = "501\t";
  std::array<char, kGreeting.size()> first{};
  recv(ide.get(), first.data(), first.size(), MSG_PEEK | MSG_WAITALL);
  if (std::string_view(first.data(), first.size()) != kGreeting) {
    throw std::runtime_error("cannot debug through " + address.text() +
                             ": it is not PyCharm's Python Debug Server, or is busy with another "
                             "program");
  }
  return ide;
}

/// The life of the detached adapter. No other client can come, so it ends when the IDE leaves, and
/// the closing of the links lets the job run on.
void host_job(pid_t root, os::LocalListener links, os::Descriptor ide, pydevd::Options options) {
  os::Loop loop;
  std::optional<pydevd::Session> session;
  std::optional<link::Hub> hub(std::in_place, loop, std::move(links));
  const auto finish = [&] {
    hub->job().detach();
    hub.reset();
    session.reset();
  };
  session.emplace(loop, hub->job(), os::Stream::open(loop, std::move(ide)), std::move(options),
                  [&] { loop.post(finish); });
  hub->follow_root(root);
  loop.run();
}

}  // namespace

std::string start_pycharm_adapter(const Options& options) {
  const pydevd::Options settings{options.pydevd_stdout, options.pydevd_stderr,
                                 pydevd::path_mappings_from_environment()};
  os::Descriptor ide = reach_ide(options.pydevd.value());
  os::LocalListener links = os::listen_local();
  std::string address = links.address;
  const pid_t root = options.caller.value_or(getpid());
  os::run_detached({links.socket.get(), ide.get(), log::descriptor(),
                    options.log_to_stderr ? STDERR_FILENO : -1},
                   [&] { host_job(root, std::move(links), std::move(ide), settings); });
  return address;
}

}  // namespace dapdbg::cli
