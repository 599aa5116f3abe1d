#include "runtime/engine/stage_tally.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace dapdbg::engine {
namespace {

using link::EpochPart;
using link::journal::Outcome;

// In one chunk.
constexpr std::size_t kMostBatchSpans = 128;
constexpr std::size_t kMostStepSpans = 48;
/// A shorter step is too narrow to see on a timeline.
constexpr std::int64_t kShortestStepSpan = 500'000;
/// Of each stage, in one process.
constexpr std::size_t kSlowestKept = 5;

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
  if (cursor_.lost != lost_before) last_waits_.clear();
  link::journal::read_steps(journal, cursor_, entries_);
  if (is_new) cursor_.lost = 0;  // Those were older than the profile.
  if (is_new || journal.stage_count != stages_.size()) stages_ = link::journal::stages_of(journal);

  std::vector<Entry> slow;
  for (const Entry& entry : entries_) {
    if (entry.stage < stages_.size() && entry.end >= start_) add(entry, slow);
  }
  return slow;
}

void StageTally::add(const Entry& entry, std::vector<Entry>& slow) {
  const Kind kind = stages_[entry.stage].kind;
  link::ProfileTotal& total = total_for(entry, kind);
  ++total.calls;
  total.time += entry.end - std::max(entry.begin, start_);
  if (kind == Kind::kBatch) total.samples += entry.begun != 0 ? entry.begun : entry.size;
  if (kind == Kind::kWait) total.between += time_since_last_wait(entry);
  if (is_sample(kind) && entry.outcome != Outcome::kExhausted && enters_slowest(entry)) {
    slow.push_back(entry);
    slowest_.push_back(span_of(entry));
  }

  if (kind >= Kind::kBatch && batches_.size() < kMostBatchSpans) {
    batches_.push_back(span_of(entry));
  } else if (kind < Kind::kBatch && entry.duration() >= kShortestStepSpan &&
             steps_.size() < kMostStepSpans) {
    steps_.push_back(span_of(entry));
  } else {
    ++dropped_;
  }
}

link::ProfileTotal& StageTally::total_for(const Entry& entry, Kind kind) {
  const auto microseconds = static_cast<std::uint64_t>(entry.duration() / 1000);
  const int magnitude = is_sample(kind) ? static_cast<int>(std::bit_width(microseconds)) : 0;
  const EpochPart part = part_of(entry);
  return totals_
      .try_emplace({entry.stage, entry.thread, part, magnitude},
                   link::ProfileTotal{entry.stage, entry.thread, part, magnitude})
      .first->second;
}

std::int64_t StageTally::time_since_last_wait(const Entry& wait) {
  const LastWait last = std::exchange(last_waits_[wait.stage], {wait.epoch, wait.end});
  const bool follows = last.end != 0 && last.epoch == wait.epoch && !wait.is_first;
  return follows ? std::max<std::int64_t>(wait.begin - last.end, 0) : 0;
}

bool StageTally::enters_slowest(const Entry& entry) {
  std::multiset<std::int64_t>& longest = longest_[entry.stage];
  if (longest.size() == kSlowestKept) {
    if (entry.duration() <= *longest.begin()) return false;
    longest.erase(longest.begin());
  }
  longest.insert(entry.duration());
  return true;
}

bool StageTally::is_slow(const Entry& open, std::int64_t now) const {
  const auto longest = longest_.find(open.stage);
  return longest == longest_.end() || longest->second.size() < kSlowestKept ||
         now - open.begin > *longest->second.begin();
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
  chunk.spans = std::exchange(batches_, {});
  chunk.spans.insert(chunk.spans.end(), steps_.begin(), steps_.end());
  steps_.clear();
  chunk.slowest = std::exchange(slowest_, {});
  chunk.dropped_spans = std::exchange(dropped_, 0);
  chunk.lost_calls = static_cast<std::int64_t>(std::exchange(cursor_.lost, 0));
}

}  // namespace dapdbg::engine
