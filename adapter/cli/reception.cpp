#include "adapter/cli/reception.hpp"

#include <algorithm>

#include "protocol/link/codec.hpp"

namespace dapdbg::cli {

void Reception::listen(os::TcpListener listener, std::string token) {
  listener_ = os::accept_from(
      loop_, std::move(listener.socket),
      [this, token = std::move(token)](os::Descriptor peer) { greet(std::move(peer), token); });
}

void Reception::greet(os::Descriptor peer, const std::string& token) {
  // The oldest makes room, so that idle connections cannot lock the user out.
  if (std::cmp_greater_equal(std::ranges::count_if(guests_, &Guest::is_stranger), kMostStrangers)) {
    dismiss(std::ranges::find_if(guests_, &Guest::is_stranger));
  }
  const link::Trust trust(peer, token);
  const auto guest =
      guests_.insert(guests_.end(), {.stream = os::Stream::open(loop_, std::move(peer))});
  guest->patience = loop_.after(kStrangerPatience, [this, guest] {
    if (guest->is_stranger()) dismiss(guest);
  });
  const auto sort = [this, guest, trust](std::string_view first_bytes) {
    if (hub_ != nullptr && link::starts_link(first_bytes)) {
      hub_->adopt(guest->stream, trust, first_bytes);
      forget(guest);
    } else {
      open_session(guest, trust);
      guest->session->receive(first_bytes);
    }
  };
  guest->stream->read(sort, [this, guest] { forget(guest); });
}

void Reception::serve(std::shared_ptr<os::Stream> stream) {
  open_session(guests_.insert(guests_.end(), {.stream = std::move(stream)}), {});
}

void Reception::open_session(Place guest, link::Trust trust) {
  guest->session = std::make_shared<dap::Session>(
      loop_,
      dap::Session::Setup{guest->stream, std::move(trust), hub_, [this, guest] { forget(guest); }});
}

void Reception::dismiss(Place guest) {
  if (guest->session) {
    guest->session->close();
  } else {
    guest->stream->close();
    forget(guest);
  }
}

void Reception::forget(Place guest) {
  guests_.erase(guest);
  if (guests_.empty() && !listener_ && on_empty) on_empty();
}

void Reception::close(std::chrono::milliseconds patience) {
  listener_.reset();
  for (auto guest = guests_.begin(); guest != guests_.end(); ++guest) {
    guest->patience = loop_.after(guest->is_stranger() ? std::chrono::milliseconds() : patience,
                                  [this, guest] { dismiss(guest); });
  }
  if (guests_.empty() && on_empty) on_empty();
}

}  // namespace dapdbg::cli
