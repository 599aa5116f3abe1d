#include "runtime/engine/stage_tally.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace dapdbg::engine {
namespace {

using link::EpochPart;
using link::journal::Outcome;

/// In one chunk: of batches and waits, and again of the steps inside them.
constexpr std::size_t kMostSpans = 128;
/// A shorter step is too narrow to see on a timeline.
constexpr std::int64_t kShortestStepSpan = 500'000;
/// Of each stage, in one process.
constexpr std::size_t kSlowestKept = 5;
constexpr std::size_t kMostThreads = 4096;

EpochPart part_of(const link::journal::Entry& entry) {
  if (entry.outcome == Outcome::kExhausted) return EpochPart::kEnd;
  return entry.is_first ? EpochPart::kFirst : EpochPart::kMiddle;
}

std::optional<std::int64_t> if_known(std::int64_t number) {
  return number != link::journal::kNone ? std::optional(number) : std::nullopt;
}

}  // namespace

bool StageTally::is_sample(Kind kind) {
  return kind == Kind::kSample || kind == Kind::kItem || kind == Kind::kTask;
}

std::vector<StageTally::Entry> StageTally::read(const link::journal::Journal& journal) {
  const bool is_new = std::exchange(journal_, &journal) != &journal;
  if (is_new) cursor_ = {};
  const std::uint64_t lost_before = cursor_.lost;
  entries_.clear();
  link::journal::read_batches(journal, cursor_, entries_);
  if (cursor_.lost != lost_before) {
    for (History& each : histories_) each.last_end = 0;
  }
  link::journal::read_steps(journal, cursor_, entries_);
  if (is_new) cursor_.lost = 0;  // Those were older than the profile.
  if (is_new || journal.stage_count != stages_.size()) stages_ = link::journal::stages_of(journal);
  if (is_new) histories_.clear();
  histories_.resize(stages_.size());

  std::vector<Entry> slow;
  for (const Entry& entry : entries_) {
    if (entry.stage < stages_.size() && entry.end >= start_) add(entry, slow);
  }
  return slow;
}

void StageTally::add(const Entry& entry, std::vector<Entry>& slow) {
  const Kind kind = stages_[entry.stage].kind;
  if (kind == Kind::kTask && has_task_inside(entry)) return;
  link::ProfileTotal& total = total_for(entry, kind);
  ++total.calls;
  total.time += entry.end - std::max(entry.begin, start_);
  if (kind == Kind::kBatch) total.samples += entry.begun != 0 ? entry.begun : entry.size;
  if (kind == Kind::kWait) total.between += time_since_last_wait(entry);
  if (is_sample(kind) && entry.outcome != Outcome::kExhausted && enters_slowest(entry, kind)) {
    slow.push_back(entry);
    slowest_.push_back(span_of(entry));
  }

  const bool is_step = kind < Kind::kBatch;
  if (is_step && entry.duration() < kShortestStepSpan) return;
  std::vector<link::ProfileSpan>& spans = is_step ? steps_ : batches_;
  if (spans.size() < kMostSpans) {
    spans.push_back(span_of(entry));
  } else {
    ++dropped_;
  }
}

/// As when joblib runs several of its own in one of a pool's. Those inside end first.
bool StageTally::has_task_inside(const Entry& task) {
  if (latest_tasks_.size() > kMostThreads) latest_tasks_.clear();
  std::int64_t& latest = latest_tasks_[task.thread];
  return std::exchange(latest, std::max(latest, task.begin)) > task.begin;
}

link::ProfileTotal& StageTally::total_for(const Entry& entry, Kind kind) {
  const auto microseconds = static_cast<std::uint64_t>(entry.duration() / 1000);
  const int magnitude = is_sample(kind) ? static_cast<int>(std::bit_width(microseconds)) : 0;
  const EpochPart part = part_of(entry);
  link::ProfileTotal*& total = histories_[entry.stage].total;
  if (total == nullptr || total->thread != entry.thread || total->part != part ||
      total->magnitude != magnitude) {
    const link::ProfileTotal empty{entry.stage, entry.thread, part, magnitude};
    total = &totals_.try_emplace({entry.stage, entry.thread, part, magnitude}, empty).first->second;
  }
  return *total;
}

std::int64_t StageTally::time_since_last_wait(const Entry& wait) {
  History& history = histories_[wait.stage];
  const std::int64_t last_end = std::exchange(history.last_end, wait.end);
  const bool is_same_epoch = std::exchange(history.last_epoch, wait.epoch) == wait.epoch;
  const bool follows = last_end != 0 && is_same_epoch && !wait.is_first;
  return follows ? std::max<std::int64_t>(wait.begin - last_end, 0) : 0;
}

/// A sample that is slow in every epoch takes one place.
bool StageTally::enters_slowest(const Entry& entry, Kind kind) {
  History& history = histories_[entry.stage];
  if (entry.duration() <= history.slow_enough) return false;
  std::vector<Entry>& slowest = history.slowest;
  const bool has_index = kind == Kind::kSample && entry.number != link::journal::kNone;
  auto place = has_index ? std::ranges::find(slowest, entry.number, &Entry::number) : slowest.end();
  if (place == slowest.end() && slowest.size() == kSlowestKept) {
    place = std::ranges::min_element(slowest, {}, &Entry::duration);
  }
  if (place == slowest.end()) {
    slowest.push_back(entry);
  } else if (place->duration() < entry.duration()) {
    *place = entry;
  } else {
    return false;
  }
  if (slowest.size() == kSlowestKept) {
    history.slow_enough = std::ranges::min(slowest, {}, &Entry::duration).duration();
  }
  return true;
}

bool StageTally::is_slow(const Entry& open, std::int64_t now) const {
  return now - open.begin > histories_[open.stage].slow_enough;
}

link::ProfileSpan StageTally::span_of(const Entry& entry) const {
  return {.stage = entry.stage,
          .thread = entry.thread,
          .part = part_of(entry),
          .epoch = entry.epoch,
          .batch = if_known(entry.batch),
          .number = if_known(entry.number),
          .begin = std::max(entry.begin, start_),
          .end = entry.end};
}

void StageTally::fill(link::ProfileChunk& chunk) {
  for (const link::journal::Stage& stage : stages_) {
    chunk.stages.push_back(
        {link::journal::name_of(stage.kind), stage.loader, link::journal::name_of(stage)});
  }
  for (const auto& [key, total] : std::exchange(totals_, {})) chunk.totals.push_back(total);
  for (History& each : histories_) each.total = nullptr;
  chunk.spans = std::exchange(batches_, {});
  chunk.spans.insert(chunk.spans.end(), steps_.begin(), steps_.end());
  steps_.clear();
  chunk.slowest = std::exchange(slowest_, {});
  chunk.dropped_spans = std::exchange(dropped_, 0);
  chunk.lost_calls = static_cast<std::int64_t>(std::exchange(cursor_.lost, 0));
}

}  // namespace dapdbg::engine
