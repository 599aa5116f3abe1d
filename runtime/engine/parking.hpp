#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "protocol/link/messages.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::engine {

/// A question on its way to an answer. Whoever claims it first answers it: the thread that it was
/// given to, or the link's thread if that one cannot get the GIL.
struct Inquiry {
  explicit Inquiry(link::Question asked) : question(std::move(asked)) {}
  bool claim() { return !claimed.exchange(true); }

  const link::Question question;
  std::atomic<bool> claimed{false};
};
using Inquiries = std::deque<std::shared_ptr<Inquiry>>;

/// Where stopped threads wait for questions and for leave to go on. Any thread may call it, and it
/// never blocks while it holds its lock.
class Parking {
 public:
  /// Lives on the stack of the thread that parks.
  class Spot {
   public:
    explicit Spot(link::NativeThread thread) : thread_(thread) {}
    os::Bell bell;

   private:
    friend Parking;
    link::NativeThread thread_;
    Inquiries inquiries_;
    std::optional<link::Resume> resume_;
    std::optional<std::int32_t> answering_;
    bool stuck_ = false;
  };
  using Order = std::variant<std::monostate, std::shared_ptr<Inquiry>, link::Resume>;

  /// Closing releases every thread, and keeps others from parking.
  void set_open(bool open);
  /// Closes, and forgets every spot: at exit CPython ends a thread without letting it leave.
  void end();

  /// False if parking is closed, or this thread is parked already.
  bool enter(Spot& spot);
  /// For a thread that has crashed. It takes the place of every spot, as no other thread will
  /// answer again, and works after `end`. Returns the question that the thread was answering, if
  /// any.
  std::optional<std::int32_t> enter_at_crash(Spot& spot);
  /// Returns the questions that came too late for this thread.
  Inquiries leave(Spot& spot);
  /// What the parked thread should do next, if anything. Questions come before leave to go on.
  Order next_order(Spot& spot);

  enum class Delivery : std::uint8_t { kTaken, kQueued, kRefused };
  /// Gives a question to its thread. It is queued if the thread is busy with another.
  Delivery deliver(const std::shared_ptr<Inquiry>& inquiry);
  void resume(const link::Resume& resume);
  /// Stops relying on the thread that is answering `question`, until it has finished with it.
  /// Returns the questions that were waiting behind.
  Inquiries give_up_on(std::int32_t question);

  /// Keeps every other call waiting for as long as the result lives.
  [[nodiscard]] std::unique_lock<std::mutex> freeze() { return std::unique_lock(mutex_); }

 private:
  std::mutex mutex_;
  bool open_ = false;
  bool has_ended_ = false;
  std::unordered_map<link::NativeThread, Spot*> spots_;
};

}  // namespace dapdbg::engine
