#include "runtime/engine/pace.hpp"

#include <algorithm>

#include "protocol/link/journal.hpp"

namespace dapdbg::engine {
namespace {

constexpr std::int64_t kMillisecond = 1'000'000;
/// The first look reads source files, which a worker that is gone so soon cannot afford.
constexpr std::int64_t kBeforeFirstLook = 60 * kMillisecond;
constexpr std::int64_t kBeforeFirstWalk = 2000 * kMillisecond;
constexpr std::int64_t kFirstInterval = 10 * kMillisecond;
/// It is reached at an age of `kLooksOfAnyProfile` times as much.
constexpr std::int64_t kSettledInterval = 40 * kMillisecond;
constexpr std::int64_t kLongestInterval = 200 * kMillisecond;
constexpr std::int64_t kLooksOfAnyProfile = 200;
constexpr std::int32_t kWorkersAtFullPace = 4;
constexpr std::int64_t kLeastLoad = 33;
constexpr std::int64_t kLeastCopied = 1 << 20;
// Each may take one part in this many of a core.
constexpr std::int64_t kLookBudget = 60;
constexpr std::int64_t kFirstWalkBudget = 100;
constexpr std::int64_t kSettledWalkBudget = 2000;

constexpr auto kRingSize =
    static_cast<std::int64_t>(std::tuple_size_v<decltype(link::journal::Journal::steps.items)>);

}  // namespace

void Pace::note_worker(std::int32_t number) { worker_ = number; }

void Pace::note_cost(std::int64_t cpu) { cost_ += (cpu - cost_) / 32; }

void Pace::note_entries(std::size_t count, std::int64_t elapsed) {
  until_ring_fills_ = count == 0 ? 0 : elapsed * kRingSize / static_cast<std::int64_t>(count);
}

void Pace::note_load(std::int64_t cpu, std::int64_t elapsed) {
  if (elapsed > 0) load_ = std::clamp<std::int64_t>(100 * cpu / elapsed, kLeastLoad, 100);
}

/// A walk takes as long as fifty looks, so only a process that is copying pages has many.
void Pace::note_walk(std::int64_t age, std::int64_t cpu, std::int64_t shared) {
  const bool may_be_copying =
      shared > kLeastCopied && (!shared_ || *shared_ - shared > kLeastCopied);
  shared_ = shared;
  const std::int64_t longest = cpu * kSettledWalkBudget;
  const std::int64_t wait =
      may_be_copying ? std::clamp(age / 4, cpu * kFirstWalkBudget, longest) : longest;
  next_walk_ = age + ((1 + worker_) * wait);
}

/// How many times as seldom.
std::int64_t Pace::crowd() const { return 1 + (worker_ / kWorkersAtFullPace); }

std::int64_t Pace::interval(std::int64_t age) const {
  if (age == 0) return kBeforeFirstLook;
  const std::int64_t by_age =
      std::clamp(age / kLooksOfAnyProfile, kFirstInterval, kSettledInterval);
  // A process that gets a part of a core, or wants no more, pays a part.
  const std::int64_t load = by_age > kFirstInterval ? load_ : 100;
  const std::int64_t by_cost = cost_ * kLookBudget * 100 / load;
  const std::int64_t wanted = std::min(std::max(by_age * crowd(), by_cost), kLongestInterval);
  if (until_ring_fills_ == 0) return wanted;
  return std::min(wanted, std::max(until_ring_fills_ / 3, 2 * kMillisecond));
}

std::int64_t Pace::chunk_length(std::int64_t age) const {
  return std::min(std::max(age / 2, 150 * kMillisecond * crowd()), 500 * kMillisecond);
}

bool Pace::is_walk_due(std::int64_t age) const {
  return age >= std::max(next_walk_, kBeforeFirstWalk * (1 + worker_));
}

}  // namespace dapdbg::engine
