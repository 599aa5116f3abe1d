#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "adapter/cli/connection_acceptor.hpp"
#include "adapter/cli/modes.hpp"
#include "adapter/cli/pycharm.hpp"
#include "adapter/dap/local_clients.hpp"
#include "adapter/launch/attach.hpp"
#include "adapter/launch/command.hpp"
#include "adapter/os/log.hpp"
#include "adapter/recorder/recorder.hpp"
#include "protocol/link/codec.hpp"

namespace dapdbg::cli {
namespace {

/// How long a client may stay after the job has ended, to send its `disconnect`.
constexpr std::chrono::seconds kDisconnectTimeout{5};

/// Where a job's adapter meets its clients: on a port, or on one connection that we made. One
/// that only records has neither.
struct ClientEndpoint {
  std::optional<os::TcpListener> port;
  os::Descriptor client;
};

struct RecordOrder {
  std::optional<recorder::Settings> settings;
  os::Descriptor standard_error;
};

/// The life of the detached adapter. An `attacher` is a process that is about to make the job join.
void host_job(pid_t root, std::optional<pid_t> attacher, os::LocalListener links,
              ClientEndpoint endpoint, RecordOrder record) {
  os::Loop loop;
  std::optional<link::Hub> hub(std::in_place, loop, std::move(links));
  ConnectionAcceptor acceptor(loop, &*hub);
  if (endpoint.port) {
    acceptor.listen(std::move(*endpoint.port), link::token_from_environment());
  } else if (endpoint.client) {
    acceptor.serve(os::Stream::open(loop, std::move(endpoint.client)));
  }
  if (record.settings) {
    // A scheduler signals every process at a job's time limit. We end when the job does.
    std::ignore = std::signal(SIGTERM, SIG_IGN);
    hub->recorder().inherit_standard_error(root, std::move(record.standard_error));
    hub->recorder().start(*record.settings);
  }
  dap::accept_local_clients(loop, *hub);
  hub->follow_root(root);
  os::Ticket attaching;
  if (attacher) {
    attaching = os::when_exited(loop, *attacher, [&](auto) {
      if (hub->job().processes().all().empty()) hub->job().root_exited(std::nullopt);
    });
  }
  hub->job().on_ended = [&] {
    attaching.reset();
    acceptor.on_empty = [&] { loop.post([&] { hub.reset(); }); };
    acceptor.close(kDisconnectTimeout);
  };
  loop.run();
}

/// Returns the address of the adapter's link.
std::string start_adapter(const Options& options, ClientEndpoint endpoint) {
  RecordOrder record{options.record};
  if (options.record && !options.pid)
    record.standard_error =
        os::Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  os::LocalListener links =
      options.link.empty() ? os::listen_local() : os::listen_local(options.link);
  std::string address = links.address;
  const pid_t root = options.pid.value_or(options.caller.value_or(getpid()));
  const auto attacher = options.pid ? std::optional(getpid()) : std::nullopt;
  os::run_detached(
      {links.socket.get(), (endpoint.port ? endpoint.port->socket : endpoint.client).get(),
       record.standard_error.get(), log::descriptor(), options.log_to_stderr ? STDERR_FILENO : -1},
      [&] {
        // Under sudo only the attaching needs root. The port and the link are the job's user's.
        if (options.pid) launch::drop_to_owner_of(root);
        host_job(root, attacher, std::move(links), std::move(endpoint), std::move(record));
      });
  return address;
}

os::Descriptor connect_to_listener(const link::HostPort& address) {
  try {
    return os::connect_tcp(address);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::connection_refused) throw;
    throw std::runtime_error(error.what() +
                             std::string(". Start the editor's session first, as an attach with "
                                         "`listen`. To have the job wait for it, use --listen."));
  }
}

/// What listens may be a dapdbg adapter that an editor started, or a DAP client. Each speaks first.
bool is_adapter(const os::Descriptor& peer, const link::HostPort& address) {
  const timeval limit{.tv_sec = 30, .tv_usec = 0};
  setsockopt(peer.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  char first = 0;
  if (recv(peer.get(), &first, 1, MSG_PEEK) != 1) {
    throw std::runtime_error(
        "cannot debug through " + address.text() +
        ": it is neither a DAP client nor a dapdbg adapter that attaches with `listen`");
  }
  return link::starts_link({&first, 1});
}

struct Addresses {
  std::string link;
  link::HostPort clients;
};

Addresses open_session(const Options& options) {
  if (options.pydevd) return {start_pycharm_adapter(options), *options.pydevd};
  if (options.only_records()) return {start_adapter(options, {}), {}};
  if (options.listen) {
    os::TcpListener port = link::listen_guarded(*options.listen, link::token_from_environment());
    const link::HostPort address = port.address;
    return {start_adapter(options, {.port = std::move(port)}), address};
  }
  const link::HostPort& address = options.connect.value();
  os::Descriptor peer = connect_to_listener(address);
  if (!is_adapter(peer, address))
    return {start_adapter(options, {.client = std::move(peer)}), address};
  if (!options.record) return {address.text(), address};
  throw std::runtime_error("cannot record: the job's adapter is the one at " + address.text() +
                           ". Give --record to that, or use --listen here.");
}

/// Prints a JSON object for runtime/python/dapdbg/_startup/adapter.py: `link` and `clients`, or if
/// the port is in use its `holder`, which is null if unknown. Errors are thrown as ever.
void answer_caller(const Options& options) {
  try {
    const Addresses addresses = open_session(options);
    std::cout << dap::to_text({{"link", addresses.link}, {"clients", addresses.clients.text()}});
  } catch (const os::PortInUse& error) {
    std::cout << dap::to_text({{"holder", error.holder ? dap::Json(*error.holder) : dap::Json()}});
    throw;
  }
}

/// For runtime/python/dapdbg/_startup/recording.py, which then joins at the address that it gave.
void start_shared_recorder(const Options& options) {
  try {
    start_adapter(options, {});
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::address_in_use) throw;  // Another of the job's was quicker.
  }
}

void attach_by_pid(const Options& options, pid_t pid) {
  const Addresses addresses = open_session(options);
  const bool is_local = link::is_local_address(addresses.link);
  const launch::AttachResult outcome = launch::attach_to_process(
      {.root = pid,
       .link_address = addresses.link,
       .client_address = options.only_records() ? "" : addresses.clients.text(),
       .token = is_local ? "" : link::token_from_environment(),
       .with_descendants = options.follow_children});
  if (!outcome.error.empty()) throw std::runtime_error(outcome.error);
  for (const std::string& warning : outcome.warnings) std::cerr << "dapdbg: " + warning + "\n";
  if (options.listen) std::cerr << "dapdbg: listening on " + addresses.clients.text() + "\n";
}

}  // namespace

void run_job(const Options& options) {
  if (options.pid) {
    attach_by_pid(options, *options.pid);
    return;
  }
  if (!options.program) {
    options.link.empty() ? answer_caller(options) : start_shared_recorder(options);
    return;
  }
  os::Command command = launch::plain_command(*options.program);
  const Addresses addresses = open_session(options);
  launch::add_runtime(command, addresses.link);
  if (options.program->kind == launch::Program::Kind::kCommand) {
    launch::announce_command(addresses.link, command.arguments.front(), options.wait_for_client);
  } else {
    launch::mark_root(command, options.wait_for_client);
  }
  if (options.listen && (options.listen->port == 0 || options.wait_for_client)) {
    std::cerr << "dapdbg: listening on " + addresses.clients.text() + "\n";
  }
  if (!options.only_records()) command.environment["DAPDBG_ADDRESS"] = addresses.clients.text();
  if (options.eager_tf_data) command.environment["DAPDBG_EAGER_TF_DATA"] = "true";
  if (!options.follow_children) command.environment["DAPDBG_SUBPROCESS"] = "false";
  os::become(command);
}

}  // namespace dapdbg::cli
