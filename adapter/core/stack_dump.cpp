#include "adapter/core/stack_dump.hpp"

#include <algorithm>

namespace dapdbg::core {
namespace {

/// For an answer that needs no GIL, only a process that is frozen takes this long.
constexpr std::chrono::seconds kSamplerTimeout{5};
/// Reading a large library's debug information takes seconds.
constexpr std::chrono::seconds kSymbolsTimeout{20};
/// Full names and waits do need the GIL, and a dump goes on without them.
constexpr std::chrono::seconds kActivityTimeout{2};

using Activities = Responses<link::Activity>;

void ask_activities(Job& job, std::function<void(Activities)> done) {
  broadcast(job, job.processes().places(), link::ActivityQuery{}, kActivityTimeout,
            std::move(done));
}

/// Only the parent knows what it awaits, and only the worker knows which sample it is on.
Waits waits_in(const Activities& activities) {
  Waits waits;
  for (const auto& parent : activities) {
    if (parent.reply() == nullptr) continue;
    for (const link::ThreadActivity& thread : parent.reply()->threads) {
      if (thread.awaits.empty()) continue;
      std::string& text = waits.awaiting[{parent.place.process, thread.thread}] = thread.awaits;
      const auto worker = std::ranges::find_if(activities, [&](const auto& each) {
        return each.process.pid == thread.awaited_pid && each.process.host == parent.process.host;
      });
      if (worker == activities.end()) continue;
      const std::string doing = worker->reply() != nullptr ? worker->reply()->doing : "";
      waits.awaited[{worker->place.process, worker->process.pid}] = doing;
      if (!doing.empty()) text += ", which is " + doing;
    }
  }
  return waits;
}

StackDump mark_parked(Job& job, Responses<link::ListOf<link::ThreadStack>> stacks) {
  std::set<Place> parked;
  for (const ThreadId thread : job.stops().parked()) parked.insert(job.threads().at(thread).place);
  StackDump dump;
  for (auto& [place, process, result] : stacks) {
    if (const auto* error = std::get_if<Error>(&result)) {
      dump.push_back({place, std::move(process), *error});
      continue;
    }
    std::vector<DumpedThread> threads;
    for (link::ThreadStack& stack : std::get<0>(result).items) {
      const bool is_parked = parked.contains({place.process, stack.thread});
      std::string name = job.threads().name_without_gil({place.process, stack.thread}, stack.names);
      threads.push_back({.stack = std::move(stack), .is_parked = is_parked});
      threads.back().name = std::move(name);
    }
    dump.push_back({place, std::move(process), std::move(threads)});
  }
  return dump;
}

void add_activities(StackDump& dump, const Activities& activities) {
  std::map<Place, std::string> names;
  for (const auto& each : activities) {
    if (each.reply() == nullptr) continue;
    for (const link::ThreadActivity& thread : each.reply()->threads) {
      names[{each.place.process, thread.thread}] = thread.name;
    }
  }
  Waits waits = waits_in(activities);
  for (auto& each : dump) {
    auto* threads = std::get_if<0>(&each.result);
    if (threads == nullptr) continue;
    for (DumpedThread& thread : *threads) {
      const Place place{each.place.process, thread.stack.thread};
      if (const auto found = names.find(place); found != names.end()) thread.name = found->second;
      thread.awaits = waits.awaiting[place];
    }
  }
}

}  // namespace

/// The stacks are read first, since asking for names takes the GIL and so changes them.
void dump_stacks(Job& job, std::function<void(const StackDump&)> done, link::StackDumpQuery query) {
  const auto name_threads = [&job, done = std::move(done)](auto stacks) {
    StackDump dump = mark_parked(job, std::move(stacks));
    ask_activities(job, [done, dump = std::move(dump)](const Activities& activities) mutable {
      add_activities(dump, activities);
      done(dump);
    });
  };
  broadcast(job, job.processes().places(), query, query.native ? kSymbolsTimeout : kSamplerTimeout,
            name_threads);
}

void profile_gil(Job& job, std::function<void(Responses<link::GilProfile>)> done) {
  broadcast(job, job.processes().places(), link::GilQuery{}, kSamplerTimeout, std::move(done));
}

void find_waits(Job& job, std::function<void(const Waits&)> done) {
  ask_activities(job, [done = std::move(done)](const Activities& all) { done(waits_in(all)); });
}

}  // namespace dapdbg::core
