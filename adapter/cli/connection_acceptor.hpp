#pragma once

#include <list>

#include "adapter/dap/session.hpp"

namespace dapdbg::cli {

/// Takes in connections, finds out what each one speaks, and owns the DAP sessions among them. A
/// connection takes nobody's place until it has been admitted by `launch` or `attach`.
class ConnectionAcceptor {
 public:
  static constexpr std::size_t kMaxUnauthenticated = 64;
  static constexpr std::chrono::seconds kAdmissionTimeout{60};

  /// With a `hub`, clients attach to its job. Without, each brings a job of its own.
  ConnectionAcceptor(os::Loop& loop, link::Hub* hub) : loop_(loop), hub_(hub) {}

  void listen(os::TcpListener listener, std::string token);
  /// Serves a client that we reached ourselves.
  void serve(std::shared_ptr<os::Stream> stream);
  /// Stops listening, and closes every connection once `timeout` is over.
  void close(std::chrono::milliseconds timeout);

  /// Called when nothing is listened on and no connection is left.
  std::function<void()> on_empty;

 private:
  struct PendingClient {
    std::shared_ptr<os::Stream> stream;
    std::shared_ptr<dap::Session> session;
    os::Ticket timer;

    [[nodiscard]] bool is_unauthenticated() const { return !session || !session->is_admitted(); }
  };
  using Position = std::list<PendingClient>::iterator;

  void accept(os::Descriptor peer, const std::string& token);
  void open_session(Position client, link::Trust trust);
  void disconnect(Position client);
  void forget(Position client);

  os::Loop& loop_;
  link::Hub* hub_;
  os::Ticket listener_;
  std::list<PendingClient> clients_;
};

}  // namespace dapdbg::cli
