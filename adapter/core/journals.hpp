#pragma once

#include <map>
#include <memory>

#include "adapter/core/types.hpp"

namespace dapdbg::link::journal {
struct Journal;
}

namespace dapdbg::core {

/// The journals of the job's processes on this host. protocol/link/journal.hpp reads one.
class Journals {
 public:
  /// It can be read for as long as it is held, whatever becomes of its process.
  using Shared = std::shared_ptr<const link::journal::Journal>;

  void add(ProcessId process, Shared journal) { journals_[process] = std::move(journal); }
  void remove(ProcessId process) { journals_.erase(process); }

  /// Null until the process has entered a stage. It is there to the end of `Job::leave`.
  [[nodiscard]] Shared find(ProcessId process) const {
    const auto found = journals_.find(process);
    return found != journals_.end() ? found->second : nullptr;
  }

 private:
  std::map<ProcessId, Shared> journals_;
};

}  // namespace dapdbg::core
