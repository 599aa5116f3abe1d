#pragma once

#include "adapter/core/job.hpp"
#include "adapter/pydevd/channel.hpp"
#include "protocol/pydevd/requests.hpp"

namespace dapdbg::pydevd {

/// Answers the IDE's questions about a frame. The IDE names a value by its path from a variable,
/// not by a handle, so these go to handlers of their own, in dapdbg/_inspector/pycharm.
/// Each function throws if the frame is gone.
class Inspection {
 public:
  Inspection(core::Job& job, Channel& channel) : job_(job), channel_(channel) {}

  void answer(Sequence sequence, const GetFrame& request);
  void answer(Sequence sequence, const GetChildren& request);
  void answer(Sequence sequence, const Evaluate& request);
  void answer(Sequence sequence, const Assign& request);
  void answer(Sequence sequence, const ConsoleInput& request);
  void answer(Sequence sequence, const GetCompletions& request);
  void answer(Sequence sequence, const GetArray& request);
  void answer(Sequence sequence, const LoadSource& request);
  void handle(const ShowReturnValues& request) { shows_return_values_ = request.enabled; }
  void handle(const InterruptConsole& request);

  /// The text of a log expression's value, or of the error that it raised.
  void log_text(core::FrameId frame, const std::string& expression,
                std::function<void(std::string)> done);
  /// The id of the breakpoint that the frame's exception meets, or nothing.
  void match_exception(core::FrameId frame, const std::vector<SetExceptionBreakpoint>& candidates,
                       std::function<void(std::string)> done);

 private:
  core::Job& job_;
  Channel& channel_;
  bool shows_return_values_ = false;
  std::optional<core::QuestionId> console_input_;
};

/// Reads pydevd's PATHS_FROM_ECLIPSE_TO_PYTHON: `[["IDE's root", "process's root"], ...]`. Throws.
std::vector<core::PathMapping> path_mappings_from_environment();

}  // namespace dapdbg::pydevd
