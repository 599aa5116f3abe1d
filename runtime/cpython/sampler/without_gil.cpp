#include "runtime/cpython/sampler/without_gil.hpp"

#include "runtime/cpython/state/hook_state.hpp"
#include "runtime/cpython/state/session.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <thread>

#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/engine/json.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython {
namespace {

using namespace std::chrono_literals;
using namespace engine::json;
using snapshot::State;

constexpr auto kSamplingTime = 500ms;
/// Not a multiple of the 5 ms at which the GIL changes hands, or one thread would get every sample.
constexpr auto kSamplingInterval = 3700us;
/// Enough to get past the debugger's own frames, mostly.
constexpr std::size_t kSampledFrames = 3;
constexpr std::array kStateNames{"holdsGil", "awaitsGil", "runsWithoutGil", "blocked"};

/// Tells whose code a frame is, with no use of the caches that belong to the GIL.
class Judge {
 public:
  /// Drops the debugger's own frames from `frames`, and describes the rest.
  std::vector<link::Frame> sift(std::vector<snapshot::Frame>& frames) {
    std::erase_if(frames, [&](const snapshot::Frame& frame) {
      return file_of(frame).owner == engine::Owner::kDebugger;
    });
    std::vector<link::Frame> described;
    for (const snapshot::Frame& frame : frames) {
      const File& file = file_of(frame);
      described.push_back({.name = frame.name,
                           .path = frame.path.starts_with('/') ? frame.path : file.real_path,
                           .real_path = frame.path.starts_with('<') ? "" : file.real_path,
                           .line = frame.span.line,
                           .user_code = file.owner == engine::Owner::kUser});
    }
    return described;
  }

 private:
  struct File {
    std::string real_path;
    engine::Owner owner{};
  };

  const File& file_of(const snapshot::Frame& frame) {
    const auto [entry, is_new] = files_.try_emplace(frame.path);
    if (is_new) {
      const engine::SourceFile file{frame.path, paths_.resolve(frame.path), {}};
      entry->second = {file.real_path, hook_state().files.owner(file, *config_)};
    }
    return entry->second;
  }

  std::shared_ptr<const link::Config> config_ = session::connection() != nullptr
                                                    ? session::connection()->config()
                                                    : std::make_shared<const link::Config>();
  os::PathResolver paths_;
  std::map<std::string, File> files_;
};

std::string callee_of(const snapshot::Frame& frame) {
  return engine::callee_at(frame.path, frame.span);
}

/// Names need Python, so they are left empty, and the adapter keeps those that it has.
link::Reply list_threads(const link::ThreadsQuery& query) {
  link::ListOf<link::ThreadInfo> found{{{getpid(), ""}}};
  for (const link::NativeThread thread : query.known) {
    if (os::task_exists(thread)) found.items.push_back({thread, ""});
  }
  for (const snapshot::Thread& thread : snapshot::take(1)) found.items.push_back({thread.id, ""});
  return found;
}

link::Reply list_frames(link::NativeThread wanted) {
  for (snapshot::Thread& thread : snapshot::take(snapshot::kWholeStack)) {
    if (thread.id == wanted) return link::ListOf<link::Frame>{Judge().sift(thread.frames)};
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

std::vector<std::string> members_of(const snapshot::Frame& frame, bool is_innermost) {
  return {member("function", quote(frame.name)), member("path", quote(frame.path)),
          member("line", frame.span.line),
          member("callee", quote(is_innermost ? callee_of(frame) : ""))};
}

/// A thread that waits for the GIL wakes every few milliseconds, and then looks as if it ran
/// without it. So one that looks so is looked at again.
std::vector<snapshot::Thread> take_settled_snapshot() {
  constexpr int kMostLooks = 25;
  std::vector<snapshot::Thread> threads = snapshot::take(snapshot::kWholeStack);
  const auto any_is = [&](State state) {
    return std::ranges::count(threads, state, &snapshot::Thread::state) > 0;
  };
  for (int looks = 0;
       looks < kMostLooks && any_is(State::kHoldsGil) && any_is(State::kRunsWithoutGil); ++looks) {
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

std::string describe_stacks() {
  Judge judge;
  std::vector<std::string> threads;
  for (snapshot::Thread& thread : take_settled_snapshot()) {
    judge.sift(thread.frames);
    std::vector<std::string> frames;
    frames.reserve(thread.frames.size());
    for (const snapshot::Frame& frame : thread.frames) {
      frames.push_back(object(members_of(frame, frames.empty())));
    }
    threads.push_back(
        object({member("thread", thread.id),
                member("state", quote(kStateNames.at(static_cast<std::size_t>(thread.state)))),
                member("frames", list(frames))}));
  }
  return object({member("threads", list(threads))});
}

/// What one thread was seen doing.
class Sightings {
 public:
  void add(const snapshot::Thread& thread) {
    ++states_.at(static_cast<std::size_t>(thread.state));
    const bool works = thread.state == State::kHoldsGil || thread.state == State::kRunsWithoutGil;
    if (!works || thread.frames.empty()) return;
    const snapshot::Frame& top = thread.frames.front();
    auto& [frame, samples] =
        places_[{top.path, top.span.line, top.span.column, top.span.end_column}];
    frame = top;
    ++samples;
  }

  [[nodiscard]] std::string describe(link::NativeThread thread) const {
    std::vector<std::string> lines;
    for (const auto& [key, place] : places_) {
      std::vector<std::string> members = members_of(place.first, true);
      members.push_back(member("samples", place.second));
      lines.push_back(object(members));
    }
    std::vector<std::string> members{member("thread", thread), member("lines", list(lines))};
    for (std::size_t state = 0; state < states_.size(); ++state) {
      members.push_back(member(kStateNames.at(state), states_.at(state)));
    }
    return object(members);
  }

 private:
  std::array<int, kStateNames.size()> states_{};
  std::map<std::tuple<std::string, int, int, int>, std::pair<snapshot::Frame, int>> places_;
};

std::string sample_gil() {
  Judge judge;
  std::map<link::NativeThread, Sightings> sightings;
  int samples = 0;
  for (const auto end = std::chrono::steady_clock::now() + kSamplingTime;
       std::chrono::steady_clock::now() < end; ++samples) {
    for (snapshot::Thread& thread : snapshot::take(kSampledFrames)) {
      judge.sift(thread.frames);
      sightings[thread.id].add(thread);
    }
    std::this_thread::sleep_for(kSamplingInterval);
  }
  std::vector<std::string> threads;
  threads.reserve(sightings.size());
  for (const auto& [thread, seen] : sightings) threads.push_back(seen.describe(thread));
  return object({member("samples", samples), member("threads", list(threads))});
}

bool is_named(const link::Question& question, std::string_view name) {
  const auto* extension = std::get_if<link::ExtensionQuery>(&question.query);
  return extension != nullptr && extension->name == name;
}

}  // namespace

link::Reply answer_without_gil(const link::Question& question) {
  if (const auto* query = std::get_if<link::ThreadsQuery>(&question.query)) {
    return list_threads(*query);
  }
  const bool wants_stack = std::holds_alternative<link::StackQuery>(question.query);
  return wants_stack ? list_frames(question.thread) : blame_holder();
}

bool is_for_sampler(const link::Question& question) {
  return is_named(question, "stacks") || is_named(question, "gil");
}

link::Reply answer_by_sampling(const link::Question& question) {
  return link::Text{is_named(question, "gil") ? sample_gil() : describe_stacks()};
}

}  // namespace dapdbg::cpython
