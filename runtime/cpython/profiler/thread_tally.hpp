#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "protocol/link/journal.hpp"
#include "runtime/cpython/profiler/stack_reader.hpp"

namespace dapdbg::cpython {

/// Looks at every thread again and again, with no GIL, and adds up where each was and in what
/// state.
class ThreadTally {
 public:
  /// Counts what each thread is doing now for `elapsed` nanoseconds.
  void sample(const link::journal::Journal* journal, std::int64_t elapsed);
  /// The same, by what they were last seen to do. A process that is ending is only in our code.
  void repeat(std::int64_t elapsed);
  /// Moves into `chunk` what has been counted since the last one.
  void fill(link::ProfileChunk& chunk);

 private:
  using Numbers = std::vector<std::int32_t>;

  struct Thread {
    bool is_ours = false;
    std::string name;
    bool was_seen = false;  ///< Since the last chunk.
    // At the last look.
    bool is_present = false;
    bool is_believed = false;
    Numbers stages;
    Numbers frames;
    objects::Address outermost_code = nullptr;
    bool holds_gil = false;
    link::ProfileState state = link::ProfileState::kRunnable;
    std::int64_t cpu = 0;
    std::int64_t uncounted = 0;  ///< The time of looks that could not be trusted.
    // At the last chunk.
    std::int64_t reported_cpu = 0;
    std::int64_t reported_delay = 0;
  };

  Thread& thread_with(std::int32_t id);
  bool update(std::int32_t id, Thread& thread, const void* address,
              const link::journal::Journal* journal);
  void count(std::int32_t id, Thread& thread, std::int64_t elapsed);

  PeekedInterpreter interpreter_{};
  StackReader stacks_;
  std::map<std::int32_t, Thread> threads_;
  /// By thread, stages, frames, state, and whether it held the GIL.
  std::map<std::tuple<std::int32_t, Numbers, Numbers, link::ProfileState, bool>, std::int64_t>
      counts_;
};

}  // namespace dapdbg::cpython
