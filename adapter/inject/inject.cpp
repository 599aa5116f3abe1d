#include "adapter/inject/inject.hpp"

#include <future>
#include <optional>
#include <set>
#include <utility>

#include "adapter/inject/deadline.hpp"
#include "adapter/inject/error.hpp"
#include "adapter/inject/injected_script.hpp"
#include "adapter/inject/procfs.hpp"
#include "adapter/inject/remote_exec.hpp"
#include "adapter/inject/start_thread.hpp"
#include "adapter/inject/target.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::chrono_literals;

constexpr int kFirstVersionWithRemoteExec = 14;

/// A main thread that has run no Python for this long is taken to be blocked.
constexpr auto kRemoteExecTimeout = 300ms;

/// A worker may fork between our look at the family and its own turn, so we look again. The bound
/// keeps a job that never stops forking from holding us for ever.
constexpr int kLooksAtFamily = 3;

/// Whether the process has taken the script by way of sys.remote_exec.
bool offer_to_main_thread(pid_t pid, const InjectedScript& script, const Deadline& deadline) {
  if (!request_remote_exec(pid, script.path(), deadline)) return false;
  if (script.await_taken(deadline.within(kRemoteExecTimeout))) return true;
  withdraw_remote_exec(pid);
  return script.taken();
}

void run(pid_t pid, const Request& request) {
  if (!is_alive(pid)) throw NoInterpreter("there is no such process");
  if (const std::string process = status_field(pid, "Tgid"); process != std::to_string(pid)) {
    throw NoInterpreter("it is a thread of pid " + process);
  }
  const int version = Target(pid).minor_version();
  if (status_field(pid, "State").starts_with('T')) {
    throw Error("it is suspended. Resume it with `kill -CONT " + std::to_string(pid) + "`");
  }

  const Deadline deadline(request.timeout, request.cancelled);
  const InjectedScript script(pid, request.snippet);
  if (version < kFirstVersionWithRemoteExec || !offer_to_main_thread(pid, script, deadline)) {
    start_python_thread(pid, script.source(), deadline);
  }
  if (!script.await_outcome(deadline)) {
    throw Error(script.taken() ? "timed out while it was loading dapdbg"
                               : "timed out waiting for the GIL, which native code is holding");
  }
}

std::string describe(pid_t pid, const std::exception& error) {
  return "cannot attach to pid " + std::to_string(pid) + ": " + error.what();
}

std::optional<Failure> try_descendant(pid_t pid, const Request& request) {
  try {
    run(pid, request);
  } catch (const NoInterpreter&) {
    return std::nullopt;
  } catch (const Error& error) {
    return Failure{.pid = pid, .message = describe(pid, error)};
  }
  return std::nullopt;
}

}  // namespace

void run_in_process(pid_t pid, const Request& request) {
  try {
    run(pid, request);
  } catch (const Error& error) {
    throw Error(describe(pid, error));
  }
}

std::vector<Failure> run_in_descendants(pid_t pid, const Request& request) {
  std::vector<Failure> failures;
  std::set<pid_t> seen;
  for (int look = 0; look < kLooksAtFamily && !request.cancelled.stop_requested(); ++look) {
    // Side by side, so that the timeouts of many stuck workers do not add up.
    std::vector<std::future<std::optional<Failure>>> attempts;
    for (const pid_t descendant : descendants_of(pid)) {
      if (!seen.insert(descendant).second) continue;
      attempts.push_back(std::async(std::launch::async, try_descendant, descendant, request));
    }
    if (attempts.empty()) break;
    for (auto& attempt : attempts) {
      if (auto failure = attempt.get()) failures.push_back(std::move(*failure));
    }
  }
  return failures;
}

}  // namespace dapdbg::inject
