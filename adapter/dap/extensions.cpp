// The `dapdbg/...` requests that go to one value, thread or frame.

#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

/// Asks whoever owns the request's `variablesReference`, `threadId` or `frameId`.
template <typename Query, typename MakeBody>
void ask_target(Session& session, const Request& request, const Query& query, MakeBody make_body) {
  const Fields arguments = request.arguments();
  core::Job& job = session.job();
  const auto done = request.on_answer(std::move(make_body));
  if (const auto value = arguments.optional_id<core::ValueId>("variablesReference")) {
    request.cancels(job.inspection().ask_value(*value, query, done));
  } else if (const auto thread = arguments.optional_id<core::ThreadId>("threadId")) {
    request.cancels(job.inspection().ask(job.threads().at(*thread).place, query, done));
  } else {
    const auto frame = arguments.optional_id<core::FrameId>("frameId");
    request.cancels(job.inspection().ask_frame(frame, query, done));
  }
}

Json describe_thread_activity(const link::ThreadActivity& thread) {
  Json described = {{"thread", thread.thread}, {"name", thread.name}};
  if (!thread.awaits.empty()) {
    described.update({{"awaits", thread.awaits}, {"awaitedPid", thread.awaited_pid}});
  }
  return described;
}

void activity(Session& session, const Request& request) {
  ask_target(session, request, link::ActivityQuery{}, [](const link::Activity& found) {
    Json described = {{"threads", list_of(found.threads, describe_thread_activity)}};
    if (!found.doing.empty()) described["doing"] = found.doing;
    return described;
  });
}

void evaluate_here(Session& session, const Request& request) {
  const link::EvaluateHereQuery query{request.arguments().text("expression")};
  ask_target(session, request, query, describe_evaluation);
}

void prepare_replay(Session& session, const Request& request) {
  ask_target(session, request, link::PrepareReplayQuery{},
             [](link::ReplayPlan plan) { return Json{{"stops", plan.stops}}; });
}

void reload_edits(Session& session, const Request& request) {
  ask_target(session, request, link::ReloadEditsQuery{},
             [](link::Nothing) { return Json::object(); });
}

}  // namespace

Handlers extension_handlers() {
  return {{"dapdbg/activity", activity},
          {"dapdbg/evaluateHere", evaluate_here},
          {"dapdbg/prepareReplay", prepare_replay},
          {"dapdbg/reloadEdits", reload_edits}};
}

void pass_to_runtime(Session& session, const Request& request) {
  const link::ExtensionQuery query{.name = request.command().substr(kExtensionPrefix.size()),
                                   .arguments = to_text(request.arguments().json())};
  ask_target(session, request, query,
             [](const link::Text& body) { return Json::parse(body.text); });
}

}  // namespace dapdbg::dap
