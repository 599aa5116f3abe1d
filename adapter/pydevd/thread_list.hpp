#pragma once

#include "adapter/core/job.hpp"
#include "adapter/pydevd/channel.hpp"

namespace dapdbg::pydevd {

/// The threads that the IDE has been told of. It never asks for a list, and learns a thread's name
/// only from its announcement, so each is announced once its process has said what it is called.
class ThreadList {
 public:
  ThreadList(os::Loop& loop, core::Job& job, Channel& channel)
      : loop_(loop), job_(job), channel_(channel) {}

  void on_started(core::ThreadId thread);
  void on_exited(core::ThreadId thread);
  /// Announces a thread, or does so again if its name has changed, as a worker's does. The IDE
  /// then forgets the thread's frames, so it must not be showing any. Returns its id on the wire.
  const std::string& announce(core::ThreadId thread);

  [[nodiscard]] std::set<core::ThreadId> announced() const;
  /// Nothing, if it has ended: the IDE addresses threads whose end it has yet to read of.
  [[nodiscard]] std::optional<core::ThreadId> find(const std::string& id) const;

 private:
  struct Entry {
    std::string id;
    std::string name;
  };
  void announce_new_threads(core::ProcessId process);

  os::Loop& loop_;
  core::Job& job_;
  Channel& channel_;
  std::map<core::ThreadId, Entry> entries_;
  std::map<core::ProcessId, os::Ticket> naming_;
};

}  // namespace dapdbg::pydevd
