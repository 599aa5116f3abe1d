#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "protocol/link/fields.hpp"

/// What a recording holds. docs/recordings.md describes the file.
///
/// A member's name is its key in the file, and every later release must open that file. So add
/// members freely, with a default that means "not known", but never rename one, or change its type
/// or meaning. No struct of the link may appear here, since those change between releases.
///
/// Times are seconds since 1970 on the host's clock. Text may hold any bytes.
namespace dapdbg::recording {

/// Raise this only for a change that would make an older release misread the file.
inline constexpr std::int32_t kFormat = 1;
inline constexpr std::string_view kExtension = ".dapdbg";
/// Stands where a secret was.
inline constexpr std::string_view kMasked = "<masked>";

/// A tensor's, array's or image's data: little-endian, in row-major order, with no gaps.
struct Array {
  std::string blob;
  std::string dtype;  ///< As NumPy names it, or "bfloat16".
  std::vector<std::int64_t> shape;
  /// "CHW" or "HWC": its library's habit, for an image whose shape does not tell.
  std::string layout;
  DAPDBG_FIELDS(blob, dtype, shape, layout);
};

/// A row as a debugger shows it. A group, such as "special variables", has only name and children.
struct Variable {
  std::string name;
  std::string value;
  std::string type;
  std::string shape;
  std::string expression;  ///< What reaches it from its frame, such as `batch['x']`, if anything.
  std::vector<Variable> children;
  std::int64_t length = 0;  ///< How many items it had, recorded or not.
  bool truncated = false;   ///< It had more children than were recorded.
  bool masked = false;      ///< Its name suggests a secret, so `value` is only a placeholder.
  std::optional<Array> array;
  DAPDBG_FIELDS(name, value, type, shape, expression, children, length, truncated, masked, array);
};

struct Scope {
  std::string name;  ///< "Locals", "Globals" or "Exception".
  std::vector<Variable> variables;
  bool truncated = false;
  DAPDBG_FIELDS(name, variables, truncated);
};

struct Frame {
  std::string name;  ///< The function, or a demangled symbol.
  std::string path;  ///< Absolute, or a name such as `<string>`. A `Source` may have the same.
  std::int32_t line = 0;
  std::string code;  ///< The text of that line. Not needed where the file is among the sources.
  bool user_code = false;
  bool label = false;  ///< A heading between frames, with only a name.
  bool native = false;
  std::string library;
  std::uint64_t address = 0;
  std::vector<Scope> scopes;
  DAPDBG_FIELDS(name, path, line, code, user_code, label, native, library, address, scopes);
};

struct Thread {
  std::int32_t id = 0;  ///< The kernel's.
  std::string name;     ///< As the thread list has it, such as "DataLoader worker 0 (pid 7)".
  std::string state;    ///< "holds the GIL", "awaits the GIL", "runs without the GIL" or "blocked".
  std::vector<Frame> frames;  ///< Innermost first. A killed process has a thread with none.
  /// The rows of the Pipeline scope, such as `sample`, `batch`, `epoch` and `source`.
  std::vector<Variable> pipeline;
  std::string awaits;  ///< Such as "awaits batch 2 from worker 0, which is on sample 5".
  std::int32_t awaited_pid = 0;
  DAPDBG_FIELDS(id, name, state, frames, pipeline, awaits, awaited_pid);
};

struct Batch {
  std::string loader;
  std::optional<std::int64_t> epoch;
  std::optional<std::int64_t> batch;
  std::string worker;
  std::vector<std::string> samples;
  DAPDBG_FIELDS(loader, epoch, batch, worker, samples);
};

struct Process {
  std::int32_t pid = 0;
  std::int32_t parent_pid = 0;
  std::string program;
  std::optional<std::int32_t> rank;
  std::optional<std::int64_t> resident_bytes;  ///< For one that had ended, as last seen.
  bool ended = false;
  std::string problem;  ///< Why its threads or their stacks are missing, if they are.
  std::vector<Thread> threads;
  std::vector<Batch> recent_batches;  ///< The latest last.
  DAPDBG_FIELDS(pid, parent_pid, program, rank, resident_bytes, ended, problem, threads,
                recent_batches);
};

struct Exception {
  std::string type;
  std::string qualified_type;
  std::string message;
  std::string traceback;
  std::vector<Exception> inner;  ///< A group's members, and then its cause or context.
  DAPDBG_FIELDS(type, qualified_type, message, traceback, inner);
};

/// The values of `Cause::kind`. A reader shows any other by its `summary`.
namespace kind {
inline constexpr const char* kException = "exception";
inline constexpr const char* kCrash = "crash";  ///< A fatal signal that a handler saw.
inline constexpr const char* kKill = "kill";    ///< A process ended with no word.
inline constexpr const char* kStall = "stall";
inline constexpr const char* kSnapshot = "snapshot";
}  // namespace kind

/// Why the recording was made: the job's first failure on this host, or a snapshot.
struct Cause {
  std::string kind;
  double time = 0;
  std::string summary;  ///< One line, such as "ValueError: bad crop".
  /// The thread to look at first. For a stall, it is the one that the others wait for.
  std::int32_t pid = 0;
  std::int32_t thread = 0;
  std::optional<Exception> exception;
  std::string signal;  ///< Such as "SIGSEGV".
  std::optional<std::uint64_t> fault_address;
  std::optional<double> stalled_seconds;
  /// Nothing had ended the job. This is the first of `Recording::survived`.
  bool survived = false;
  DAPDBG_FIELDS(kind, time, summary, pid, thread, exception, signal, fault_address, stalled_seconds,
                survived);
};

/// One kind of failure that the job survived, as it first happened.
struct Survived {
  std::string summary;
  double time = 0;
  std::string path;
  std::int32_t line = 0;
  std::string sample;
  std::int64_t count = 0;
  DAPDBG_FIELDS(summary, time, path, line, sample, count);
};

struct Memory {
  std::optional<std::int64_t> oom_kills;  ///< In the job's cgroup, since recording began.
  std::optional<std::int64_t> limit_bytes;
  std::optional<std::int64_t> used_bytes;
  std::optional<std::int64_t> peak_bytes;
  std::optional<std::int64_t> shared_free_bytes;  ///< In /dev/shm.
  std::optional<std::int64_t> shared_total_bytes;
  DAPDBG_FIELDS(oom_kills, limit_bytes, used_bytes, peak_bytes, shared_free_bytes,
                shared_total_bytes);
};

struct Source {
  std::string path;
  /// Has the file's bytes, but for what was masked. Each line that lost something has `kMasked`.
  /// No digest of the original is kept, since guesses at a password could be tried against it.
  std::string blob;
  DAPDBG_FIELDS(path, blob);
};

struct Version {
  std::string name;  ///< "python", "dapdbg", or a library's.
  std::string version;
  DAPDBG_FIELDS(name, version);
};

/// Enough to tell which files in a folder belong together. It is read without the rest.
struct Manifest {
  std::string host;
  /// The same on every host of a job, such as a digest of the scheduler's id for it, or of the
  /// command. Runs with the same `job` are told apart by their times.
  std::string job;
  /// What a launcher such as `mpirun` gave the command. Each rank on a host may have its own file.
  std::optional<std::int32_t> rank;
  double started = 0;
  double written = 0;
  DAPDBG_FIELDS(host, job, rank, started, written);
};

/// JSON that the format carries and does not interpret. Empty stands for null.
struct RawJson {
  std::string text;
};

/// One host's part of a job at one moment.
struct Recording {
  Manifest manifest;
  Cause cause;
  std::vector<std::string> command;
  std::string folder;  ///< The command's working directory.
  std::string python;  ///< The interpreter's path.
  std::vector<Version> versions;
  std::vector<Process> processes;  ///< The job's first comes first.
  Memory memory;
  std::vector<Survived> survived;
  std::int64_t survived_count = 0;  ///< Of all kinds, kept or not.
  std::vector<Survived> later;      ///< What else failed along with the cause, or because of it.
  std::vector<Source> sources;
  std::int32_t depth = 0;          ///< How many levels of variables were recorded.
  std::vector<std::string> notes;  ///< A sentence for each thing that was left out, and why.
  RawJson replay;                  ///< What `dapdbg replay` needs. It may name blobs.
  /// Bytes, by names of ASCII letters, digits and `_-./`, such as "arrays/0" or "sources/0.py".
  std::map<std::string, std::string> blobs;
  /// The manifest and each blob are members of their own in the file.
  DAPDBG_FIELDS(cause, command, folder, python, versions, processes, memory, survived,
                survived_count, later, sources, depth, notes, replay);
};

}  // namespace dapdbg::recording
