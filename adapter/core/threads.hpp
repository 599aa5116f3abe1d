#pragma once

#include <list>
#include <map>

#include "adapter/core/processes.hpp"

namespace dapdbg::core {

struct Thread {
  ThreadId id{};
  Place place;
  std::string name;
  bool has_full_name = false;  ///< Its process has given it, which takes the GIL.
};

/// The threads that the client knows of. A job may run a million callbacks on as many threads, so
/// none announces itself: a thread is learned of when it stops, or when the client asks.
class Threads {
 public:
  Threads(const Context& context, Processes& processes, std::function<void(ThreadId)> on_exit)
      : context_(context), processes_(processes), on_exit_(std::move(on_exit)) {}

  [[nodiscard]] const std::map<ThreadId, Thread>& all() const { return threads_; }
  /// Throws if there is none.
  [[nodiscard]] const Thread& at(ThreadId id) const;
  /// Announces the thread if it is new.
  ThreadId learn(Place place);

  /// As near to the full name as `names` get. They know nothing of ranks and loaders.
  [[nodiscard]] std::string name_without_gil(Place place, const link::PythonNames& names) const;

  /// Brings `all` up to date, names included. It does not wait long for a process that is frozen.
  void refresh(std::function<void()> done);
  /// The same for one process.
  void refresh(ProcessId process, std::function<void()> done);

  void process_joined(const Process& process);
  void process_left(ProcessId process);
  /// Tells a new client of each process's main thread.
  void client_attached();
  void client_detached();

 private:
  void refresh_all(const std::vector<ProcessId>& processes, std::function<void()> done);
  void ask(ProcessId process, std::function<void()> done);
  void retire(Place place);
  void schedule_sweep();
  [[nodiscard]] std::vector<link::NativeThread> known_in(ProcessId process) const;

  const Context& context_;
  Processes& processes_;
  std::function<void(ThreadId)> on_exit_;
  std::map<ThreadId, Thread> threads_;
  std::map<Place, ThreadId> by_place_;
  std::map<ProcessId, Timer> unannounced_;
  std::list<Timer> deadlines_;
  Timer sweep_;
  ThreadId last_id_{};
};

}  // namespace dapdbg::core
