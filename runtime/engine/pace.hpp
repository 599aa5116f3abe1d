#pragma once

#include <cstddef>
#include <cstdint>

namespace dapdbg::engine {

/// How often a profile looks at its process. A short profile needs many looks, and a long one must
/// cost little. Times are nanoseconds, and `age` is for how long the process has been profiled.
class Pace {
 public:
  static constexpr std::int64_t kFirstMemoryWalk = 1'000'000'000;

  /// The CPU time that a look took.
  void note_cost(std::int64_t cpu);
  /// How many entries the journal gained in that time.
  void note_entries(std::size_t count, std::int64_t elapsed);
  /// The mean time to the next look. A loader's workers do the same work, so the later ones of many
  /// look less often.
  [[nodiscard]] std::int64_t interval(std::int64_t age, std::int32_t worker) const;

  /// A process that is killed loses what it has not sent, so a young one sends sooner.
  static std::int64_t chunk_length(std::int64_t age);
  /// `cost` is the CPU time of the last walk of its page tables.
  static std::int64_t between_memory_walks(std::int64_t age, std::int64_t cost);

 private:
  std::int64_t cost_ = 0;
  std::int64_t until_ring_fills_ = 0;  ///< 0 for never.
};

}  // namespace dapdbg::engine
