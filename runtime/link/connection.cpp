#include "runtime/link/connection.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <set>
#include <thread>
#include <utility>

#include "protocol/link/address.hpp"
#include "protocol/link/codec.hpp"
#include "protocol/link/timeout.hpp"

namespace dapdbg::runtime {
namespace {

using namespace std::chrono_literals;

/// How long a question may wait for the GIL. A client blocks on the list of threads.
std::chrono::milliseconds timeout_for(const link::Query& query) {
  if (std::holds_alternative<link::StackQuery>(query)) return 2s;
  return std::holds_alternative<link::ThreadsQuery>(query) ? 1s : 5s;
}

thread_local bool is_reading_thread = false;

bool takes_stops(const link::Config& config) { return config.client || config.recording; }

}  // namespace

struct Connection::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::shared_ptr<const link::Config> config;
  std::string reason_for_drop;
  std::set<link::NativeThread> announced;  ///< The stops that the adapter has yet to end.
  bool may_exit = false;
};

Connection::Connection(os::Socket socket, std::string address, std::string hello,
                       std::shared_ptr<const link::Config> config, Listener& listener)
    : address_(std::move(address)),
      hello_(std::move(hello)),
      listener_(listener),
      socket_(socket),
      shared_(std::make_shared<Shared>()) {
  parking_.set_open(takes_stops(*config));
  shared_->config = std::move(config);
}

Connection* Connection::open(const std::string& address, const link::Hello& hello,
                             std::shared_ptr<const link::Config> config, Listener& listener,
                             std::string& error) {
  const std::optional<os::Socket> socket = os::Socket::connect(address, link::timeout(), error);
  if (!socket) return nullptr;
  auto* connection =
      new Connection(*socket, address, link::encode(hello), std::move(config), listener);
  ++joins_;
  connection->send(hello);
  listener.opened(*connection);
  if (os::start_thread("dapdbg link", os::Stack::kNoPython,
                       [connection] { connection->read_until_closed(); })) {
    return connection;
  }
  error = os::kNoThreadReason;
  connection->abandon();  // It is not freed, since the listener may have handed it on.
  return nullptr;
}

void Connection::send(const link::ToAdapter& message, int attached) {
  if (!up_) return;
  std::string bytes = link::encode(message);
  if (bytes.size() > link::kMaxFrameBytes) {
    const auto* answer = std::get_if<link::Answer>(&message);
    if (answer == nullptr) return;
    bytes = link::encode(link::Answer{answer->id, link::Failure{"the answer is over 64 MiB"}});
  }
  const std::scoped_lock lock(send_mutex_);
  if (up_ && !socket_.is_intact() && !join_again()) drop("the program closed the link");
  if (!up_) return;
  if (const auto* stop = std::get_if<link::Stopped>(&message)) {
    const std::scoped_lock shared_lock(shared_->mutex);
    shared_->announced.insert(stop->thread);
  }
  if (!link::is_local_address(address_)) attached = -1;
  if (!socket_.send(bytes, link::timeout(), attached) && socket_.is_intact()) {
    wait_to_be_called("the adapter stopped reading");
  }
}

void Connection::drop(const std::string& reason) {
  is_over_ = true;
  go_down(reason);
  const std::scoped_lock lock(shared_->mutex);
  socket_.shut_down();
}

void Connection::go_down(const std::string& reason) {
  {
    const std::scoped_lock lock(shared_->mutex);
    if (!up_.exchange(false)) return;
    shared_->reason_for_drop = reason;
  }
  set_config(std::make_shared<link::Config>());
}

/// An adapter that comes back finds the link ended, and says one more word on it.
void Connection::wait_to_be_called(const std::string& reason) {
  go_down(reason);
  socket_.stop_sending();
}

bool Connection::join_again() {
  std::string error;
  const std::optional<os::Socket> socket = os::Socket::connect(address_, link::timeout(), error);
  if (!socket) return false;
  const std::scoped_lock lock(shared_->mutex);
  std::exchange(socket_, *socket).close();
  // The adapter forgets these stops with the old link, so nobody would end them.
  for (const link::NativeThread thread : std::exchange(shared_->announced, {})) {
    parking_.resume({.thread = thread});
  }
  ++joins_;
  up_ = !is_over_ && socket_.send(hello_, link::timeout());
  return up_;
}

void Connection::abandon() {
  up_ = false;
  socket_.close();
}

std::shared_ptr<const link::Config> Connection::config() {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->config;
}

std::string Connection::reason_for_drop() {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->reason_for_drop;
}

void Connection::wait_for_change(const std::shared_ptr<const link::Config>& known) {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_for(lock, 100ms, [&] { return shared_->config != known; });
}

void Connection::wait_until_free_to_exit() {
  // The reading thread ends a process whose own threads have all ended, and cannot wait for itself.
  if (is_reading_thread) return;
  const HeartbeatGuard heartbeat(*this);
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait(lock, [&] { return shared_->may_exit || !shared_->config->recording; });
}

void Connection::with_every_lock(const std::function<void()>& work) {
  const std::scoped_lock send_lock(send_mutex_);
  const std::scoped_lock shared_lock(shared_->mutex);
  const std::unique_lock parking_lock = parking_.freeze();
  work();
}

