#include "protocol/link/journal.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ctime>

namespace dapdbg::link::journal {
namespace {

constexpr int kMostTries = 4;

/// The writer may be at work on it, by design. Callers check afterwards whether it was.
template <typename Value>
[[gnu::no_sanitize("thread")]] Value peek(const Value& shared) {
  using Word [[gnu::may_alias]] = std::uint64_t;
  std::array<std::uint64_t, sizeof(Value) / sizeof(std::uint64_t)> words{};
  const auto* from = reinterpret_cast<const volatile Word*>(&shared);
  for (std::uint64_t& word : words) word = *from++;
  return std::bit_cast<Value>(words);
}

/// Keeps the reads before it ahead of the check that follows.
void end_peeking() { std::atomic_thread_fence(std::memory_order_acquire); }

template <std::size_t Size>
std::string text_of(const std::array<char, Size>& characters) {
  return {characters.data(), strnlen(characters.data(), Size)};
}

/// Adds the items from `first` up to `end` that are still there. Returns how many are not.
template <typename Item, std::size_t Size>
std::uint64_t copy(const Ring<Item, Size>& ring, std::uint64_t first, std::uint64_t end,
                   std::vector<Item>& into) {
  // The place after the newest may be half written.
  const auto oldest = [&] {
    const std::uint64_t count = ring.count.load(std::memory_order_acquire);
    return std::clamp(count < Size ? 0 : count - Size + 1, first, end);
  };
  if (end < first) return 0;
  const std::uint64_t from = std::max(oldest(), end - std::min<std::uint64_t>(end, Size));
  const auto before = std::ssize(into);
  for (std::uint64_t at = from; at < end; ++at) into.push_back(peek(ring.items[at % Size]));
  end_peeking();
  const std::uint64_t kept = std::max(from, oldest());
  into.erase(into.begin() + before,
             into.begin() + before + static_cast<std::ptrdiff_t>(kept - from));
  return kept - first;
}

template <std::size_t Size>
std::uint64_t read_since(const Ring<Entry, Size>& ring, std::uint64_t& position,
                         std::vector<Entry>& into) {
  const std::uint64_t end = ring.count.load(std::memory_order_acquire);
  const std::uint64_t lost = copy(ring, position, end, into);
  position = end;
  return lost;
}

std::vector<std::int64_t> indices_of(const Journal& journal, const Entry& batch) {
  std::vector<std::int64_t> indices;
  const std::uint64_t count = journal.indices.count.load(std::memory_order_acquire);
  const std::uint64_t end = count - (static_cast<std::uint32_t>(count) - batch.indices_end);
  if (copy(journal.indices, end - batch.size, end, indices) > 0) indices.clear();
  return indices;
}

std::vector<Work> describe(const Journal& journal, const std::vector<Stage>& stages,
                           const std::vector<Entry>& entries) {
  std::vector<Work> described;
  for (const Entry& entry : entries) {
    if (entry.stage >= stages.size()) continue;
    const Stage& stage = stages[entry.stage];
    described.push_back({stage.kind, name_of(stage), stage.loader, entry, {}});
    if (entry.has_indices) described.back().indices = indices_of(journal, entry);
  }
  return described;
}

/// A thread that is too quick to be caught at rest gives a mix of two neighbouring calls.
std::vector<Entry> open_in(const Track& track) {
  std::vector<Entry> open;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::uint32_t depth = track.depth.load(std::memory_order_acquire);
    open.resize(std::min<std::size_t>(depth, track.open.size()));
    for (std::size_t at = 0; at < open.size(); ++at) open[at] = peek(track.open[at]);
    end_peeking();
    const bool is_same =
        open.empty() || peek(track.open[open.size() - 1].number) == open.back().number;
    if (is_same && track.depth.load(std::memory_order_acquire) == depth) break;
  }
  return open;
}

}  // namespace

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

const char* name_of(Kind kind) {
  static constexpr std::array kNames{"sample", "item", "samples", "collate", "task",
                                     "send",   "pin",  "batch",   "wait",    "start"};
  return kNames[static_cast<std::size_t>(std::min(kind, Kind::kLast))];
}

std::string name_of(const Stage& stage) { return text_of(stage.name); }

std::vector<Stage> stages_of(const Journal& journal) {
  std::vector<Stage> stages(std::min<std::size_t>(
      journal.stage_count.load(std::memory_order_acquire), journal.stages.size()));
  for (std::size_t at = 0; at < stages.size(); ++at) {
    stages[at] = peek(journal.stages[at]);
    stages[at].kind = std::min(stages[at].kind, Kind::kLast);
  }
  return stages;
}

Summary summarize(const Journal& journal, std::size_t most_recent) {
  const Identity identity = peek(journal.identity);
  Summary summary;
  summary.name = text_of(identity.name);
  const std::vector<Stage> stages = stages_of(journal);
  const std::size_t tracks = std::min<std::size_t>(
      journal.track_count.load(std::memory_order_acquire), journal.tracks.size());
  if (identity.worker > 0) summary.worker = identity.worker - 1;
  if (identity.rank > 0) summary.rank = identity.rank - 1;
  for (std::size_t at = 0; at < tracks; ++at) {
    const Track& track = journal.tracks[at];
    ThreadSummary thread{
        track.thread.load(std::memory_order_acquire), peek(track.progress), {}, {}};
    summary.progress = std::max(summary.progress, thread.progress);
    if (thread.thread == 0) continue;
    if (const std::int64_t last = peek(track.last_sample); last != kNone) thread.last_sample = last;
    thread.open = describe(journal, stages, open_in(track));
    summary.threads.push_back(std::move(thread));
  }
  const std::uint64_t end = journal.batches.count.load(std::memory_order_acquire);
  std::vector<Entry> recent;
  copy(journal.batches, end - std::min<std::uint64_t>(end, most_recent), end, recent);
  summary.recent = describe(journal, stages, recent);
  return summary;
}

void read_batches(const Journal& journal, Cursor& cursor, std::vector<Entry>& into) {
  cursor.lost += read_since(journal.batches, cursor.batches, into);
}

void read_steps(const Journal& journal, Cursor& cursor, std::vector<Entry>& into) {
  cursor.lost += read_since(journal.steps, cursor.steps, into);
}

}  // namespace dapdbg::link::journal
