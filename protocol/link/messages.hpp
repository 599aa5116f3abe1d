#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/config.hpp"
#include "protocol/link/profile.hpp"
#include "protocol/link/queries.hpp"

/// The link joins the adapter to the runtime in one process. The runtime opens it with `Hello`.
namespace dapdbg::link {

/// Both ends must agree on this. Raise it with any change to the bytes after a release. `Hello`
/// and `Refusal` come first and never change, so that a mismatch can always be reported.
inline constexpr std::int32_t kVersion = 3;

struct Hello {
  std::int32_t version = kVersion;
  std::string token;
  std::int32_t pid = 0;
  std::int32_t parent_pid = 0;
  std::string host;
  std::string program;
  std::string folder;  ///< The working directory that the process started in.
  DAPDBG_FIELDS(version, token, pid, parent_pid, host, program, folder);
};

/// In place of `Hello`, from an interpreter that has no runtime. Python code writes these bytes
/// (_base/undebugged.py), so they never change either. It waits until the link is closed.
struct Undebugged {
  std::string token;
  std::string explanation;
  DAPDBG_FIELDS(token, explanation);
};

/// In place of `Hello`, for a command that starts Python processes. It is answered with an empty
/// `Config`, takes `Kill`, and is open until the command ends. See adapter/launch/command.hpp.
struct Command {
  std::int32_t version = kVersion;
  std::string token;
  std::int32_t pid = 0;
  std::string host;
  std::string name;
  bool leads_group = false;  ///< `Kill` then reaches its whole process group.
  bool waits_for_client = false;
  DAPDBG_FIELDS(version, token, pid, host, name, leads_group, waits_for_client);
};

struct Refusal {
  std::string reason;
  DAPDBG_FIELDS(reason);
};

/// Sent by a runtime while it has a thread parked, and echoed by the adapter.
struct Heartbeat {
  DAPDBG_FIELDS();
};

/// The hooks now follow the `Config` with this version.
struct Applied {
  std::int32_t version = 0;
  DAPDBG_FIELDS(version);
};

enum class StopReason : std::uint8_t {
  kBreakpoint,
  kFunctionBreakpoint,
  kCall,  ///< The program called `breakpoint()`.
  kStep,
  kPause,
  kEntry,
  kException,
  kJump,
  kRestart,
  /// The thread waits in the handler of a fatal signal, and any `Resume` passes the signal on. No
  /// Python code can run, so its process answers only about threads, stacks, scopes, variables
  /// and the "exception", and evaluates only names.
  kCrash,
  kLast = kCrash
};

/// A thread has parked. It stays parked until `Resume`, or until the client or the link is gone.
struct Stopped {
  NativeThread thread = kNoThread;
  StopReason reason = StopReason::kPause;
  std::vector<std::int32_t> breakpoints;  ///< Those whose condition holds.
  bool ends_step = false;                 ///< A step would have stopped here too.
  std::string filter;                     ///< The exception filter that matched.
  std::string text;
  std::string advice;       ///< What the user can do from here.
  std::string identity;     ///< What its exception has in common with a copy in another process.
  std::string original;     ///< If its exception is such a copy, text with the original's identity.
  std::int32_t signal = 0;  ///< Of a crash.
  bool for_client = true;   ///< Otherwise only the recorder wants it.
  std::string facts;        ///< For the recorder, if an exception is a failure: a JSON object.
  DAPDBG_FIELDS(thread, reason, breakpoints, ends_step, filter, text, advice, identity, original,
                signal, for_client, facts);
};

/// A thread runs on unasked: Ctrl-C ended its stop, or its step has nowhere left to stop.
struct Running {
  NativeThread thread = kNoThread;
  DAPDBG_FIELDS(thread);
};

enum class Motion : std::uint8_t {
  kContinue,
  kStepOver,
  kStepIn,
  kStepOut,
  kCarryOn,  ///< The stop is not wanted after all: go on, with the step that it interrupted.
  kLast = kCarryOn
};

struct Resume {
  NativeThread thread = kNoThread;
  Motion motion = Motion::kContinue;
  std::optional<CallSite> target;  ///< For a step in: the one call to enter.
  DAPDBG_FIELDS(thread, motion, target);
};

struct Question {
  std::int32_t id = 0;
  NativeThread thread = kNoThread;
  Query query;
  DAPDBG_FIELDS(id, thread, query);
};

struct Answer {
  std::int32_t id = 0;
  Reply reply;
  DAPDBG_FIELDS(id, reply);
};

/// Nobody waits for this question's answer any more.
struct Cancel {
  std::int32_t id = 0;
  DAPDBG_FIELDS(id);
};

struct Output {
  std::string category;  ///< "stdout", "stderr", "console" or "important".
  std::string text;
  std::int32_t logpoint = 0;  ///< The breakpoint that logged it, if any.
  std::string once;           ///< If not empty, only the job's first output with this key shows.
  DAPDBG_FIELDS(category, text, logpoint, once);
};

/// News from the runtime's Python side that the link has no struct for.
struct Notice {
  std::string name;
  std::string body;  ///< A JSON object.
  DAPDBG_FIELDS(name, body);
};

/// Something that dapdbg cannot do in this job. Each client hears of it once, whenever it comes.
struct Warning {
  std::string text;
  std::string key;  ///< Of the warnings with the same key, only the first is kept.
  DAPDBG_FIELDS(text, key);
};

/// The user has changed what the job computes. See `Config::alterations`.
struct Altered {
  std::string skipped;      ///< If not empty, one more for `Config::skipped`.
  std::string failure_log;  ///< If not empty, the new `Config::failure_log`.
  DAPDBG_FIELDS(skipped, failure_log);
};

/// A breakpoint cannot fire in this process.
struct BreakpointRefused {
  std::int32_t breakpoint = 0;
  std::string reason;  ///< A clause, such as "numba compiles this function".
  DAPDBG_FIELDS(breakpoint, reason);
};

/// The program has called `stoptrace()`.
struct DisconnectRequest {
  DAPDBG_FIELDS();
};

/// Comes with the descriptor of the process's journal (journal.hpp), on a local link only.
struct JournalShared {
  DAPDBG_FIELDS();
};

struct Exiting {
  std::int32_t status = 0;
  DAPDBG_FIELDS(status);
};

/// Answers `Exiting` in a recorded job. Whatever ends with the job, such as its container, may end
/// the adapter too, so the process waits until the recording is on disk and has been reported.
struct MayExit {
  DAPDBG_FIELDS();
};

/// Asks the process to send itself a signal, which works across hosts.
struct Kill {
  std::int32_t signal = 0;
  DAPDBG_FIELDS(signal);
};

using ToAdapter = std::variant<Hello, Undebugged, Command, Heartbeat, Applied, Stopped, Running,
                               Answer, Output, Notice, Warning, Altered, BreakpointRefused,
                               DisconnectRequest, Exiting, JournalShared, ProfileChunk>;
using ToRuntime = std::variant<Refusal, Heartbeat, Config, Resume, Question, Cancel, Kill, MayExit>;

}  // namespace dapdbg::link
