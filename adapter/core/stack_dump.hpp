#pragma once

#include "adapter/core/broadcast.hpp"

/// What every thread of the job is doing. None of this stops a thread or needs a client.
namespace dapdbg::core {

struct DumpedThread {
  link::ThreadStack stack;
  bool is_parked = false;
  std::string name;    ///< Empty, as is `awaits`, if the process's GIL is stuck.
  std::string awaits;  ///< As in `Waits::awaiting`.
};
using StackDump = Responses<std::vector<DumpedThread>>;

void dump_stacks(Job& job, std::function<void(const StackDump&)> done,
                 link::StackDumpQuery query = {});

/// Samples who holds and who awaits each process's GIL.
void profile_gil(Job& job, std::function<void(Responses<link::GilProfile>)> done);

/// Which threads wait for a worker's batch.
struct Waits {
  /// Such as "awaits batch 2 from worker 0, which is on sample 5".
  std::map<Place, std::string> awaiting;
  /// The main threads of those workers, each with its "on sample 5" if that is known.
  std::map<Place, std::string> awaited;
};

void find_waits(Job& job, std::function<void(const Waits&)> done);

}  // namespace dapdbg::core
