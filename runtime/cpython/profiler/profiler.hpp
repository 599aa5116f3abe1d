#pragma once

/// While the job is profiled, each process has a thread that samples its stacks, reads its journal,
/// and sends the adapter a `link::ProfileChunk` about twice a second. That thread never takes the
/// GIL. A new process sends sooner, so one that is killed loses at most a third of its life.
namespace dapdbg::cpython::profiler {

/// Starts or stops, as the newest config says. Any thread, with or without the GIL.
void follow_config();
/// Sends the last chunk, as the process is about to end. Needs the GIL.
void finish();

}  // namespace dapdbg::cpython::profiler
