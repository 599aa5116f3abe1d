#pragma once

#include "adapter/core/job.hpp"
#include "adapter/pydevd/channel.hpp"
#include "protocol/pydevd/requests.hpp"

namespace dapdbg::pydevd {

/// The IDE's breakpoints. It adds and removes them one at a time and waits for no answer, where the
/// core takes a file's whole set and says when that is armed.
class Breakpoints {
 public:
  Breakpoints(core::Job& job, Channel& channel) : job_(job), channel_(channel) {}

  void handle(const SetBreakpoint& request);
  void handle(const RemoveBreakpoint& request);
  void handle(const SetExceptionBreakpoint& request);
  void handle(const RemoveExceptionBreakpoint& request);

  /// Calls back, perhaps at once, when every change so far is in force. Run to Cursor sets a
  /// breakpoint and resumes in one breath.
  void when_armed(std::function<void()> callback);

  /// The line breakpoint that caused a stop, if one did.
  [[nodiscard]] std::optional<SetBreakpoint> line_behind(const core::Stop& stop) const;
  /// The exception breakpoints of which one may be the cause of a stop.
  [[nodiscard]] std::vector<SetExceptionBreakpoint> exceptions_behind(const core::Stop& stop) const;

 private:
  void publish_file(const std::string& file);
  void publish_exceptions();
  void finish_change();

  core::Job& job_;
  Channel& channel_;
  std::map<std::string, std::map<int, SetBreakpoint>> files_;
  std::map<std::string, SetExceptionBreakpoint> exceptions_;
  int changes_under_way_ = 0;
  std::vector<std::function<void()>> waiting_;
};

/// The class that an exception breakpoint is for.
std::string class_of(const SetExceptionBreakpoint& breakpoint);

}  // namespace dapdbg::pydevd
