// Makes CPython processes that were started without us run a snippet of Python.
//
// Everything here blocks, so call it off the event loop. It waits for the threads and processes
// that it traces or starts, so nothing else in this process may call waitpid(-1).
#pragma once

#include <sys/types.h>

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

namespace dapdbg::inject {

struct Request {
  /// Runs once in each process, with the GIL and with globals of its own, on any thread.
  std::string snippet;
  /// For each process.
  std::chrono::milliseconds timeout;
  std::stop_token cancelled;
};

struct Failure {
  pid_t pid = 0;
  std::string message;  ///< A whole sentence: "cannot attach to pid 42: it has ended".
};

/// Returns once the snippet has run in `pid`. Throws Error, whose text is a whole sentence.
void run_in_process(pid_t pid, const Request& request);

/// Runs the snippet in each Python process below `pid`, and returns those in which it could not.
std::vector<Failure> run_in_descendants(pid_t pid, const Request& request);

}  // namespace dapdbg::inject
