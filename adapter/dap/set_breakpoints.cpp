#include <algorithm>

#include "adapter/core/filters.hpp"
#include "adapter/dap/handlers.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {
namespace {

core::BreakpointRequest read_common(const Fields& fields) {
  return {.condition = fields.text("condition", ""),
          .hit_condition = fields.text("hitCondition", ""),
          .log_message = fields.text("logMessage", "")};
}

void set(Session& session, const Request& request, const std::string& path,
         const std::vector<core::BreakpointRequest>& wanted) {
  session.job().set_breakpoints(path, wanted, [request, client = session.client](const auto& set) {
    const auto describe_one = [&](const core::Breakpoint& each) { return describe(client, each); };
    request.reply({{"breakpoints", list_of(set, describe_one)}});
  });
}

void set_breakpoints(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  std::vector<core::BreakpointRequest> wanted;
  for (const Fields& each : arguments.objects("breakpoints")) {
    wanted.push_back(read_common(each));
    wanted.back().line = session.client.line_from(each.integer("line"));
  }
  if (const Json* lines = arguments.find("lines");
      lines != nullptr && !arguments.has("breakpoints")) {
    for (const Json& line : *lines) {
      const Json entry = {{"lines", line}};
      wanted.push_back({.line = session.client.line_from(Fields(entry).integer("lines"))});
    }
  }
  set(session, request, source_path(session, arguments), wanted);
}

void set_function_breakpoints(Session& session, const Request& request) {
  std::vector<core::BreakpointRequest> wanted;
  for (const Fields& each : request.arguments().objects("breakpoints")) {
    wanted.push_back(read_common(each));
    wanted.back().function = framing::trim(each.text("name"));
  }
  set(session, request, "", wanted);
}

void set_exception_breakpoints(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  std::vector<link::ExceptionFilter> filters;
  for (const std::string& name : arguments.texts("filters")) filters.push_back({name, ""});
  for (const Fields& each : arguments.objects("filterOptions")) {
    filters.push_back({each.text("filterId"), each.text("condition", "")});
  }
  const Json results = list_of(filters, [](const link::ExceptionFilter& filter) -> Json {
    if (core::find_filter(filter.name) != nullptr) return {{"verified", true}};
    return {{"verified", false}, {"message", "There is no filter `" + filter.name + "`."}};
  });
  std::ranges::reverse(filters);  // The first of a name counts, and options refine plain filters.
  session.job().set_exception_filters(
      std::move(filters), [request, results] { request.reply({{"breakpoints", results}}); });
}

void breakpoint_locations(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const int first = arguments.integer("line");
  const int last = arguments.integer("endLine", first);
  const auto done = request.on_answer([=, client = session.client](const link::CodeLines& code) {
    Json locations = Json::array();
    for (const int line : code.lines) {
      const int shown = client.line_for(line);
      if (first <= shown && shown <= last) locations.push_back({{"line", shown}});
    }
    return Json{{"breakpoints", locations}};
  });
  session.job().breakpoints().code_lines(source_path(session, arguments), done);
}

}  // namespace

Handlers breakpoint_handlers() {
  return {{"setBreakpoints", set_breakpoints},
          {"setFunctionBreakpoints", set_function_breakpoints},
          {"setExceptionBreakpoints", set_exception_breakpoints},
          {"breakpointLocations", breakpoint_locations}};
}

Json exception_filters() {
  return list_of(core::all_filters(), [](const core::Filter& filter) {
    Json described = {{"filter", filter.name},
                      {"label", filter.label},
                      {"description", filter.description},
                      {"default", filter.is_default},
                      {"supportsCondition", !filter.condition_help.empty()}};
    if (!filter.condition_help.empty()) described["conditionDescription"] = filter.condition_help;
    return described;
  });
}

Json describe(const Client& client, const core::Breakpoint& breakpoint) {
  Json described = {{"id", core::number(breakpoint.id)}, {"verified", breakpoint.verified}};
  if (breakpoint.is_pending) described["reason"] = "pending";
  if (!breakpoint.path.empty() && breakpoint.line > 0) {
    described["line"] = client.line_for(breakpoint.line);
    if (!breakpoint.path.starts_with('<')) described["source"] = describe_source(breakpoint.path);
  }
  if (!breakpoint.message.empty()) described["message"] = breakpoint.message;
  if (!breakpoint.refusal.empty()) {
    described.update({{"verified", false},
                      {"reason", "failed"},
                      {"message", "Cannot fire: " + breakpoint.refusal}});
  }
  return described;
}

}  // namespace dapdbg::dap
