#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "protocol/link/journal.hpp"
#include "protocol/link/profile.hpp"

namespace dapdbg::engine {

/// Adds up a journal's entries for a profile. However many there are, a chunk gets a few totals and
/// a bounded number of spans.
class StageTally {
 public:
  using Entry = link::journal::Entry;
  using Kind = link::journal::Kind;

  /// Calls count from `start`, and those that had ended by then are left out.
  explicit StageTally(std::int64_t start) : start_(start) {}

  /// Takes the entries that are new. Returns those that are among their stage's slowest so far.
  std::vector<Entry> read(const link::journal::Journal& journal);
  /// Whether a call that is under way has become one of its stage's slowest.
  [[nodiscard]] bool is_slow(const Entry& open, std::int64_t now) const;
  [[nodiscard]] const std::vector<link::journal::Stage>& stages() const { return stages_; }
  /// How many entries the last `read` took.
  [[nodiscard]] std::size_t last_read() const { return entries_.size(); }
  /// Moves into `chunk` what has been read since the last one.
  void fill(link::ProfileChunk& chunk);

  [[nodiscard]] link::ProfileSpan span_of(const Entry& entry) const;
  /// Whether a call is one sample, or the nearest that its library has to one.
  static bool is_sample(Kind kind);

 private:
  /// What is kept of one stage.
  struct History {
    std::int32_t last_epoch = -1;
    std::int64_t last_end = 0;
    std::vector<Entry> slowest;
    /// The shortest of those, once there are enough.
    std::int64_t slow_enough = 0;
    /// The total that it last added to, which most entries add to again.
    link::ProfileTotal* total = nullptr;
  };

  void add(const Entry& entry, std::vector<Entry>& slow);
  bool has_task_inside(const Entry& task);
  link::ProfileTotal& total_for(const Entry& entry, Kind kind);
  std::int64_t time_since_last_wait(const Entry& wait);
  bool enters_slowest(const Entry& entry, Kind kind);

  std::int64_t start_;
  const link::journal::Journal* journal_ = nullptr;
  link::journal::Cursor cursor_;
  std::vector<link::journal::Stage> stages_;
  std::vector<History> histories_;  ///< One for each stage.
  std::vector<Entry> entries_;
  std::map<std::int32_t, std::int64_t> latest_tasks_;  ///< By thread: when the latest began.

  using TotalKey = std::tuple<int, std::int32_t, link::EpochPart, int>;
  std::map<TotalKey, link::ProfileTotal> totals_;
  std::vector<link::ProfileSpan> batches_;
  std::vector<link::ProfileSpan> steps_;
  std::vector<link::ProfileSpan> slowest_;
  std::int64_t dropped_ = 0;
};

}  // namespace dapdbg::engine
