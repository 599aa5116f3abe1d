#include "adapter/cli/connection_acceptor.hpp"

#include <algorithm>

#include "protocol/link/codec.hpp"

namespace dapdbg::cli {

void ConnectionAcceptor::listen(os::TcpListener listener, std::string token) {
  listener_ = os::accept_from(
      loop_, std::move(listener.socket),
      [this, token = std::move(token)](os::Descriptor peer) { accept(std::move(peer), token); });
}

void ConnectionAcceptor::accept(os::Descriptor peer, const std::string& token) {
  // The oldest makes room, so that idle connections cannot lock the user out.
  if (std::cmp_greater_equal(std::ranges::count_if(clients_, &PendingClient::is_unauthenticated),
                             kMaxUnauthenticated)) {
    disconnect(std::ranges::find_if(clients_, &PendingClient::is_unauthenticated));
  }
  const link::Trust trust(peer, token);
  const auto client =
      clients_.insert(clients_.end(), {.stream = os::Stream::open(loop_, std::move(peer))});
  client->timer = loop_.after(kAdmissionTimeout, [this, client] {
    if (client->is_unauthenticated()) disconnect(client);
  });
  const auto sort = [this, client, trust](std::string_view first_bytes) {
    if (hub_ != nullptr && link::starts_link(first_bytes)) {
      hub_->adopt(client->stream, trust, first_bytes);
      forget(client);
    } else {
      open_session(client, trust);
      client->session->receive(first_bytes);
    }
  };
  client->stream->read(sort, [this, client] { forget(client); });
}

void ConnectionAcceptor::serve(std::shared_ptr<os::Stream> stream) {
  open_session(clients_.insert(clients_.end(), {.stream = std::move(stream)}), {});
}

void ConnectionAcceptor::open_session(Position client, link::Trust trust) {
  client->session = std::make_shared<dap::Session>(
      loop_, dap::Session::Setup{client->stream, std::move(trust), hub_,
                                 [this, client] { forget(client); }});
}

void ConnectionAcceptor::disconnect(Position client) {
  if (client->session) {
    client->session->close();
  } else {
    client->stream->close();
    forget(client);
  }
}

void ConnectionAcceptor::forget(Position client) {
  clients_.erase(client);
  if (clients_.empty() && !listener_ && on_empty) on_empty();
}

void ConnectionAcceptor::close(std::chrono::milliseconds timeout) {
  listener_.reset();
  for (auto client = clients_.begin(); client != clients_.end(); ++client) {
    client->timer =
        loop_.after(client->is_unauthenticated() ? std::chrono::milliseconds() : timeout,
                    [this, client] { disconnect(client); });
  }
  if (clients_.empty() && on_empty) on_empty();
}

}  // namespace dapdbg::cli
