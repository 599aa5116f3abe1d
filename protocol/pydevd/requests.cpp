#include "protocol/pydevd/requests.hpp"

#include "protocol/pydevd/fields.hpp"
#include "protocol/pydevd/quoting.hpp"

namespace dapdbg::pydevd {
namespace {

std::string take_thread(Fields& fields) { return std::string(fields.text("thread id")); }

int take_count(Fields& fields, std::string_view what, int least) {
  const int value = fields.number(what);
  if (value >= least) return value;
  throw FieldError("the " + std::string(what) + " is " + std::to_string(value) +
                   ", but the least is " + std::to_string(least));
}

std::string take_optional_expression(Fields& fields, std::string_view what) {
  const std::string text(framing::trim(unescape_field(fields.text(what))));
  return text == "None" ? "" : text;
}

std::string take_code(Fields& fields) { return unescape_code(fields.remainder("code")); }

FrameAddress take_scope(Fields& fields) {
  FrameAddress at{take_thread(fields), std::string(fields.text("frame id"))};
  if (fields.text("scope") != "FRAME") throw FieldError("the only scope supported is FRAME");
  return at;
}

BreakpointPlace take_place(Fields& fields) {
  return {std::string(fields.text("breakpoint type")), std::string(fields.text("file")),
          take_count(fields, "line", 1)};
}

SetBreakpoint parse_set_breakpoint(Fields& fields) {
  auto place = take_place(fields);
  fields.text("function");
  return {.place = std::move(place),
          .suspend_all = fields.text("suspend policy") == "ALL",
          .condition = take_optional_expression(fields, "condition"),
          .log_expression = take_optional_expression(fields, "log expression")};
}

SetExceptionBreakpoint parse_set_exception_breakpoint(Fields& fields) {
  SetExceptionBreakpoint request;
  request.id = fields.text("exception");
  if (fields.done()) return request;  // A template engine's breakpoint has no options.
  request.condition = take_optional_expression(fields, "condition");
  fields.text("log expression");  // The stop's one message is taken by the breakpoint's id.
  request.on_raise = fields.number("on-raise flag") != 0;
  request.on_termination = fields.number("on-termination flag") != 0;
  return request;
}

GetFrame parse_get_frame(Fields& fields) {
  auto at = take_scope(fields);
  const int group = fields.done() ? 0 : take_count(fields, "variable group", 0);
  if (group > static_cast<int>(VariableGroup::kReturned)) {
    throw FieldError("there is no variable group " + std::to_string(group));
  }
  return {std::move(at), static_cast<VariableGroup>(group)};
}

GetChildren parse_get_children(Fields& fields) {
  GetChildren request;
  request.at = take_scope(fields);
  // The offset is sent only when it is not zero. A path never starts with a number.
  if (fields.peek() == "0") fields.text("variable group");
  if (framing::parse_number<int>(fields.peek())) request.offset = take_count(fields, "offset", 0);
  request.path.push_back(unescape_field(fields.text("variable")));
  while (!fields.done()) request.path.push_back(unescape_field(fields.text("child")));
  return request;
}

Evaluate parse_evaluate(Fields& fields, bool statements) {
  Evaluate request;
  request.at = take_scope(fields);
  request.statements = statements;
  request.keep_as = fields.last("temporary name");
  request.trim = fields.last("trim flag") != "0";
  request.code = take_code(fields);
  return request;
}

GetArray parse_get_array(Fields& fields) {
  GetArray request;
  request.first_row = take_count(fields, "first row", 0);
  request.first_column = take_count(fields, "first column", 0);
  request.rows = take_count(fields, "row count", -1);
  request.columns = take_count(fields, "column count", -1);
  request.format = fields.text("format");
  request.at = take_scope(fields);
  fields.text("variable group");
  request.expression = take_code(fields);
  return request;
}

}  // namespace

// The operands of a braced initializer are evaluated in order, so each takes the next field.
Request parse_request(const Message& message) {
  Fields fields(message.payload);
  switch (message.command) {
    case Command::kVersion:
      return Version{};
    case Command::kRun:
      return Run{};
    case Command::kSuspend:
      return Suspend{take_thread(fields)};
    case Command::kResume:
    case Command::kStepInto:
    case Command::kStepOver:
    case Command::kStepOut:
    case Command::kStepIntoMyCode:
      return Resume{take_thread(fields), message.command};
    case Command::kJump:
      return Jump{take_thread(fields), take_count(fields, "line", 1)};
    case Command::kSetBreakpoint:
      return parse_set_breakpoint(fields);
    case Command::kRemoveBreakpoint:
      return RemoveBreakpoint{take_place(fields)};
    case Command::kSetExceptionBreakpoint:
      return parse_set_exception_breakpoint(fields);
    case Command::kRemoveExceptionBreakpoint:
      return RemoveExceptionBreakpoint{std::string(fields.text("exception"))};
    case Command::kShowReturnValues:
      return ShowReturnValues{fields.last("flag") == "1"};
    case Command::kLoadSource:
      return LoadSource{message.payload};
    case Command::kGetFrame:
      return parse_get_frame(fields);
    case Command::kGetChildren:
      return parse_get_children(fields);
    case Command::kEvaluate:
    case Command::kExecute:
      return parse_evaluate(fields, message.command == Command::kExecute);
    case Command::kAssign:
      return Assign{take_scope(fields), std::string(fields.text("target")), take_code(fields)};
    case Command::kConsoleInput:
      return ConsoleInput{take_scope(fields), take_code(fields)};
    case Command::kGetCompletions:
      return GetCompletions{take_scope(fields), take_code(fields)};
    case Command::kInterruptConsole:
      return InterruptConsole{};
    case Command::kGetArray:
      return parse_get_array(fields);
    default:
      return Unsupported{message.command};
  }
}

}  // namespace dapdbg::pydevd
