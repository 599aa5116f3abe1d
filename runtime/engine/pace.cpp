#include "runtime/engine/pace.hpp"

#include <algorithm>

#include "protocol/link/journal.hpp"

namespace dapdbg::engine {
namespace {

constexpr std::int64_t kMillisecond = 1'000'000;
/// The first look reads source files, which a worker that is gone so soon cannot afford.
constexpr std::int64_t kBeforeFirstLook = 60 * kMillisecond;
constexpr std::int64_t kBeforeFirstWalk = 1000 * kMillisecond;
constexpr std::int64_t kFirstInterval = 10 * kMillisecond;
/// It is reached at an age of `kLooksOfAnyProfile` times as much.
constexpr std::int64_t kSettledInterval = 40 * kMillisecond;
constexpr std::int64_t kLongestInterval = 200 * kMillisecond;
constexpr std::int64_t kLooksOfAnyProfile = 200;
constexpr std::int32_t kWorkersAtFullPace = 4;
// Each may take one part in this many of a core.
constexpr std::int64_t kLookBudget = 200;
constexpr std::int64_t kFirstWalkBudget = 100;
constexpr std::int64_t kSettledWalkBudget = 2000;

constexpr auto kRingSize =
    static_cast<std::int64_t>(std::tuple_size_v<decltype(link::journal::Journal::steps.items)>);

}  // namespace

void Pace::note_worker(std::int32_t number) { crowd_ = 1 + (number / kWorkersAtFullPace); }

void Pace::note_cost(std::int64_t cpu) { cost_ += (cpu - cost_) / 32; }

void Pace::note_entries(std::size_t count, std::int64_t elapsed) {
  until_ring_fills_ = count == 0 ? 0 : elapsed * kRingSize / static_cast<std::int64_t>(count);
}

void Pace::note_walk(std::int64_t age, std::int64_t cpu) {
  next_walk_ =
      age + (crowd_ * std::clamp(age / 4, cpu * kFirstWalkBudget, cpu * kSettledWalkBudget));
}

std::int64_t Pace::interval(std::int64_t age) const {
  if (age == 0) return kBeforeFirstLook;
  const std::int64_t by_age =
      std::clamp(age / kLooksOfAnyProfile, kFirstInterval, kSettledInterval);
  const std::int64_t wanted =
      std::min(std::max(by_age * crowd_, cost_ * kLookBudget), kLongestInterval);
  if (until_ring_fills_ == 0) return wanted;
  return std::min(wanted, std::max(until_ring_fills_ / 3, 2 * kMillisecond));
}

std::int64_t Pace::chunk_length(std::int64_t age) const {
  return std::min(std::max(age / 2, 50 * kMillisecond * crowd_), 500 * kMillisecond);
}

bool Pace::is_walk_due(std::int64_t age) const {
  return age >= std::max(next_walk_, kBeforeFirstWalk * crowd_);
}

}  // namespace dapdbg::engine
