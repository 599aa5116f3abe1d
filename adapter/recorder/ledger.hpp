#pragma once

#include <deque>

#include "adapter/recorder/failure.hpp"

namespace dapdbg::recorder {

/// Works out which of a job's failures ended it, and counts the others.
///
/// A worker's failure must be looked at where it is raised, before anybody knows whether the job
/// will survive it. So the latest failures are kept. When a top-level process ends badly, the
/// ledger follows that end back: from an exception to the one that it is a copy of, from a launcher
/// to the rank that died, and from that rank to the one that died first.
class Ledger {
 public:
  using Entry = std::shared_ptr<Failure>;
  /// How many kinds of survived failure a recording lists.
  static constexpr std::size_t kKindsKept = 8;

  /// The variables of old failures are dropped to stay under `most_bytes`.
  explicit Ledger(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Returns whether it is the first of its kind. Its facts are complete, and no more need be.
  bool add(const Entry& failure);
  /// For a death that its parent had not asked for.
  void confirm(const Entry& death);
  /// Call after a failure has got its variables.
  void trim();
  /// A top-level process says that it is exiting. Returns whether that changes the verdict.
  bool exited(core::ProcessId process, int status, double time);
  /// A sample, a batch or a task began or ended at this time.
  void note_progress(double time) { progress_ = std::max(progress_, time); }

  /// The failure that this one follows from, which may be itself.
  [[nodiscard]] Entry origin_of(const Entry& failure) const { return trace(failure).back(); }
  /// The latest death of a process, or null.
  [[nodiscard]] Entry death_of(std::int32_t pid) const;
  [[nodiscard]] bool has_room_for_kinds() const { return kinds_.size() <= kKindsKept; }

  struct Verdict {
    /// From the job's end back to its cause. If nothing has ended it, there is just one failure.
    std::vector<Entry> chain;
    bool is_survived = false;
    std::vector<recording::Survived> survived;
    std::int64_t survived_count = 0;
    /// What else failed with the cause, or after it.
    std::vector<recording::Survived> later;
    /// The processes that died at the same moment, as when a scheduler kills the whole job.
    std::vector<Entry> dead;
  };
  /// Nothing if nothing has failed.
  [[nodiscard]] std::optional<Verdict> verdict() const;

 private:
  struct Kind {
    std::string key;
    recording::Survived first;
  };

  bool count(const Entry& failure);
  [[nodiscard]] std::vector<Entry> trace(const Entry& failure) const;
  [[nodiscard]] Entry reason_for(const Failure& failure) const;
  [[nodiscard]] Entry original_of(const Failure& copy, const Original& original) const;
  [[nodiscard]] Entry open_stall() const;
  template <typename Test>
  [[nodiscard]] Entry latest_before(double time, Test test) const;

  std::size_t most_bytes_;
  std::deque<Entry> recent_;
  Entry first_;
  std::vector<Kind> kinds_;
  std::int64_t count_ = 0;
  double progress_ = 0;
  /// The chain from the latest bad end of a top-level process, and the one to go back to if that
  /// process turns out to exit well.
  std::vector<Entry> ending_;
  std::vector<Entry> earlier_ending_;
};

}  // namespace dapdbg::recorder
