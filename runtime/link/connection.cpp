#include "runtime/link/connection.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>

#include "protocol/framing/text.hpp"
#include "protocol/link/codec.hpp"

namespace dapdbg::runtime {
namespace {

using namespace std::chrono_literals;

std::chrono::seconds link_timeout() {
  static const std::chrono::seconds timeout = [] {
    const char* text = std::getenv("DAPDBG_LINK_TIMEOUT");
    const auto seconds = framing::parse_number<int>(text != nullptr ? text : "");
    return std::chrono::seconds(std::max(seconds.value_or(20), 3));
  }();
  return timeout;
}

/// How long a question may wait for the GIL. A client blocks on the list of threads.
std::chrono::milliseconds patience(const link::Query& query) {
  return std::holds_alternative<link::ThreadsQuery>(query) ? 1s : 5s;
}

}  // namespace

struct Connection::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::shared_ptr<const link::Config> config;
  std::string reason_for_drop;
};

Connection::Connection(os::Socket socket, std::shared_ptr<const link::Config> config,
                       Listener& listener)
    : socket_(socket), listener_(listener), shared_(std::make_shared<Shared>()) {
  parking_.set_open(config->client);
  shared_->config = std::move(config);
}

Connection* Connection::open(const std::string& address, const link::Hello& hello,
                             std::shared_ptr<const link::Config> config, Listener& listener,
                             std::string& error) {
  const std::optional<os::Socket> socket = os::Socket::connect(address, link_timeout(), error);
  if (!socket) return nullptr;
  auto* connection = new Connection(*socket, std::move(config), listener);
  connection->send(hello);
  if (os::start_thread("dapdbg link", [connection] { connection->read_until_closed(); })) {
    return connection;
  }
  error = "cannot start a thread";
  socket->close();
  delete connection;
  return nullptr;
}

void Connection::send(const link::ToAdapter& message) {
  if (!up_) return;
  std::string bytes = link::encode(message);
  if (bytes.size() > link::kMaxFrameBytes) {
    const auto* answer = std::get_if<link::Answer>(&message);
    if (answer == nullptr) return;
    bytes = link::encode(link::Answer{answer->id, link::Failure{"the answer is over 64 MiB"}});
  }
  const std::scoped_lock lock(send_mutex_);
  if (up_ && !socket_.send(bytes, link_timeout())) drop("the adapter stopped reading");
}

void Connection::drop(const std::string& reason) {
  {
    const std::scoped_lock lock(shared_->mutex);
    if (!up_.exchange(false)) return;
    shared_->reason_for_drop = reason;
  }
  socket_.shut_down();
  set_config(std::make_shared<link::Config>());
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

void Connection::set_config(std::shared_ptr<const link::Config> config) {
  bool client_left = false;
  {
    const std::scoped_lock lock(shared_->mutex);
    if (!up_ && config->client) return;  // It crossed with a drop on another thread.
    client_left = shared_->config->client && !config->client;
    parking_.set_open(config->client);
    shared_->config = std::move(config);
    if (up_) greeted_ = true;
  }
  shared_->changed.notify_all();
  if (client_left) listener_.interrupt(std::nullopt);
  listener_.config_changed();
}

void Connection::read_until_closed() {
  link::Decoder<link::ToRuntime> decoder;
  while (up_ && !decoder.broken()) {
    const std::optional<std::string> bytes = socket_.receive(answer_overdue());
    if (!bytes) break;
    if (!bytes->empty()) ++heard_;
    decoder.feed(*bytes);
    while (auto message = decoder.next()) handle(std::move(*message));
  }
  drop(decoder.broken() ? "it is not a dapdbg adapter" : "the adapter closed the link");
  const std::scoped_lock lock(send_mutex_);
  socket_.close();
}

void Connection::handle(link::ToRuntime message) {
  if (auto* config = std::get_if<link::Config>(&message)) {
    set_config(std::make_shared<link::Config>(std::move(*config)));
  } else if (auto* question = std::get_if<link::Question>(&message)) {
    ask(std::move(*question));
  } else if (const auto* resume = std::get_if<link::Resume>(&message)) {
    parking_.resume(*resume);
  } else if (const auto* cancelled = std::get_if<link::Cancel>(&message)) {
    cancel(cancelled->id);
  } else if (const auto* order = std::get_if<link::Kill>(&message)) {
    kill(getpid(), order->signal);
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
  const auto time = Clock::now() + (queued ? 24h : patience(inquiry->question.query));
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

std::optional<std::chrono::milliseconds> Connection::answer_overdue() {
  const Clock::time_point now = Clock::now();
  for (const auto& [time, inquiry] : deadlines_) {
    if (time <= now && inquiry->claim()) {
      send(link::Answer{inquiry->question.id, listener_.answer_without_gil(inquiry->question)});
    }
  }
  std::erase_if(deadlines_, [](const Deadline& each) { return each.inquiry->claimed.load(); });
  if (deadlines_.empty()) return std::nullopt;
  const Clock::time_point next = std::ranges::min(deadlines_, {}, &Deadline::time).time;
  return std::chrono::ceil<std::chrono::milliseconds>(next - now);
}

void Connection::Vigil::one_second_passed() {
  if (const std::uint64_t heard = connection_.heard_; heard != heard_) {
    heard_ = heard;
    silence_ = {};
  } else if (++silence_ >= link_timeout()) {
    connection_.drop("the adapter has not answered for " + std::to_string(silence_.count()) + " s");
  } else {
    connection_.send(link::Heartbeat{});
  }
}

}  // namespace dapdbg::runtime
