#include "adapter/pydevd/thread_list.hpp"

#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {

void ThreadList::on_started(core::ThreadId thread) {
  const core::ProcessId process = job_.threads().at(thread).place.process;
  // Later, so that threads that are found together cost one question.
  naming_[process] = loop_.after({}, [this, process] {
    naming_.erase(process);
    if (!job_.processes().all().contains(process)) return;
    job_.threads().refresh(process, [this, process] { announce_new_threads(process); });
  });
}

void ThreadList::announce_new_threads(core::ProcessId process) {
  for (const auto& [id, thread] : job_.threads().all()) {
    if (thread.place.process == process && !entries_.contains(id)) announce(id);
  }
}

void ThreadList::on_exited(core::ThreadId thread) {
  if (const auto entry = entries_.extract(thread)) {
    channel_.send(thread_ended_event(entry.mapped().id));
  }
}

const std::string& ThreadList::announce(core::ThreadId thread) {
  const core::Thread& known = job_.threads().at(thread);
  Entry& entry = entries_[thread];
  if (entry.id.empty() || entry.name != known.name) {
    const int pid = job_.processes().at(known.place.process).hello.pid;
    entry.id = "pid_" + std::to_string(pid) + "_id_" + std::to_string(core::number(thread));
    entry.name = known.name;
    channel_.send(thread_started_event(entry.id, entry.name));
  }
  return entry.id;
}

std::set<core::ThreadId> ThreadList::announced() const {
  std::set<core::ThreadId> threads;
  for (const auto& [thread, entry] : entries_) threads.insert(thread);
  return threads;
}

std::optional<core::ThreadId> ThreadList::find(const std::string& id) const {
  for (const auto& [thread, entry] : entries_) {
    if (entry.id == id) return thread;
  }
  return std::nullopt;
}

}  // namespace dapdbg::pydevd
