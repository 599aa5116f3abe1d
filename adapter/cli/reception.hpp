#pragma once

#include <list>

#include "adapter/dap/session.hpp"

namespace dapdbg::cli {

/// Takes in connections, finds out what each one speaks, and owns the DAP sessions among them. A
/// connection takes nobody's place until it has been admitted by `launch` or `attach`.
class Reception {
 public:
  static constexpr std::size_t kMostStrangers = 64;
  static constexpr std::chrono::seconds kStrangerPatience{60};

  /// With a `hub`, clients attach to its job. Without, each brings a job of its own.
  Reception(os::Loop& loop, link::Hub* hub) : loop_(loop), hub_(hub) {}

  void listen(os::TcpListener listener, std::string token);
  /// Serves a client that we reached ourselves.
  void serve(std::shared_ptr<os::Stream> stream);
  /// Stops listening, and closes every connection once `patience` is over.
  void close(std::chrono::milliseconds patience);

  /// Called when nothing is listened on and no connection is left.
  std::function<void()> on_empty;

 private:
  struct Guest {
    std::shared_ptr<os::Stream> stream;
    std::shared_ptr<dap::Session> session;
    os::Ticket patience;

    [[nodiscard]] bool is_stranger() const { return !session || !session->is_admitted(); }
  };
  using Place = std::list<Guest>::iterator;

  void greet(os::Descriptor peer, const std::string& token);
  void open_session(Place guest, link::Trust trust);
  void dismiss(Place guest);
  void forget(Place guest);

  os::Loop& loop_;
  link::Hub* hub_;
  os::Ticket listener_;
  std::list<Guest> guests_;
};

}  // namespace dapdbg::cli
