#include "adapter/link/hub.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "adapter/os/log.hpp"
#include "adapter/os/process.hpp"
#include "protocol/link/codec.hpp"

namespace dapdbg::link {
namespace {

constexpr std::chrono::seconds kHelloTimeout{30};
constexpr std::chrono::seconds kRejoinTimeout{5};

}  // namespace

struct Hub::Link {
  std::shared_ptr<os::Stream> stream;
  Trust trust;
  std::list<Link>::iterator position;
  Decoder<ToAdapter> decoder{kMaxHelloBytes};
  std::optional<core::ProcessId> process;
  os::Ticket hello_timer;
  bool has_spoken = false;
  bool is_local = false;  ///< It came by the Unix socket, from a process of our own user.

  [[nodiscard]] bool is_unauthenticated() const { return !process && !trust.rejection("").empty(); }
};

struct Hub::PendingRejoin {
  os::Ticket exit;
  os::Ticket timer;
};

Hub::Hub(os::Loop& loop, os::LocalListener listener)
    : loop_(loop),
      job_([&loop](auto delay, auto callback) { return loop.after(delay, std::move(callback)); }),
      address_(std::move(listener.address)) {
  listeners_.push_back(
      os::accept_from(loop, std::move(listener.socket), [this](os::Descriptor peer) {
        Trust trust(peer, "");
        adopt(os::Stream::open(loop_, std::move(peer)), std::move(trust));
        // A forked child has connected by the time that its parent's link closes.
        Link& link = links_.back();
        link.is_local = !link.is_unauthenticated();
        if (link.is_local) job_.hold_open();
      }));
}

Hub::~Hub() {
  for (const Link& link : links_) link.stream->close();
}

void Hub::listen(os::TcpListener listener, std::string token) {
  const auto accept = [this, token = std::move(token)](os::Descriptor peer) {
    Trust trust(peer, token);
    auto stream = os::Stream::open(loop_, std::move(peer));
    stream->write(encode(ToRuntime(Heartbeat{})));
    adopt(std::move(stream), std::move(trust));
  };
  listeners_.push_back(os::accept_from(loop_, std::move(listener.socket), accept));
}

void Hub::adopt(std::shared_ptr<os::Stream> stream, Trust trust, std::string_view first_bytes) {
  // The oldest makes room, so that idle connections cannot use up our descriptors.
  if (std::cmp_greater_equal(std::ranges::count_if(links_, &Link::is_unauthenticated),
                             kMaxUnauthenticated)) {
    remove(*std::ranges::find_if(links_, &Link::is_unauthenticated));
  }
  Link& link = links_.emplace_back(Link{.stream = std::move(stream), .trust = std::move(trust)});
  link.position = std::prev(links_.end());
  link.hello_timer = loop_.after(kHelloTimeout, [this, &link] { remove(link); });
  link.stream->read([this, &link](std::string_view bytes) { receive(link, bytes); },
                    [this, &link] { remove(link); });
  receive(link, first_bytes);
}

void Hub::follow_root(pid_t pid) {
  job_.expect_root_exit();
  root_ = os::when_exited(loop_, pid, [this](auto) { job_.root_exited(std::nullopt); });
}

void Hub::receive(Link& link, std::string_view bytes) {
  if (bytes.empty()) return;
  const bool is_client = !std::exchange(link.has_spoken, true) && bytes.starts_with("Content-");
  if (is_client && link.is_local && on_client_) {
    const std::shared_ptr<os::Stream> stream = link.stream;
    Trust trust = std::move(link.trust);
    links_.erase(link.position);
    on_client_(stream, std::move(trust), bytes);
    job_.release_hold();
    return;
  }
  link.decoder.feed(bytes);
  while (std::optional<ToAdapter> message = link.decoder.next()) {
    if (link.process) {
      job_.receive(*link.process, std::move(*message));
    } else if (!admit(link, std::move(*message))) {
      remove(link);
      return;
    }
  }
  if (link.decoder.broken()) {
    log::error("closing a link that sent a malformed message");
    remove(link);
  }
}

bool Hub::admit(Link& link, ToAdapter first) {
  auto* hello = std::get_if<Hello>(&first);
  if (hello == nullptr) return false;
  std::string rejection = link.trust.rejection(hello->token);
  if (!rejection.empty() && passes_.admit(hello->token)) rejection.clear();
  if (rejection.empty() && hello->version != kVersion) {
    rejection = "the adapter is another version of dapdbg. Install the same one on both sides.";
  }
  if (!rejection.empty()) {
    log::error("refused a process: " + rejection);
    link.stream->write(encode(ToRuntime(Refusal{rejection})));
    return false;
  }
  log::info("process " + std::to_string(hello->pid) + " on " + hello->host + " joined");
  if (link.is_local) passes_.add(hello->token);
  hello->token.clear();
  link.hello_timer.reset();
  link.decoder.set_limit(kMaxFrameBytes);
  const bool is_back = job_.is_living_root(*hello);
  link.process = job_.join(std::move(*hello), [stream = link.stream](const ToRuntime& message) {
    stream->write(encode(message));
  });
  const auto is_unwatched = [](const PendingRejoin& each) { return !each.exit; };
  for (auto ended = is_back ? rejoins_.remove_if(is_unwatched) : 0; ended > 0; --ended) {
    job_.release_hold();
  }
  return true;
}

void Hub::remove(Link& link) {
  const std::optional<core::ProcessId> process = link.process;
  const bool is_local = link.is_local;
  if (process) {
    // A process that gave up on us while we were silent joins again when it hears this.
    link.stream->write(encode(ToRuntime(Heartbeat{})));
    // Our own child is awaited by whoever started it, who needs its exit status.
    const Hello& hello = job_.processes().at(*process).hello;
    if (is_local && hello.parent_pid != getpid()) await_rejoin(hello.pid);
    // Workers end without a word, so waiting for each of another host's would delay every end.
    if (!is_local && job_.is_living_root(hello)) await_rejoin(std::nullopt);
  }
  link.stream->close();
  links_.erase(link.position);
  if (process) job_.leave(*process);
  if (is_local) job_.release_hold();
}

/// A process that loses its link and lives on has exec'd, closed its descriptors or given up on us.
/// With a `pid`, it is on this host, and the wait ends when it does.
void Hub::await_rejoin(std::optional<pid_t> pid) {
  job_.hold_open();
  const auto rejoin = rejoins_.emplace(rejoins_.end());
  const auto give_up = [this, rejoin] {
    rejoins_.erase(rejoin);
    job_.release_hold();
  };
  if (pid) rejoin->exit = os::when_exited(loop_, *pid, [give_up](auto) { give_up(); });
  rejoin->timer = loop_.after(kRejoinTimeout, give_up);
}

}  // namespace dapdbg::link
