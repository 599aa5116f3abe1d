#pragma once

#include <cstdint>

namespace dapdbg::pydevd {

/// The first field of every line, as PyCharm numbers them. The numbers double as stop reasons.
/// The IDE may send values that are not listed.
enum class Command : std::int32_t {
  kNone = 0,
  kRun = 101,
  kThreadStarted = 103,
  kThreadEnded = 104,
  kSuspend = 105,
  kResume = 106,
  kStepInto = 107,
  kStepOver = 108,
  kStepOut = 109,
  kGetChildren = 110,
  kSetBreakpoint = 111,
  kRemoveBreakpoint = 112,
  kEvaluate = 113,
  kGetFrame = 114,
  kExecute = 115,
  kOutput = 116,
  kAssign = 117,
  kGetCompletions = 120,
  kConsoleInput = 121,
  kSetExceptionBreakpoint = 122,
  kRemoveExceptionBreakpoint = 123,
  kLoadSource = 124,
  kJump = 127,
  kRaisedException = 137,
  kGetArray = 143,
  kStepIntoMyCode = 144,
  kShowReturnValues = 146,
  kInterruptConsole = 212,
  kVersion = 501,
  kAssigned = 502,
  kError = 901,
};

}  // namespace dapdbg::pydevd