void Connection::set_config(std::shared_ptr<const link::Config> config) {
  bool client_left = false;
  {
    const std::scoped_lock lock(shared_->mutex);
    if (!up_ && config->is_observed()) return;  // It crossed with a drop on another thread.
    client_left = shared_->config->client && !config->client;
    if (!takes_stops(*config)) shared_->announced.clear();
    parking_.set_open(takes_stops(*config));
    shared_->config = std::move(config);
    if (up_) greeted_ = true;
  }
  shared_->changed.notify_all();
  if (client_left) listener_.interrupt(std::nullopt);
  listener_.config_changed();
}

void Connection::read_until_closed() {
  is_reading_thread = true;
  const auto newest_socket = [this] {
    const std::scoped_lock lock(shared_->mutex);
    return socket_;
  };
  while (!is_over_) {
    const os::Socket socket = newest_socket();
    const bool was_called = read_from(socket);
    const bool was_closed_here = up_ && !socket.is_intact();
    // A daemon that closes its descriptors counts on getting 0, 1 and 2 next, so we let it.
    if (was_closed_here && !newest_socket().is_intact()) std::this_thread::sleep_for(1s);

    const std::scoped_lock lock(send_mutex_);
    const bool is_replaced = !socket.is_intact() && socket_.is_intact();
    if (!is_replaced && !((was_called || was_closed_here) && join_again())) {
      drop("the adapter closed the link");
    }
  }
  const std::scoped_lock lock(send_mutex_, shared_->mutex);
  socket_.close();
}

/// Reads to the socket's end. Returns true if instead the adapter speaks after being given up on.
bool Connection::read_from(const os::Socket& socket) {
  link::Decoder<link::ToRuntime> decoder;
  while (!is_over_) {
    if (Clock::now() >= next_second_) {
      next_second_ = Clock::now() + 1s;
      count_silence();
      os::free_ended_threads();
      listener_.one_second_passed();
    }
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(answer_overdue() - Clock::now());
    const std::optional<std::string> bytes = socket.receive(std::max(wait, 0ms));
    if (!bytes) break;
    if (bytes->empty()) continue;
    silence_ = {};
    if (!up_) return !is_over_;
    decoder.feed(*bytes);
    while (auto message = decoder.next()) handle(std::move(*message));
    if (decoder.broken()) drop("it is not a dapdbg adapter");
  }
  return false;
}

/// Seconds are counted, not timed: a job that was itself suspended must not blame the adapter.
void Connection::count_silence() {
  if (heartbeat_guards_ == 0 || !up_) {
    silence_ = {};
  } else if (silence_++ < link::timeout()) {
    send(link::Heartbeat{});
  } else {
    const std::scoped_lock lock(send_mutex_);
    wait_to_be_called("the adapter has not answered for " +
                      std::to_string(link::timeout().count()) + " s");
  }
}

void Connection::handle(link::ToRuntime message) {
  if (auto* config = std::get_if<link::Config>(&message)) {
    set_config(std::make_shared<link::Config>(std::move(*config)));
  } else if (auto* question = std::get_if<link::Question>(&message)) {
    ask(std::move(*question));
  } else if (const auto* resume = std::get_if<link::Resume>(&message)) {
    const std::scoped_lock lock(shared_->mutex);
    shared_->announced.erase(resume->thread);
    parking_.resume(*resume);
  } else if (const auto* cancelled = std::get_if<link::Cancel>(&message)) {
    cancel(cancelled->id);
  } else if (const auto* order = std::get_if<link::Kill>(&message)) {
    kill(getpid(), order->signal);
  } else if (std::holds_alternative<link::MayExit>(message)) {
    const std::scoped_lock lock(shared_->mutex);
    shared_->may_exit = true;
    shared_->changed.notify_all();
  } else if (const auto* refusal = std::get_if<link::Refusal>(&message)) {
    drop(refusal->reason);
  }
}

void Connection::ask(link::Question question) {
  auto inquiry = std::make_shared<engine::Inquiry>(std::move(question));
  const engine::Parking::Delivery delivery = parking_.deliver(inquiry);
  if (delivery == engine::Parking::Delivery::kRefused) listener_.answer_elsewhere(inquiry);
  // Waiting behind a long evaluation is no fault.
  const bool queued = delivery == engine::Parking::Delivery::kQueued;
  const auto time = Clock::now() + (queued ? 24h : timeout_for(inquiry->question.query));
  deadlines_.push_back({time, std::move(inquiry)});
}

void Connection::cancel(std::int32_t question) {
  for (const Deadline& deadline : deadlines_) {
    if (deadline.inquiry->question.id == question && deadline.inquiry->claim()) return;
  }
  pass_on(parking_.give_up_on(question));
  listener_.interrupt(question);
}

void Connection::pass_on(const engine::Inquiries& inquiries) {
  for (const auto& inquiry : inquiries) listener_.answer_elsewhere(inquiry);
}

/// Returns when this thread next has something to do.
Connection::Clock::time_point Connection::answer_overdue() {
  const Clock::time_point now = Clock::now();
  for (const auto& [time, inquiry] : deadlines_) {
    if (time <= now && inquiry->claim()) {
      send(link::Answer{inquiry->question.id, listener_.answer_without_gil(inquiry->question)});
    }
  }
  std::erase_if(deadlines_, [](const Deadline& each) { return each.inquiry->claimed.load(); });
  if (deadlines_.empty()) return next_second_;
  return std::min(next_second_, std::ranges::min(deadlines_, {}, &Deadline::time).time);
}

}  // namespace dapdbg::runtime
