#include "runtime/cpython/profiler/thread_tally.hpp"

#include "runtime/cpython/capi/internals.h"

#include <algorithm>
#include <span>

#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/os/memory.h"
#include "runtime/os/tasks.hpp"
#include "runtime/os/usage.hpp"

namespace dapdbg::cpython {
namespace {

using link::ProfileState;

/// Freed memory can hold a list with no end.
constexpr int kMostThreadStates = 16384;

ProfileState state_of(std::int32_t thread, const PeekedInterpreter& interpreter) {
  const os::Sleep sleep = os::sleep_of(thread);
  if (!sleep.is_asleep) return ProfileState::kRunnable;
  const auto gil = reinterpret_cast<std::uintptr_t>(interpreter.gil);
  return sleep.futex - gil < interpreter.gil_size ? ProfileState::kAwaitsGil
                                                  : ProfileState::kAsleep;
}

std::vector<std::int32_t> stages_of(std::int32_t thread, const link::journal::Journal* journal) {
  std::vector<std::int32_t> stages;
  if (journal == nullptr) return stages;
  const std::span used(journal->tracks.data(), journal->track_count.load());
  const auto track =
      std::ranges::find_if(used, [&](const auto& each) { return each.thread == thread; });
  link::journal::Track copy{};
  if (track == used.end() || !dapdbg_read_memory(&*track, &copy, sizeof copy)) return stages;
  for (const link::journal::Entry& entry : std::span(copy.open).first(copy.depth)) {
    stages.push_back(entry.stage);
  }
  return stages;
}

}  // namespace

void ThreadTally::sample(const link::journal::Journal* journal, std::int64_t elapsed) {
  if (!dapdbg_layouts.frames) return;
  dapdbg_peek_interpreter(&interpreter_);
  for (auto& [id, thread] : threads_) thread.is_present = false;
  PeekedThread peeked{};
  const void* address = interpreter_.first_thread;
  for (int seen = 0; seen < kMostThreadStates && dapdbg_peek_thread(address, &peeked);
       ++seen, address = peeked.next) {
    const std::int32_t id = peeked.frame != nullptr ? os::task_of(peeked.pthread) : 0;
    if (id <= 0) continue;
    Thread& thread = thread_with(id);
    thread.was_seen = true;
    if (thread.is_ours) continue;
    thread.is_present = update(id, thread, address, journal);
    count(id, thread, elapsed);
  }
}

void ThreadTally::repeat(std::int64_t elapsed) {
  for (auto& [id, thread] : threads_) count(id, thread, elapsed);
}

void ThreadTally::count(std::int32_t id, Thread& thread, std::int64_t elapsed) {
  if (thread.frames.empty()) return;
  thread.uncounted += elapsed;
  if (!thread.is_present) return;
  counts_[{id, thread.stages, thread.frames, thread.state, thread.holds_gil}] +=
      std::exchange(thread.uncounted, 0);
}

ThreadTally::Thread& ThreadTally::thread_with(std::int32_t id) {
  const auto [entry, is_new] = threads_.try_emplace(id);
  if (is_new) {
    entry->second = {.is_ours = os::is_our_task(id),
                     .reported_cpu = os::cpu_time_of(id),
                     .reported_delay = os::run_delay_of(id)};
  }
  return entry->second;
}

/// A thread that has not run since the last look has the same stack, and most threads have not.
/// It may have been woken, though, which matters while it is at work. False if the stack may have
/// been cut short by a return, or if the thread has moved to another stage meanwhile.
bool ThreadTally::update(std::int32_t id, Thread& thread, const void* address,
                         const link::journal::Journal* journal) {
  const std::int64_t cpu = os::cpu_time_of(id);
  const bool has_run = std::exchange(thread.cpu, cpu) != cpu;
  const bool is_stale = has_run || thread.frames.empty() || !thread.is_believed;
  thread.holds_gil = address == interpreter_.gil_holder;
  if (is_stale || !thread.stages.empty()) thread.state = state_of(id, interpreter_);
  if (!is_stale) return true;

  thread.stages = stages_of(id, journal);
  const auto read = [&] {
    PeekedThread peeked{};
    return stacks_.read(dapdbg_peek_thread(address, &peeked) ? peeked.frame : nullptr);
  };
  StackReader::Stack stack = read();
  thread.frames = std::move(stack.frames);
  if (thread.name.empty()) {
    thread.name = snapshot::read_string(dapdbg_peek_attribute(stack.starter, "_name"));
  }
  // A new outermost frame must be seen twice.
  const bool is_whole = stack.outermost_code == thread.outermost_code ||
                        stack.outermost_code == read().outermost_code;
  if (is_whole) thread.outermost_code = stack.outermost_code;
  thread.is_believed = is_whole && stages_of(id, journal) == thread.stages;
  return thread.is_believed;
}

void ThreadTally::fill(link::ProfileChunk& chunk) {
  std::map<std::int32_t, std::int32_t> places;  // In the chunk, of the reader's frames.
  for (const auto& [key, time] : std::exchange(counts_, {})) {
    auto [thread, stages, frames, state, holds_gil] = key;
    for (std::int32_t& frame : frames) {
      const auto [place, is_new] =
          places.try_emplace(frame, static_cast<std::int32_t>(places.size()));
      if (is_new) chunk.frames.push_back(stacks_.frame(frame));
      frame = place->second;
    }
    chunk.counts.push_back({thread, std::move(stages), std::move(frames), state, holds_gil, time});
  }

  // A native thread has no frames between two callbacks.
  std::erase_if(threads_, [](const auto& each) {
    return !each.second.was_seen && !os::task_exists(each.first);
  });
  const bool has_renumbered = stacks_.tidy();
  for (auto& [id, thread] : threads_) {
    thread.was_seen = false;
    if (has_renumbered) thread.frames.clear();
    if (thread.is_ours) continue;
    const std::int64_t cpu = std::max(thread.cpu - thread.reported_cpu, std::int64_t{0});
    const std::int64_t delay =
        cpu > 0 ? std::max(os::run_delay_of(id) - thread.reported_delay, std::int64_t{0}) : 0;
    thread.reported_cpu += cpu;
    thread.reported_delay += delay;
    chunk.threads.push_back({id, thread.name, cpu, delay});
  }
}

}  // namespace dapdbg::cpython
