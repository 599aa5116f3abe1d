#include "adapter/os/loop.hpp"

#include <fcntl.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <csignal>

#include "adapter/os/log.hpp"

namespace dapdbg::os {
namespace {

using Waitable = asio::posix::stream_descriptor;

/// Asio may have queued a completion before its owner was dropped, so the owner is checked too.
auto unless_dropped(std::weak_ptr<void> owner, std::function<void()> callback) {
  return [owner = std::move(owner), callback = std::move(callback)](const std::error_code& error,
                                                                    auto... /*details*/) {
    if (error != asio::error::operation_aborted && !owner.expired()) callback();
  };
}

class AsioWatch final : public Loop::Watch, public std::enable_shared_from_this<AsioWatch> {
 public:
  AsioWatch(asio::io_context& context, int descriptor) : waitable_(context, descriptor) {
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
  }
  AsioWatch(const AsioWatch&) = delete;
  AsioWatch& operator=(const AsioWatch&) = delete;
  ~AsioWatch() override { waitable_.release(); }

  void when_readable(std::function<void()> callback) override {
    waitable_.async_wait(Waitable::wait_read,
                         unless_dropped(weak_from_this(), std::move(callback)));
  }
  void when_writable(std::function<void()> callback) override {
    waitable_.async_wait(Waitable::wait_write,
                         unless_dropped(weak_from_this(), std::move(callback)));
  }

 private:
  Waitable waitable_;
};

}  // namespace

struct Loop::Context {
  asio::io_context io{1};
};

Loop::Loop() : context_(std::make_unique<Context>()) {
  std::signal(SIGPIPE, SIG_IGN);  // NOLINT(cert-err33-c): a closed peer shows as EPIPE instead.
}

Loop::~Loop() = default;

void Loop::run() {
  while (!context_->io.stopped()) {
    try {
      context_->io.run();
    } catch (const std::exception& error) {
      log::error(error.what());
    }
  }
}

void Loop::post(std::function<void()> callback) { asio::post(context_->io, std::move(callback)); }

Ticket Loop::after(std::chrono::milliseconds delay, std::function<void()> callback) {
  auto timer = std::make_shared<asio::steady_timer>(context_->io, delay);
  timer->async_wait(unless_dropped(timer, std::move(callback)));
  return timer;
}

Ticket Loop::on_termination(std::function<void()> callback) {
  auto signals = std::make_shared<asio::signal_set>(context_->io, SIGINT, SIGTERM, SIGHUP);
  signals->async_wait(unless_dropped(signals, std::move(callback)));
  return signals;
}

std::shared_ptr<Loop::Watch> Loop::watch(int descriptor) {
  return std::make_shared<AsioWatch>(context_->io, descriptor);
}

}  // namespace dapdbg::os
