#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

Json capabilities() {
  Json announced = {{"exceptionBreakpointFilters", exception_filters()},
                    {"completionTriggerCharacters", Json::array({"."})}};
  for (const char* name : {
           "supportTerminateDebuggee",
           "supportsBreakpointLocationsRequest",
           "supportsCancelRequest",
           "supportsClipboardContext",
           "supportsCompletionsRequest",
           "supportsConditionalBreakpoints",
           "supportsConfigurationDoneRequest",
           "supportsDelayedStackTraceLoading",
           "supportsEvaluateForHovers",
           "supportsExceptionFilterOptions",
           "supportsExceptionInfoRequest",
           "supportsFunctionBreakpoints",
           "supportsGotoTargetsRequest",
           "supportsHitConditionalBreakpoints",
           "supportsLoadedSourcesRequest",
           "supportsLogPoints",
           "supportsModulesRequest",
           "supportsRestartFrame",
           "supportsRestartRequest",
           "supportsSetExpression",
           "supportsSetVariable",
           "supportsStepInTargetsRequest",
           "supportsTerminateRequest",
           "supportsValueFormattingOptions",
       }) {
    announced[name] = true;
  }
  return announced;
}

void initialize(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  if (session.client.is_initialized) throw core::Error("`initialize` was sent already");
  if (arguments.text("pathFormat", "path") != "path") {
    throw core::Error("dapdbg takes paths, not URIs: set `pathFormat` to \"path\"");
  }
  const std::string id = arguments.text("clientID", "");
  session.client = {.is_initialized = true,
                    .first_line = arguments.flag("linesStartAt1", true) ? 1 : 0,
                    .first_column = arguments.flag("columnsStartAt1", true) ? 1 : 0,
                    .runs_in_terminal = arguments.flag("supportsRunInTerminalRequest"),
                    .takes_invalidated = arguments.flag("supportsInvalidatedEvent"),
                    .takes_thread_events = id != "hx",
                    .forgets_refused_stop = id == "neovim",
                    .caches_thread_names = id == "vscode",
                    .prints_stop_text = id == "dapdbg-terminal"};
  request.reply(capabilities());
}

void launch(Session& session, const Request& request) {
  session.admit(request.arguments());
  session.debuggee().launch(request);
}

void attach(Session& session, const Request& request) {
  session.admit(request.arguments());
  session.debuggee().attach(request);
}

void configuration_done(Session& session, const Request& request) {
  core::Job& job = session.job();
  request.reply();
  job.start();
}

/// Changes a setting while the job runs.
void configure(Session& session, const Request& request) {
  core::Settings settings = session.job().settings();
  settings.just_my_code = request.arguments().flag("justMyCode", settings.just_my_code);
  session.job().configure(std::move(settings), [request] { request.reply(); });
}

void restart(Session& session, const Request& request) { session.debuggee().restart(request); }

void terminate(Session& session, const Request& request) {
  session.debuggee().terminate();
  request.reply();
}

void disconnect(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const bool says = arguments.has("terminateDebuggee");
  session.debuggee().leave(says ? std::optional(arguments.flag("terminateDebuggee"))
                                : std::nullopt);
  request.reply();
  session.close();
}

void cancel(Session& session, const Request& request) {
  const auto found = session.questions.find(request.arguments().integer("requestId", 0));
  if (found != session.questions.end()) session.job().processes().cancel(found->second);
  request.reply();
}

}  // namespace

Handlers lifecycle_handlers() {
  return {{"initialize", initialize},
          {"launch", launch},
          {"attach", attach},
          {"configurationDone", configuration_done},
          {"restart", restart},
          {"terminate", terminate},
          {"disconnect", disconnect},
          {"cancel", cancel},
          {"dapdbg/configure", configure}};
}

}  // namespace dapdbg::dap
