// What PyCharm asks of a debuggee. Thread and frame ids are the debuggee's own, echoed back.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "protocol/pydevd/line.hpp"

namespace dapdbg::pydevd {

struct Version {};

/// The IDE has sent its initial breakpoints.
struct Run {};

struct Suspend {
  std::string thread;
};

/// Resume or one of the four steps.
struct Resume {
  std::string thread;
  Command how{};
};

struct Jump {
  std::string thread;
  int line = 0;
};

/// A line breakpoint has no id but its place.
struct BreakpointPlace {
  std::string type;  ///< `python-line`, or a template engine's or a notebook's.
  std::string file;
  int line = 0;
};

/// Every hit stops its thread, even under the policy NONE: it is the IDE that prints a log
/// expression's value and resumes. Run to Cursor is such a breakpoint too.
struct SetBreakpoint {
  BreakpointPlace place;
  bool suspend_all = false;
  std::string condition;
  std::string log_expression;
};

struct RemoveBreakpoint {
  BreakpointPlace place;
};

struct SetExceptionBreakpoint {
  std::string id;  ///< `python-` and the class's qualified name. A stop must repeat it.
  std::string condition;
  bool on_raise = false;
  bool on_termination = false;
};

struct RemoveExceptionBreakpoint {
  std::string id;
};

struct ShowReturnValues {
  bool enabled = false;
};

struct LoadSource {
  std::string file;
};

struct FrameAddress {
  std::string thread;
  std::string frame;
};

enum class VariableGroup : std::uint8_t { kNormal, kSpecial, kReturned };

struct GetFrame {
  FrameAddress at;
  VariableGroup group{};
};

struct GetChildren {
  FrameAddress at;
  int offset = 0;
  std::vector<std::string> path;  ///< Names as they were listed, from the frame's variable down.
};

struct Evaluate {
  FrameAddress at;
  std::string code;
  bool statements = false;
  bool trim = true;
  std::string keep_as;  ///< If not empty, the name under which the IDE will expand the result.
};

struct Assign {
  FrameAddress at;
  std::string target;
  std::string expression;
};

struct ConsoleInput {
  FrameAddress at;
  std::string code;
};

struct InterruptConsole {};

struct GetCompletions {
  FrameAddress at;
  std::string prefix;
};

/// A size of 0 by 0 asks for the heading alone, and -1 by -1 for everything.
struct GetArray {
  FrameAddress at;
  std::string expression;
  int first_row = 0;
  int first_column = 0;
  int rows = 0;
  int columns = 0;
  std::string format;
};

struct Unsupported {
  Command command{};
};

using Request = std::variant<Version, Run, Suspend, Resume, Jump, SetBreakpoint, RemoveBreakpoint,
                             SetExceptionBreakpoint, RemoveExceptionBreakpoint, ShowReturnValues,
                             LoadSource, GetFrame, GetChildren, Evaluate, Assign, ConsoleInput,
                             GetCompletions, GetArray, InterruptConsole, Unsupported>;

/// Throws FieldError.
Request parse_request(const Message& message);

}  // namespace dapdbg::pydevd
