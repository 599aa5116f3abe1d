#include "runtime/engine/line_visits.hpp"

#include <algorithm>
#include <utility>

namespace dapdbg::engine {
namespace {

/// Frames are not followed to their end. Their addresses repeat, so this is seldom reached.
constexpr std::size_t kMostFrames = 65536;

}  // namespace

bool LineVisits::arrive(const void* frame, int offset) {
  if (last_offsets_.size() >= kMostFrames) last_offsets_.clear();
  const auto [entry, is_first] = last_offsets_.try_emplace(frame, offset);
  const int last = std::exchange(entry->second, offset);
  if (is_first || offset <= last) return true;

  // Within one pass over a statement, control only moves forward to a later run.
  const auto run_at = [&](int place) {
    return std::ranges::find_if(
        runs_, [&](const Run& each) { return each.begin <= place && place < each.end; });
  };
  const auto run = run_at(offset);
  const auto previous = run_at(last);
  return run == runs_.end() || previous == runs_.end() || run == previous || previous->finishes ||
         (run->restarts && offset == run->begin);
}

}  // namespace dapdbg::engine
