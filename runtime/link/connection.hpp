#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

#include "protocol/link/messages.hpp"
#include "runtime/engine/parking.hpp"
#include "runtime/os/socket.hpp"

namespace dapdbg::runtime {

/// This process's end of the link. It has one thread, which reads, and which never takes the GIL,
/// so the process answers while the GIL is stuck. Any thread sends for itself: nothing is queued,
/// so nothing is lost when a worker leaves by `os._exit`.
///
/// The process joins again if the program closes the socket, and when an adapter that was silent
/// speaks. It never calls an adapter that has gone, whose port may be someone else's by then.
///
/// A connection is never destroyed, as threads may be using it at exit and after a fork.
class Connection {
 public:
  /// What the interpreter does about the adapter's messages. None of these may block.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// On the thread that opens it, before the link's own thread starts.
    virtual void opened(Connection& link) = 0;
    virtual void config_changed() = 0;
    /// No parked thread can take this question.
    virtual void answer_elsewhere(std::shared_ptr<engine::Inquiry> inquiry) = 0;
    /// Nobody has got the GIL to answer this question in the time allowed.
    virtual link::Reply answer_without_gil(const link::Question& question) = 0;
    /// Ends the evaluation for one question, or for all.
    virtual void interrupt(std::optional<std::int32_t> question) = 0;
    virtual void one_second_passed() = 0;
  };

  /// Connects, sends `hello` and starts reading. `config` holds until the adapter sends one.
  static Connection* open(const std::string& address, const link::Hello& hello,
                          std::shared_ptr<const link::Config> config, Listener& listener,
                          std::string& error);

  /// Takes the link down if the adapter takes nothing for the length of the link's time-out.
  /// An adapter on this host also gets a copy of the descriptor `attached`.
  void send(const link::ToAdapter& message, int attached = -1);
  /// Ends the link for good.
  void drop(const std::string& reason);
  /// Ends the link for this process only, without a lock: for the child of a fork.
  void abandon();

  /// The newest config. Once the link is down it is an empty one.
  std::shared_ptr<const link::Config> config();
  /// Whether the adapter has sent a config of its own yet.
  [[nodiscard]] bool is_greeted() const { return greeted_; }
  [[nodiscard]] bool is_up() const { return up_; }
  /// Changes each time that the process is new to an adapter.
  [[nodiscard]] static std::uint32_t joins() { return joins_; }
  std::string reason_for_drop();
  /// Waits for the config to be another than `known`, for a fraction of a second at most.
  void wait_for_change(const std::shared_ptr<const link::Config>& known);
  /// After `Exiting`: returns at once unless the job is recorded.
  void wait_until_free_to_exit();

  /// Calls `work` while no other thread is inside a method of the connection or its parking.
  void with_every_lock(const std::function<void()>& work);

  engine::Parking& parking() { return parking_; }
  /// Finds other threads for questions that a parked thread has handed back.
  void pass_on(const engine::Inquiries& inquiries);

  /// Held by a thread that depends on the adapter. Meanwhile the link goes down if the adapter is
  /// frozen or cut off.
  class HeartbeatGuard {
   public:
    explicit HeartbeatGuard(Connection& connection) : count_(connection.heartbeat_guards_) {
      ++count_;
    }
    ~HeartbeatGuard() { --count_; }
    HeartbeatGuard(const HeartbeatGuard&) = delete;
    HeartbeatGuard& operator=(const HeartbeatGuard&) = delete;

   private:
    std::atomic<int>& count_;
  };

 private:
  using Clock = std::chrono::steady_clock;
  struct Deadline {
    Clock::time_point time;
    std::shared_ptr<engine::Inquiry> inquiry;
  };

  Connection(os::Socket socket, std::string address, std::string hello,
             std::shared_ptr<const link::Config> config, Listener& listener);
  void go_down(const std::string& reason);
  // These two need `send_mutex_`.
  void wait_to_be_called(const std::string& reason);
  bool join_again();

  // The rest runs on the reading thread.
  void read_until_closed();
  bool read_from(const os::Socket& socket);
  void count_silence();
  void handle(link::ToRuntime message);
  void set_config(std::shared_ptr<const link::Config> config);
  void ask(link::Question question);
  void cancel(std::int32_t question);
  Clock::time_point answer_overdue();

  static inline std::atomic<std::uint32_t> joins_{0};
  const std::string address_;
  const std::string hello_;
  Listener& listener_;
  engine::Parking parking_;
  std::atomic<bool> up_{true};
  std::atomic<bool> is_over_{false};
  std::atomic<bool> greeted_{false};
  std::atomic<int> heartbeat_guards_{0};

  std::mutex send_mutex_;
  os::Socket socket_;  ///< Replaced under both this mutex and `shared_`'s.

  // The reading thread's own.
  std::vector<Deadline> deadlines_;
  Clock::time_point next_second_ = Clock::now() + std::chrono::seconds(1);
  std::chrono::seconds silence_{0};

  struct Shared;
  const std::shared_ptr<Shared> shared_;
};

}  // namespace dapdbg::runtime
