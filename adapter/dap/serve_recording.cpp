// What a client may ask of a recording, which can be looked at but does not run.

#include <set>

#include "adapter/dap/handlers.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {
namespace {

/// These go to their usual handlers. Where one cannot be met, the recorded process says so.
const std::set<std::string_view> kServedAsUsual{"breakpointLocations",
                                                "cancel",
                                                "completions",
                                                "configurationDone",
                                                "disconnect",
                                                "exceptionInfo",
                                                "loadedSources",
                                                "modules",
                                                "scopes",
                                                "setBreakpoints",
                                                "setExceptionBreakpoints",
                                                "setExpression",
                                                "setVariable",
                                                "source",
                                                "stackTrace",
                                                "threads",
                                                "variables",
                                                "dapdbg/activity",
                                                "dapdbg/configure",
                                                "dapdbg/evaluateAll",
                                                "dapdbg/evaluateHere",
                                                "dapdbg/image",
                                                "dapdbg/stacks"};

const std::set<std::string_view> kMoves{"continue",     "goto",   "next",    "pause",
                                        "restartFrame", "stepIn", "stepOut", "dapdbg/continueAll"};

void refuse_to_run(Session& session, const Request& request) {
  const std::string why =
      "a recording does not run. `dapdbg replay FILE` runs its failed sample again";
  // VS Code says nothing when a button of its tool bar fails.
  if (request.command() != "evaluate") session.send_output("console", why + "\n");
  request.fail(why);
  if (!session.client.forgets_refused_stop) return;
  const core::Stops& stops = session.job().stops();
  for (const core::ThreadId thread : stops.parked()) stops.report_again(thread);
}

void refuse_for_recording(Session& /*session*/, const Request& request) {
  request.fail("`" + request.command() + "` cannot be done in a recording");
}

void evaluate_in_recording(Session& session, const Request& request) {
  const bool resumes = framing::trim(request.arguments().text("expression")) == "%continue";
  (resumes ? refuse_to_run : find_handler("evaluate"))(session, request);
}

void set_no_function_breakpoints(Session& /*session*/, const Request& request) {
  const auto unset = [](const Fields&) {
    return Json{{"verified", false}, {"message", "A recording does not run."}};
  };
  request.reply({{"breakpoints", list_of(request.arguments().objects("breakpoints"), unset)}});
}

void close_recording(Session& session, const Request& request) {
  request.reply();
  session.send_event("terminated", nullptr);
}

}  // namespace

Handler find_recording_handler(std::string_view command) {
  if (command == "evaluate") return evaluate_in_recording;
  if (command == "setFunctionBreakpoints") return set_no_function_breakpoints;
  if (command == "terminate") return close_recording;
  if (kMoves.contains(command)) return refuse_to_run;
  const Handler usual = find_handler(command);
  return usual == nullptr || kServedAsUsual.contains(command) ? usual : refuse_for_recording;
}

Json capabilities_lost_in_recording() {
  Json lost = Json::object();
  for (const char* name :
       {"supportsBreakpointLocationsRequest", "supportsGotoTargetsRequest", "supportsRestartFrame",
        "supportsRestartRequest", "supportsSetExpression", "supportsSetVariable",
        "supportsStepInTargetsRequest", "supportsValueFormattingOptions"}) {
    lost[name] = false;
  }
  return lost;
}

}  // namespace dapdbg::dap
