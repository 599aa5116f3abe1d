#include "adapter/link/hub.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "adapter/os/log.hpp"
#include "adapter/os/process.hpp"
#include "adapter/recorder/recorder.hpp"
#include "protocol/link/codec.hpp"
#include "protocol/link/journal.hpp"

namespace dapdbg::link {
namespace {

constexpr std::chrono::seconds kHelloTimeout{30};
constexpr std::chrono::seconds kRejoinTimeout{5};
constexpr std::chrono::milliseconds kHoldInterval{250};
constexpr const char* kOtherVersion =
    "the adapter is another version of dapdbg. Install the same one on both sides.";

/// Null unless it is a journal that cannot shrink, which would make reading it fatal.
core::Journals::Shared map_journal(const os::Descriptor& descriptor) {
  constexpr std::size_t kSize = sizeof(journal::Journal);
  struct stat status{};
  const int seals = fcntl(descriptor.get(), F_GET_SEALS);
  const bool is_sound = seals >= 0 && (seals & F_SEAL_SHRINK) != 0 &&
                        fstat(descriptor.get(), &status) == 0 && status.st_size == kSize;
  void* memory =
      is_sound ? mmap(nullptr, kSize, PROT_READ, MAP_SHARED, descriptor.get(), 0) : MAP_FAILED;
  if (memory == MAP_FAILED) {
    log::error("a process's journal cannot be mapped");
    return nullptr;
  }
  return {static_cast<const journal::Journal*>(memory), [memory](auto*) { munmap(memory, kSize); }};
}

}  // namespace

struct Hub::Link {
  std::shared_ptr<os::Stream> stream;
  Trust trust;
  std::list<Link>::iterator position;
  Decoder<ToAdapter> decoder{kMaxHelloBytes};
  std::optional<core::ProcessId> process;
  std::optional<core::CommandId> command;
  os::Ticket hello_timer;
  bool is_accepted = false;
  bool has_spoken = false;
  bool is_local = false;  ///< It came by the Unix socket, from a process of our own user.

  [[nodiscard]] bool is_unauthenticated() const {
    return !is_accepted && !trust.rejection("").empty();
  }

  void send(const ToRuntime& message) const { stream->write(encode(message)); }
  [[nodiscard]] std::function<void(const ToRuntime&)> sender() const {
    return [peer = stream](const ToRuntime& message) { peer->write(encode(message)); };
  }

  /// Or else tells the peer why not.
  bool accept(std::string_view token, std::int32_t version, bool has_pass = false) {
    std::string rejection = has_pass ? "" : trust.rejection(token);
    if (rejection.empty() && version != kVersion) rejection = kOtherVersion;
    is_accepted = rejection.empty();
    if (is_accepted) {
      hello_timer.reset();
    } else {
      log::error("refused a process: " + rejection);
      send(Refusal{rejection});
    }
    return is_accepted;
  }
};

struct Hub::PendingRejoin {
  os::Ticket exit;
  os::Ticket timer;
};

Hub::Hub(os::Loop& loop, os::LocalListener listener)
    : loop_(loop),
      job_([&loop](auto delay, auto callback) { return loop.after(delay, std::move(callback)); }),
      recorder_(std::make_unique<recorder::Recorder>(loop, job_)),
      address_(std::move(listener.address)) {
  listeners_.push_back(
      os::accept_from(loop, std::move(listener.socket), [this](os::Descriptor peer) {
        Trust trust(peer, "");
        auto stream = os::Stream::open(loop_, std::move(peer));
        stream->expect_descriptors();
        adopt(std::move(stream), std::move(trust));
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
    if (link.process && std::holds_alternative<JournalShared>(*message)) {
      job_.journals().add(*link.process, map_journal(link.stream->take_descriptor()));
    } else if (link.process) {
      job_.receive(*link.process, std::move(*message));
    } else if (link.is_accepted || !admit(link, std::move(*message))) {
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
  if (auto* hello = std::get_if<Hello>(&first)) return admit_process(link, std::move(*hello));
  if (auto* command = std::get_if<Command>(&first)) return admit_command(link, std::move(*command));
  const auto* report = std::get_if<Undebugged>(&first);
  return report != nullptr && hear_out(link, *report);
}

bool Hub::admit_command(Link& link, Command command) {
  if (!link.accept(std::exchange(command.token, {}), command.version)) return false;
  log::info("command " + std::to_string(command.pid) + " on " + command.host + " started");
  link.send(Config{});
  link.command = job_.add_command(command, link.sender());
  return true;
}

bool Hub::hear_out(Link& link, const Undebugged& report) {
  if (!link.accept(report.token, kVersion)) return false;
  log::error(report.explanation);
  job_.report_undebugged(report.explanation);
  hold_for_client(link);
  return true;
}

/// Under --wait-for-client, a process that cannot be debugged must not run before anyone is told.
void Hub::hold_for_client(Link& link) {
  const bool is_held = job_.commands().wait_for_client() && !job_.has_client();
  if (is_held) link.send(Heartbeat{});
  link.hello_timer =
      loop_.after(is_held ? kHoldInterval : std::chrono::milliseconds(),
                  [this, &link, is_held] { is_held ? hold_for_client(link) : remove(link); });
}

bool Hub::admit_process(Link& link, Hello hello) {
  // Any later version says so itself, with `Undebugged`.
  if (hello.version == 1 && link.trust.rejection(hello.token).empty()) {
    job_.report_undebugged(hello.program + " on " + hello.host +
                           " runs without the debugger: " + kOtherVersion);
  }
  const std::string token = std::exchange(hello.token, {});
  const bool has_pass = !link.trust.rejection(token).empty() && passes_.admit(token);
  if (!link.accept(token, hello.version, has_pass)) return false;
  if (link.is_local) passes_.add(token);
  log::info("process " + std::to_string(hello.pid) + " on " + hello.host + " joined");
  link.decoder.set_limit(kMaxFrameBytes);
  const bool is_back = job_.is_living_root(hello);
  link.process = job_.join(std::move(hello), link.sender());
  const auto is_unwatched = [](const PendingRejoin& each) { return !each.exit; };
  for (auto ended = is_back ? rejoins_.remove_if(is_unwatched) : 0; ended > 0; --ended) {
    job_.release_hold();
  }
  return true;
}

void Hub::remove(Link& link) {
  const std::optional<core::ProcessId> process = link.process;
  const std::optional<core::CommandId> command = link.command;
  const bool is_local = link.is_local;
  if (process) {
    // A process that gave up on us while we were silent joins again when it hears this.
    link.send(Heartbeat{});
    // Our own child is awaited by whoever started it, who needs its exit status.
    const Hello& hello = job_.processes().at(*process).hello;
    if (is_local && hello.parent_pid != getpid()) await_rejoin(hello.pid);
    // Workers end without a word, so waiting for each of another host's would delay every end.
    if (!is_local && job_.is_living_root(hello)) await_rejoin(std::nullopt);
  }
  link.stream->close();
  links_.erase(link.position);
  if (process) job_.leave(*process);
  if (command) job_.remove_command(*command);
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
