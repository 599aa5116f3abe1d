#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

bool wants_hex(const Fields& arguments) { return arguments.object("format").flag("hex"); }

std::optional<core::FrameId> frame_of(const Fields& arguments) {
  const core::FrameId frame{arguments.integer("frameId", 0)};
  return core::number(frame) > 0 ? std::optional(frame) : std::nullopt;
}

/// Responses differ only in the name of the member that holds the text.
Json describe_value(const link::Variable& variable, const char* text_member) {
  Json described = {{text_member, variable.value},
                    {"type", variable.type},
                    {"variablesReference", variable.handle}};
  if (variable.indexed > 0) described["indexedVariables"] = variable.indexed;
  if (variable.lazy) described["presentationHint"]["lazy"] = true;
  if (variable.read_only) described["presentationHint"]["attributes"] = Json::array({"readOnly"});
  return described;
}

Json describe_variable(const link::Variable& variable) {
  Json described = describe_value(variable, "value");
  described["name"] = variable.name;
  if (!variable.evaluate_name.empty()) described["evaluateName"] = variable.evaluate_name;
  return described;
}

auto reply_with_value(const Request& request, const char* text_member) {
  return request.on_answer(
      [text_member](const link::Variable& value) { return describe_value(value, text_member); });
}

void scopes(Session& session, const Request& request) {
  const auto done = request.on_answer([](const link::ListOf<link::Scope>& found) {
    return Json{{"scopes", list_of(found.items, [](const link::Scope& scope) {
                   Json described = {{"name", scope.name},
                                     {"variablesReference", scope.handle},
                                     {"expensive", false}};
                   if (scope.name == "Locals") described["presentationHint"] = "locals";
                   return described;
                 })}};
  });
  const auto frame = request.arguments().id<core::FrameId>("frameId");
  request.cancels(session.job().inspection().ask_frame(frame, link::ScopesQuery{}, done));
}

void variables(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const link::VariablesQuery query{.kind = arguments.text("filter", "all"),
                                   .start = std::max(arguments.integer("start", 0), 0),
                                   .count = std::max(arguments.integer("count", 0), 0),
                                   .hex = wants_hex(arguments)};
  const auto done = request.on_answer([](const link::ListOf<link::Variable>& found) {
    return Json{{"variables", list_of(found.items, describe_variable)}};
  });
  const auto parent = arguments.id<core::ValueId>("variablesReference");
  request.cancels(session.job().inspection().ask_value(parent, query, done));
}

void set_variable(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const link::SetVariableQuery query{.name = arguments.text("name"),
                                     .expression = arguments.text("value"),
                                     .hex = wants_hex(arguments)};
  const auto parent = arguments.id<core::ValueId>("variablesReference");
  request.cancels(
      session.job().inspection().ask_value(parent, query, reply_with_value(request, "value")));
}

void set_expression(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const link::SetExpressionQuery query{.target = arguments.text("expression"),
                                       .expression = arguments.text("value"),
                                       .hex = wants_hex(arguments)};
  request.cancels(session.job().inspection().ask_frame(frame_of(arguments), query,
                                                       reply_with_value(request, "value")));
}

void evaluate(Session& session, const Request& request) {
  if (run_console_command(session, request)) return;
  const Fields arguments = request.arguments();
  const link::EvaluateQuery query{.source = arguments.text("expression"),
                                  .context = arguments.text("context", "repl"),
                                  .hex = wants_hex(arguments)};
  request.cancels(session.job().inspection().ask_frame(frame_of(arguments), query,
                                                       reply_with_value(request, "result")));
}

/// DAP counts columns in UTF-16 units.
int units_of(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  if ((value & 0xC0U) == 0x80U) return 0;
  return value >= 0xF0U ? 2 : 1;
}

std::string text_before(const std::string& text, int lines, int columns) {
  std::size_t end = 0;
  for (; end < text.size() && lines > 0; ++end) lines -= text[end] == '\n' ? 1 : 0;
  for (; end < text.size() && units_of(text[end]) <= columns; ++end) columns -= units_of(text[end]);
  return text.substr(0, end);
}

void completions(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const Client& client = session.client;
  const link::CompletionsQuery query{
      .text = text_before(arguments.text("text"),
                          arguments.integer("line", client.first_line) - client.first_line,
                          arguments.integer("column") - client.first_column)};
  const auto done = request.on_answer([](const link::ListOf<link::Completion>& found) {
    return Json{{"targets", list_of(found.items, [](const link::Completion& each) {
                   int length = 0;
                   for (const char byte : each.replaces) length += units_of(byte);
                   return Json{{"label", each.label}, {"type", each.kind}, {"length", length}};
                 })}};
  });
  request.cancels(session.job().inspection().ask_frame(frame_of(arguments), query, done));
}

}  // namespace

Handlers variable_handlers() {
  return {{"scopes", scopes},
          {"variables", variables},
          {"setVariable", set_variable},
          {"setExpression", set_expression},
          {"evaluate", evaluate},
          {"completions", completions}};
}

}  // namespace dapdbg::dap
