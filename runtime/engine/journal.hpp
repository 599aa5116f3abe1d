#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>

namespace dapdbg::engine {

/// What one worker has begun lately: a ring in shared memory, which its parent can read after it
/// has been killed. It has one writer. runtime/python/dapdbg/_pipeline/journal.py maps and reads
/// it.
struct Journal {
  enum class Stage : std::int64_t { kSample = 1, kItem, kBatch };
  static constexpr std::int64_t kUnknown = -1;

  struct Entry {
    std::int64_t nanoseconds;  ///< On the host's monotonic clock.
    Stage stage;
    std::int64_t batch;
    std::int64_t number;  ///< A sample's index, or how many items came before.
  };

  std::atomic<std::int64_t> count;
  // The worker sets these two as it begins a batch.
  std::int64_t batch;
  std::int64_t next_item;
  std::array<Entry, 255> entries;

  void append(Stage stage, std::int64_t index) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t written = count.load(std::memory_order_relaxed);
    entries[static_cast<std::size_t>(written) % entries.size()] = {
        (now.tv_sec * 1'000'000'000) + now.tv_nsec, stage, batch,
        stage == Stage::kItem ? next_item++ : index};
    count.store(written + 1, std::memory_order_release);
  }
};

}  // namespace dapdbg::engine
