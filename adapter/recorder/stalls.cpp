#include "adapter/recorder/stalls.hpp"

#include "adapter/core/broadcast.hpp"
#include "protocol/link/journal.hpp"

namespace dapdbg::recorder {
namespace {

using namespace std::chrono_literals;
namespace journal = link::journal;

constexpr double kNanoseconds = 1e9;
constexpr int kChecksPerLimit = 16;
/// On a busy host the samples are far apart, and a few may agree by chance.
constexpr int kFewestSamples = 8;
constexpr std::chrono::milliseconds kLongestInterval = 5s;

/// These two last for as long as whoever takes their result is busy.
bool may_last(journal::Kind kind) {
  return kind == journal::Kind::kSend || kind == journal::Kind::kPin;
}

/// A sample is likelier to be what is stuck than a task is, and a wait only follows from another.
int suspicion_of(journal::Kind kind) {
  if (kind == journal::Kind::kWait) return 0;
  return kind == journal::Kind::kTask ? 1 : 2;
}

struct Digests {
  std::size_t all = 0;
  std::size_t users = 0;  ///< Of the threads that are in the user's code, or have come from it.
};

Digests digests_of(const std::vector<link::ThreadStack>& threads) {
  std::string all;
  std::string users;
  for (const link::ThreadStack& thread : threads) {
    std::string text;
    for (const link::SampledFrame& frame : thread.frames)
      text += frame.function + std::to_string(frame.line);
    all += text;
    if (std::ranges::any_of(thread.frames, looks_like_users, &link::SampledFrame::path))
      users += text;
  }
  return {std::hash<std::string>()(all), std::hash<std::string>()(users)};
}

}  // namespace

StallWatch::StallWatch(core::Job& job, double seconds, Callbacks callbacks)
    : job_(job),
      limit_(static_cast<std::int64_t>(seconds * kNanoseconds)),
      callbacks_(std::move(callbacks)),
      last_stop_(journal::now()),
      last_movement_(last_stop_) {
  check();
}

void StallWatch::check() {
  const std::chrono::nanoseconds share(limit_ / kChecksPerLimit);
  const auto interval =
      std::min(std::chrono::ceil<std::chrono::milliseconds>(share), kLongestInterval);
  timer_ = job_.after(interval, [this] { check(); });

  const std::int64_t now = journal::now();
  if (job_.is_stopped() || job_.processes().all().empty()) {
    last_stop_ = now;
    return;
  }
  // A stall that a stop has interrupted is the same stall afterwards.
  if (is_stalled_) last_stop_ = 0;
  const std::optional<Stall> stall = find_stall(now);
  if (now - last_movement_ > std::chrono::nanoseconds(interval).count()) sample_stacks();
  if (std::exchange(is_stalled_, stall.has_value()) == stall.has_value()) return;
  stall ? callbacks_.stalled(*stall) : callbacks_.moved();
}

std::optional<StallWatch::Stall> StallWatch::find_stall(std::int64_t now) {
  std::vector<std::pair<std::int32_t, journal::Summary>> summaries;
  for (const auto& [id, process] : job_.processes().all()) {
    if (const core::Journals::Shared shared = job_.journals().find(id)) {
      summaries.emplace_back(process.hello.pid, journal::summarize(*shared, 0));
      last_progress_ = std::max(last_progress_, summaries.back().second.progress);
    }
  }
  if (last_progress_ > last_movement_) note_movement(last_progress_);

  std::optional<ThreadRef> suspect;
  std::pair<int, std::int64_t> best;
  for (const auto& [pid, summary] : summaries) {
    for (const journal::ThreadSummary& thread : summary.threads) {
      if (thread.open.empty() || may_last(thread.open.back().kind)) continue;
      const journal::Kind kind = thread.open.back().kind;
      // A task may be meant to last, as a monitor on a thread pool is, while other work goes on.
      const std::int64_t since = kind == journal::Kind::kTask ? last_progress_ : thread.progress;
      const std::pair rank(suspicion_of(kind), now - std::max(since, last_stop_));
      if (rank.second < limit_ || rank <= best) continue;
      best = rank;
      suspect = {pid, thread.thread};
    }
  }
  const std::int64_t idle = suspect ? best.second : now - std::max(last_movement_, last_stop_);
  if (idle < limit_ || (!suspect && still_samples_ < kFewestSamples)) return std::nullopt;
  return Stall{static_cast<double>(idle) / kNanoseconds, suspect};
}

void StallWatch::note_movement(std::int64_t time) {
  last_movement_ = time;
  still_samples_ = 0;
}

/// The user's loop may spend nearly all its time on one line, so any change there is movement. A
/// launcher or a progress bar polls, and is now and then seen at it. That takes two samples in a
/// row.
void StallWatch::sample_stacks() {
  if (std::exchange(is_sampling_, true)) return;
  core::broadcast(
      job_, job_.processes().places(), link::StackDumpQuery{}, 5s, [this](const auto& responses) {
        is_sampling_ = false;
        still_samples_ = std::min(still_samples_ + 1, kFewestSamples);
        std::map<core::ProcessId, Stacks> earlier = std::exchange(stacks_, {});
        for (const auto& each : responses) {
          const Digests now = each.reply() != nullptr ? digests_of(each.reply()->items) : Digests();
          Stacks& stacks = stacks_[each.place.process] = earlier[each.place.process];
          stacks.unusual_samples = now.all == stacks.usual ? 0 : stacks.unusual_samples + 1;
          if (stacks.unusual_samples < 2 && now.users == stacks.users) continue;
          stacks = {.usual = now.all, .users = now.users};
          note_movement(journal::now());
        }
      });
}

}  // namespace dapdbg::recorder
