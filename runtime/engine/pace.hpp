#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace dapdbg::engine {

/// How often a profile looks at its process. A short profile needs many looks, and a long one must
/// cost little. Times are nanoseconds, and `age` is for how long the process has been profiled.
class Pace {
 public:
  /// A loader's workers do the same work, so the later ones of many do everything less often.
  void note_worker(std::int32_t number);
  /// The CPU time that a look took.
  void note_cost(std::int64_t cpu);
  /// The CPU time that the program took in that time.
  void note_load(std::int64_t cpu, std::int64_t elapsed);
  /// How many entries the journal gained in that time.
  void note_entries(std::size_t count, std::int64_t elapsed);
  /// The CPU time that a walk of its page tables took, and the bytes that it still shares.
  void note_walk(std::int64_t age, std::int64_t cpu, std::int64_t shared);

  /// The mean time to the next look.
  [[nodiscard]] std::int64_t interval(std::int64_t age) const;
  /// A process that is killed loses what it has not sent, so a young one sends sooner.
  [[nodiscard]] std::int64_t chunk_length(std::int64_t age) const;
  [[nodiscard]] bool is_walk_due(std::int64_t age) const;

 private:
  [[nodiscard]] std::int64_t crowd() const;

  std::int64_t worker_ = 0;
  std::int64_t load_ = 100;  ///< In percent of a core.
  std::optional<std::int64_t> shared_;
  std::int64_t cost_ = 0;
  std::int64_t next_walk_ = 0;
  std::int64_t until_ring_fills_ = 0;  ///< 0 for never.
};

}  // namespace dapdbg::engine
