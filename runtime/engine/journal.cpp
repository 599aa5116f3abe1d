#include "runtime/engine/journal.hpp"

#include <algorithm>
#include <span>

namespace dapdbg::engine::journal {
namespace {

/// The last places are kept for one nameless stage of each kind.
constexpr std::size_t kNameless = static_cast<std::size_t>(Kind::kLast) + 1;

}  // namespace

std::uint8_t find_stage(Journal& journal, Kind kind, std::int32_t loader, std::string_view name) {
  decltype(Stage::name) text{};
  set_text(text, name);
  const std::span used(journal.stages.data(), journal.stage_count.load());
  const auto find = [&](bool any_loader) {
    return std::ranges::find_if(used, [&](const Stage& each) {
      return each.kind == kind && (any_loader || each.loader == loader) && each.name == text;
    });
  };
  auto found = find(false);
  // A loader that is built anew for each epoch, over a new dataset, has a new number each time.
  if (found == used.end() && used.size() >= journal.stages.size() - kNameless) {
    found = find(true);
    if (found == used.end()) {
      text = {};
      loader = 0;
      found = find(false);
    }
  }
  if (found == used.end()) {
    Stage& added = journal.stages[used.size()];
    added.kind = kind;
    added.loader = loader;
    added.name = text;
    journal.stage_count.fetch_add(1, std::memory_order_release);
  }
  return static_cast<std::uint8_t>(found - used.begin());
}

Track* claim_track(Journal& journal, std::int32_t thread) {
  for (std::uint32_t at = 0; at < journal.tracks.size(); ++at) {
    Track& track = journal.tracks[at];
    if (std::int32_t free = 0; !track.thread.compare_exchange_strong(free, thread)) continue;
    track.last_sample = kNone;
    for (std::uint32_t count = journal.track_count; count <= at;) {
      if (journal.track_count.compare_exchange_weak(count, at + 1)) break;
    }
    return &track;
  }
  return nullptr;
}

void release_track(Track& track) {
  track.depth = 0;
  track.thread = 0;
}

void add_timed(Journal& journal, const Entry& entry) {
  Stage& stage = journal.stages[entry.stage];
  Total& total = entry.is_first ? stage.first : stage.rest;
  ++total.count;
  total.nanoseconds += entry.duration();
  if (entry.duration() > stage.slow_enough) {
    *std::ranges::min_element(stage.slowest, {}, &Entry::duration) = entry;
    stage.slow_enough = std::ranges::min_element(stage.slowest, {}, &Entry::duration)->duration();
  }
  if (stage.kind >= Kind::kBatch) {
    journal.batches.append(entry);
  } else {
    journal.steps.append(entry);
  }
}

}  // namespace dapdbg::engine::journal
