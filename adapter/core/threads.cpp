#include "adapter/core/threads.hpp"

#include <set>
#include <utility>

namespace dapdbg::core {
namespace {

using namespace std::chrono_literals;

/// A worker that lives for less than this is never shown, unless it stops.
constexpr auto kAnnounceDelay = 500ms;
constexpr auto kRefreshTimeout = 3s;
constexpr auto kSweepInterval = 1s;

Place main_thread(const Process& process) { return {process.id, process.hello.pid}; }

}  // namespace

const Thread& Threads::at(ThreadId id) const {
  const auto found = threads_.find(id);
  if (found == threads_.end()) {
    throw Error("there is no thread " + std::to_string(number(id)) + ": it may have ended");
  }
  return found->second;
}

ThreadId Threads::learn(Place place) {
  if (const auto found = by_place_.find(place); found != by_place_.end()) return found->second;
  const ThreadId id = next_id(last_id_);
  by_place_[place] = id;
  threads_[id] = {.id = id, .place = place, .name = "thread " + std::to_string(place.thread)};
  context_.observer().thread_started(id);
  if (!sweep_ && place != main_thread(processes_.at(place.process))) schedule_sweep();
  return id;
}

std::string Threads::name_without_gil(Place place, const link::PythonNames& names) const {
  const auto process = processes_.all().find(place.process);
  std::string thread =
      names.thread.empty() ? "thread " + std::to_string(place.thread) : names.thread;
  if (process == processes_.all().end()) return thread;
  const link::Hello& hello = process->second.hello;
  const bool is_main = place.thread == hello.pid;
  if (process == processes_.all().begin()) return is_main ? "MainThread" : thread;
  const std::string program = hello.program.substr(hello.program.rfind('/') + 1);
  return (names.process.empty() ? program : names.process) + " (pid " + std::to_string(hello.pid) +
         ")" + (is_main ? "" : " · " + thread);
}

void Threads::refresh(std::function<void()> done) {
  std::vector<ProcessId> everyone;
  for (const auto& [id, process] : processes_.all()) everyone.push_back(id);
  refresh_all(everyone, std::move(done));
}

void Threads::refresh(ProcessId process, std::function<void()> done) {
  refresh_all({process}, std::move(done));
}

void Threads::refresh_all(const std::vector<ProcessId>& processes, std::function<void()> done) {
  if (processes.empty()) {
    done();
    return;
  }
  struct Round {
    std::size_t awaited;
    std::function<void()> done;
  };
  const auto round = std::make_shared<Round>(Round{processes.size(), std::move(done)});
  const auto deadline = deadlines_.emplace(deadlines_.end());
  const auto finish = [this, round, deadline] {
    if (const auto report = std::exchange(round->done, nullptr)) {
      deadlines_.erase(deadline);
      report();
    }
  };
  *deadline = context_.after(kRefreshTimeout, finish);
  for (const ProcessId process : processes) {
    ask(process, [round, finish] {
      if (--round->awaited == 0) finish();
    });
  }
}

void Threads::ask(ProcessId process, std::function<void()> done) {
  const link::ThreadsQuery query{known_in(process)};
  processes_.ask({process}, query, [this, process, query, done = std::move(done)](auto result) {
    if (auto* listed = std::get_if<0>(&result)) {
      std::set<link::NativeThread> gone(query.known.begin(), query.known.end());
      for (link::ThreadInfo& info : listed->items) {
        gone.erase(info.thread);
        Thread& thread = threads_.at(learn({process, info.thread}));
        if (!info.name.empty()) {
          thread.name = std::move(info.name);
          thread.has_full_name = true;
        } else if (!thread.has_full_name) {
          thread.name = name_without_gil(thread.place, info.names);
        }
      }
      for (const link::NativeThread thread : gone) retire({process, thread});
    }
    done();
  });
}

/// Only processes with a thread that could have ended unseen are asked.
void Threads::schedule_sweep() {
  sweep_ = context_.after(kSweepInterval, [this] {
    std::set<ProcessId> doubtful;
    for (const auto& [place, id] : by_place_) {
      if (place != main_thread(processes_.at(place.process))) doubtful.insert(place.process);
    }
    if (doubtful.empty()) {
      sweep_.reset();
      return;
    }
    refresh_all({doubtful.begin(), doubtful.end()}, [this] { schedule_sweep(); });
  });
}

void Threads::retire(Place place) {
  const auto entry = by_place_.extract(place);
  if (!entry) return;
  on_exit_(entry.mapped());
  threads_.erase(entry.mapped());
  context_.observer().thread_exited(entry.mapped());
}

std::vector<link::NativeThread> Threads::known_in(ProcessId process) const {
  std::vector<link::NativeThread> known;
  for (auto each = by_place_.lower_bound({process, INT32_MIN});
       each != by_place_.end() && each->first.process == process; ++each) {
    known.push_back(each->first.thread);
  }
  return known;
}

void Threads::process_joined(const Process& process) {
  if (context_.client == nullptr) return;
  const Place place = main_thread(process);
  if (processes_.all().size() == 1) {
    learn(place);
    return;
  }
  unannounced_[process.id] = context_.after(kAnnounceDelay, [this, place] {
    unannounced_.erase(place.process);
    learn(place);
  });
}

void Threads::process_left(ProcessId process) {
  unannounced_.erase(process);
  for (const link::NativeThread thread : known_in(process)) retire({process, thread});
}

void Threads::client_attached() {
  for (const auto& [id, process] : processes_.all()) learn(main_thread(process));
}

void Threads::client_detached() {
  threads_.clear();
  by_place_.clear();
  unannounced_.clear();
  sweep_.reset();
}

}  // namespace dapdbg::core
