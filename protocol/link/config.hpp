#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/fields.hpp"

namespace dapdbg::link {

/// On a line (`path` and `line`) or on entering a function (`function`).
struct Breakpoint {
  std::int32_t id = 0;
  std::string path;
  std::int32_t line = 0;
  std::string function;
  std::string condition;
  std::string log_message;  ///< If not empty, a hit logs and does not stop.
  DAPDBG_FIELDS(id, path, line, function, condition, log_message);
};

struct ExceptionFilter {
  std::string name;
  std::string condition;
  DAPDBG_FIELDS(name, condition);
};

/// Says whether files that match are the user's code. The first rule that matches wins.
struct CodeRule {
  std::string glob;
  bool include = false;
  DAPDBG_FIELDS(glob, include);
};

/// A setting that only the runtime's Python side reads.
struct Option {
  std::string name;
  std::string value;
  DAPDBG_FIELDS(name, value);
};

struct StoppedProcess {
  std::int32_t pid = 0;
  std::string host;
  DAPDBG_FIELDS(pid, host);
  bool operator==(const StoppedProcess&) const = default;
};

/// All that a process needs to know about the client's settings. It is always sent whole, so a
/// process that joins late or misses a change needs no history.
struct Config {
  std::int32_t version = 0;
  bool client = false;   ///< A client is attached.
  bool started = false;  ///< It has set its first breakpoints, so a waiting program may run.
  bool pausing = false;  ///< Every thread parks at its next line.
  bool stop_on_entry = false;
  /// A command started the job, so `__main__` may be a launcher's, which is not the job's entry.
  bool under_command = false;
  bool just_my_code = true;
  std::vector<CodeRule> rules;
  std::vector<Breakpoint> breakpoints;
  std::vector<ExceptionFilter> filters;
  std::vector<Option> options;
  /// Those with a parked thread. Time-outs are kept from running out while there are any.
  std::vector<StoppedProcess> stopped;
  /// How often the user has edited code, set a value or left a sample out, in any process.
  std::int32_t alterations = 0;
  /// Samples that every process leaves out, by keys of the runtime's choosing. They, and the file
  /// that samples are logged to when failures are skipped, outlast the client that asked.
  std::vector<std::string> skipped;
  std::string failure_log;
  // These two outlast clients as well.
  bool recording = false;  ///< Failures are written to a file.
  bool profiling = false;  ///< The journal times every stage.
  DAPDBG_FIELDS(version, client, started, pausing, stop_on_entry, under_command, just_my_code,
                rules, breakpoints, filters, options, stopped, alterations, skipped, failure_log,
                recording, profiling);

  /// Whether anybody has a use for the integrations' hooks and the journal.
  [[nodiscard]] bool is_observed() const { return client || recording || profiling; }
};

}  // namespace dapdbg::link
