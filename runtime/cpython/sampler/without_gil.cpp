#include "runtime/cpython/sampler/without_gil.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

#include "runtime/cpython/sampler/frame_filter.hpp"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython {
namespace {

using namespace std::chrono_literals;
using snapshot::State;

constexpr auto kSamplingTime = 500ms;
/// Not a multiple of the 5 ms at which the GIL changes hands, or one thread would get every sample.
constexpr auto kSamplingInterval = 3700us;
/// Enough to get past the debugger's own frames, mostly.
constexpr std::size_t kSampledFrames = 3;

std::string callee_of(const snapshot::Frame& frame) {
  return engine::callee_at(frame.path, frame.span);
}

link::Reply list_threads(const link::ThreadsQuery& query) {
  link::ListOf<link::ThreadInfo> found{{{getpid(), ""}}};
  for (const link::NativeThread thread : query.known) {
    if (os::task_exists(thread)) found.items.push_back({thread, ""});
  }
  for (auto& [thread, names] : snapshot::names_of(snapshot::take(snapshot::kWholeStack))) {
    found.items.push_back({thread, "", std::move(names)});
  }
  return found;
}

link::Reply list_frames(link::NativeThread wanted) {
  for (snapshot::Thread& thread : snapshot::take(snapshot::kWholeStack)) {
    if (thread.id == wanted) return link::ListOf<link::Frame>{FrameFilter().apply(thread.frames)};
  }
  return link::ListOf<link::Frame>{};
}

link::Reply blame_holder() {
  std::string who = "a thread is holding the GIL in native code";
  for (const snapshot::Thread& thread : snapshot::take(1)) {
    if (thread.state != State::kHoldsGil) continue;
    const snapshot::Frame& top = thread.frames.front();
    const std::string callee = callee_of(top);
    who += (callee.empty() ? "" : ", in " + callee + "()") + ", at " + top.path + ":" +
           std::to_string(top.span.line);
  }
  return link::Failure{"no Python code can run: " + who};
}

link::SampledFrame describe(const snapshot::Frame& frame, bool is_innermost) {
  return {frame.name, frame.path, frame.span.line, is_innermost ? callee_of(frame) : ""};
}

/// A thread that waits for the GIL wakes every few milliseconds, and then looks as if it ran
/// without it. So one that looks so is looked at again.
std::vector<snapshot::Thread> take_settled_snapshot() {
  constexpr int kMostRetries = 25;
  std::vector<snapshot::Thread> threads = snapshot::take(snapshot::kWholeStack);
  const auto any_is = [&](State state) {
    return std::ranges::count(threads, state, &snapshot::Thread::state) > 0;
  };
  for (int retries = 0;
       retries < kMostRetries && any_is(State::kHoldsGil) && any_is(State::kRunsWithoutGil);
       ++retries) {
    std::this_thread::sleep_for(kSamplingInterval);
    for (const snapshot::Thread& again : snapshot::take(1)) {
      const auto first = std::ranges::find(threads, again.id, &snapshot::Thread::id);
      if (first != threads.end() && first->state == State::kRunsWithoutGil &&
          again.state == State::kAwaitsGil) {
        first->state = again.state;
      }
    }
  }
  return threads;
}

link::Reply dump_stacks(const link::StackDumpQuery& query) {
  std::vector<snapshot::Thread> threads = take_settled_snapshot();
  if (query.only != link::kNoThread) {
    std::erase_if(threads, [&](const snapshot::Thread& each) { return each.id != query.only; });
  }
  if (query.native) return with_native_frames(threads, mixed_stack::of_live_threads(threads));
  FrameFilter filter;
  link::ListOf<link::ThreadStack> stacks;
  auto names = snapshot::names_of(threads);
  for (snapshot::Thread& thread : threads) {
    filter.apply(thread.frames);
    link::ThreadStack stack{thread.id, thread.state, {}, names[thread.id]};
    for (const snapshot::Frame& frame : thread.frames) {
      stack.frames.push_back(describe(frame, stack.frames.empty()));
    }
    stacks.items.push_back(std::move(stack));
  }
  return stacks;
}

/// What one thread was seen doing.
class GilTally {
 public:
  void add(const snapshot::Thread& thread) {
    ++states_[thread.state];
    const bool works = thread.state == State::kHoldsGil || thread.state == State::kRunsWithoutGil;
    if (!works || thread.frames.empty()) return;
    const snapshot::Frame& top = thread.frames.front();
    auto& [frame, samples] =
        places_[{top.path, top.span.line, top.span.column, top.span.end_column}];
    frame = top;
    ++samples;
  }

  link::GilUse total(link::NativeThread thread) {
    link::GilUse use{.thread = thread,
                     .holds_gil = states_[State::kHoldsGil],
                     .awaits_gil = states_[State::kAwaitsGil],
                     .runs_without_gil = states_[State::kRunsWithoutGil],
                     .blocked = states_[State::kBlocked]};
    for (const auto& [key, place] : places_) {
      use.lines.push_back({describe(place.first, true), place.second});
    }
    return use;
  }

 private:
  std::map<State, int> states_;
  std::map<std::tuple<std::string, int, int, int>, std::pair<snapshot::Frame, int>> places_;
};

link::Reply profile_gil() {
  FrameFilter filter;
  std::map<link::NativeThread, GilTally> tallies;
  link::GilProfile profile;
  for (const auto end = std::chrono::steady_clock::now() + kSamplingTime;
       std::chrono::steady_clock::now() < end; ++profile.samples) {
    for (snapshot::Thread& thread : snapshot::take(kSampledFrames)) {
      filter.apply(thread.frames);
      tallies[thread.id].add(thread);
    }
    std::this_thread::sleep_for(kSamplingInterval);
  }
  for (auto& [thread, tally] : tallies) profile.threads.push_back(tally.total(thread));
  return profile;
}

}  // namespace

link::Reply answer_without_gil(const link::Question& question, const std::string& obstacle) {
  if (const auto* query = std::get_if<link::ThreadsQuery>(&question.query)) {
    return list_threads(*query);
  }
  const bool wants_stack = std::holds_alternative<link::StackQuery>(question.query);
  if (wants_stack) return list_frames(question.thread);
  return obstacle.empty() ? blame_holder() : link::Failure{obstacle};
}

bool is_for_sampler(const link::Question& question) {
  return link::holds_any<link::StackDumpQuery, link::GilQuery>(question.query);
}

link::Reply answer_by_sampling(const link::Question& question) {
  const auto* dump = std::get_if<link::StackDumpQuery>(&question.query);
  return dump != nullptr ? dump_stacks(*dump) : profile_gil();
}

link::ListOf<link::ThreadStack> with_native_frames(const std::vector<snapshot::Thread>& threads,
                                                   const mixed_stack::Stacks& stacks) {
  FrameFilter filter;
  auto names = snapshot::names_of(threads);
  link::ListOf<link::ThreadStack> described;
  for (const snapshot::Thread& thread : threads) {
    link::ThreadStack stack{thread.id, thread.state, {}, names[thread.id]};
    for (link::SampledFrame frame : stacks.at(thread.id)) {
      if (frame.kind == link::FrameKind::kPython) frame.address = 0;
      if (filter.describe(frame)) stack.frames.push_back(std::move(frame));
    }
    described.items.push_back(std::move(stack));
  }
  return described;
}

}  // namespace dapdbg::cpython
