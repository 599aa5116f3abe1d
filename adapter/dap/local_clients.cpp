#include "adapter/dap/local_clients.hpp"

#include "adapter/dap/session.hpp"

namespace dapdbg::dap {

void accept_local_clients(os::Loop& loop, link::Hub& hub) {
  struct LocalClients {
    std::map<os::Stream*, std::shared_ptr<Session>> sessions;
    ~LocalClients() {
      for (const auto& [stream, session] : sessions) stream->close();
    }
  };
  hub.on_client([&loop, &hub, all = std::make_shared<LocalClients>()](
                    const std::shared_ptr<os::Stream>& stream, link::Trust trust,
                    std::string_view first_bytes) {
    const auto forget = [weak = std::weak_ptr(all), key = stream.get()] {
      if (const auto still = weak.lock()) still->sessions.erase(key);
    };
    auto& session = all->sessions[stream.get()];
    session =
        std::make_shared<Session>(loop, Session::Setup{stream, std::move(trust), &hub, forget});
    session->receive(first_bytes);
  });
}

}  // namespace dapdbg::dap
