#pragma once

#include <sys/types.h>

#include <list>

#include "adapter/core/job.hpp"
#include "adapter/link/trust.hpp"
#include "adapter/os/stream.hpp"

namespace dapdbg::recorder {
class Recorder;
}

namespace dapdbg::link {

/// A job together with the sockets by which its processes reach it.
class Hub {
 public:
  /// Connections that need a token and have not given it yet.
  static constexpr std::size_t kMaxUnauthenticated = 256;

  Hub(os::Loop& loop, os::LocalListener listener);
  Hub(const Hub&) = delete;
  Hub& operator=(const Hub&) = delete;
  ~Hub();

  core::Job& job() { return job_; }
  recorder::Recorder& recorder() { return *recorder_; }
  /// What a process of this host puts in DAPDBG_LINK.
  [[nodiscard]] const std::string& address() const { return address_; }

  /// Also takes processes on a TCP port. The port speaks first, which tells `dapdbg --connect` that
  /// it has reached an adapter and not a client.
  void listen(os::TcpListener listener, std::string token);
  /// Takes a connection that has turned out to be a link, with what was read from it so far.
  void adopt(std::shared_ptr<os::Stream> stream, Trust trust, std::string_view first_bytes = {});

  /// Ends the job only when this process of this host is gone, and not when it merely execs.
  void follow_root(pid_t pid);

  /// Takes over a DAP client of our user that comes by the Unix socket. Destroyed before the job.
  using ClientHandler =
      std::function<void(const std::shared_ptr<os::Stream>&, Trust, std::string_view)>;
  void on_client(ClientHandler handler) { on_client_ = std::move(handler); }

 private:
  struct Link;
  struct PendingRejoin;
  void receive(Link& link, std::string_view bytes);
  bool admit(Link& link, ToAdapter first);
  bool admit_process(Link& link, Hello hello);
  bool admit_command(Link& link, Command command);
  bool hear_out(Link& link, const Undebugged& report);
  void hold_for_client(Link& link);
  void remove(Link& link);
  void await_rejoin(std::optional<pid_t> pid);

  os::Loop& loop_;
  core::Job job_;
  std::unique_ptr<recorder::Recorder> recorder_;
  std::string address_;
  Passes passes_;
  std::list<Link> links_;
  std::list<PendingRejoin> rejoins_;
  std::vector<os::Ticket> listeners_;
  os::Ticket root_;
  ClientHandler on_client_;
};

}  // namespace dapdbg::link
