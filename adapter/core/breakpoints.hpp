#pragma once

#include <map>
#include <set>

#include "adapter/core/hit_condition.hpp"
#include "adapter/core/path_map.hpp"
#include "adapter/core/processes.hpp"

namespace dapdbg::core {

/// A breakpoint as the client asks for it: on a line, or on a function.
struct BreakpointRequest {
  int line = 0;
  std::string function;
  std::string condition;
  std::string hit_condition;
  std::string log_message;
  bool operator==(const BreakpointRequest&) const = default;
};

struct Breakpoint {
  BreakpointId id{};
  std::string path;  ///< As the client spells it. Empty for a function breakpoint.
  BreakpointRequest request;
  int line = 0;  ///< Where it is, which may be below the line asked for.
  bool verified = false;
  bool is_pending = false;  ///< It is not verified only for want of a process.
  std::string message;      ///< Why it has moved, or is not verified.
  /// Absent if the request's is malformed, in which case the breakpoint is not set.
  std::optional<HitCondition> hit_condition;
  std::uint64_t hits = 0;  ///< In the whole job, where its condition held.
  /// Why a process says that it cannot fire. This outranks `verified`, until it does fire.
  std::string refusal;
  std::set<std::string> refusals_told;
};

/// The job's breakpoints. Conditions are each process's business; hits are counted here.
class Breakpoints {
 public:
  Breakpoints(const Context& context, Processes& processes, const PathMap& paths)
      : context_(context), processes_(processes), paths_(paths) {}

  /// Replaces those of a file, or with an empty path the function breakpoints. One that is asked
  /// for again keeps its id and its count. `done` is called once each has its final line.
  void replace(const std::string& path, const std::vector<BreakpointRequest>& requests,
               std::function<void(std::vector<Breakpoint>)> done);
  /// The files that no process could be asked about, for there was none.
  [[nodiscard]] const std::set<std::string>& pending_paths() const { return pending_paths_; }
  /// Places the breakpoints of one of those, and tells the client.
  void place_pending(const std::string& path, std::function<void()> done);
  void clear();
  /// Forgets hits and refusals, for a new run of the program.
  void begin_again();

  /// The lines of a file that hold code, from the first host that has the file.
  void code_lines(const std::string& path, Done<link::CodeLines> done);

  [[nodiscard]] const Breakpoint* find(BreakpointId id) const;
  /// Counts a hit, and says whether it should stop or log.
  bool admit_hit(BreakpointId id);
  /// Tells the client why it cannot fire: once for each reason, however many processes give it.
  void refuse(BreakpointId id, const std::string& reason);

  [[nodiscard]] std::vector<link::Breakpoint> for_process(const Process& process) const;
  /// The path by which the client knows a process's file, so that it opens no second copy of a file
  /// that it reaches through a symbolic link.
  [[nodiscard]] std::string client_path(const Process& process, const std::string& path,
                                        const std::string& real_path) const;

 private:
  BreakpointId reuse_or_add(const std::string& path, const BreakpointRequest& request,
                            std::vector<BreakpointId>& earlier);
  void ask_hosts(const std::string& path, std::vector<ProcessId> hosts, Done<link::CodeLines> done);
  void place(Breakpoint& breakpoint, const Result<link::CodeLines>& code);

  const Context& context_;
  Processes& processes_;
  const PathMap& paths_;
  std::map<BreakpointId, Breakpoint> breakpoints_;
  std::map<std::string, std::string> spellings_;  ///< From a real path to the client's.
  std::set<std::string> pending_paths_;
  BreakpointId last_id_{};
};

}  // namespace dapdbg::core
