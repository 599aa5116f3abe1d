#include "adapter/core/replay.hpp"
#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

core::ThreadId thread_of(const Request& request) {
  return request.arguments().id<core::ThreadId>("threadId");
}

template <typename Target>
const Target& offered(const std::vector<Target>& targets, const Request& request) {
  const int id = request.arguments().integer("targetId");
  if (id < 1 || id > std::ssize(targets))
    throw core::Error("there is no target " + std::to_string(id));
  return targets[static_cast<std::size_t>(id - 1)];
}

void resume(Session& session, const Request& request) {
  request.reply({{"allThreadsContinued", session.job().stops().resume(thread_of(request))}});
}

template <link::Motion kMotion>
void step(Session& session, const Request& request) {
  std::optional<link::CallSite> target;
  if (kMotion == link::Motion::kStepIn && request.arguments().has("targetId")) {
    target = offered(session.step_targets, request);
  }
  session.job().stops().step(thread_of(request), kMotion, std::move(target));
  request.reply();
}

void step_in_targets(Session& session, const Request& request) {
  const auto done = request.on_answer([&session](const link::ListOf<link::CallSite>& calls) {
    session.step_targets = calls.items;
    int id = 0;
    return Json{{"targets", list_of(calls.items, [&](const link::CallSite& call) {
                   return Json{{"id", ++id}, {"label", call.label}};
                 })}};
  });
  const auto frame = request.arguments().id<core::FrameId>("frameId");
  session.job().inspection().ask_frame(frame, link::CallSitesQuery{}, done);
}

void pause(Session& session, const Request& request) {
  core::Job& job = session.job();
  // The whole job pauses, and some clients name no thread, or thread 0, to say so.
  core::ThreadId thread{request.arguments().integer("threadId", 0)};
  if (core::number(thread) <= 0) {
    const core::Process& first = job.processes().first();
    thread = job.threads().learn({first.id, first.hello.pid});
  }
  job.stops().pause(thread);
  request.reply();
}

/// Fails a request that would have moved a stopped thread.
void refuse_move(Session& session, const Request& request, core::ThreadId thread,
                 const core::Error& error) {
  if (!request.is_open()) return;
  request.fail(error.what());
  if (session.client.forgets_refused_stop) session.job().stops().report_again(thread);
}

void restart_frame(Session& session, const Request& request) {
  core::Job& job = session.job();
  const auto frame = request.arguments().id<core::FrameId>("frameId");
  const core::ThreadId thread = job.threads().learn(job.inspection().find(frame).place);
  core::replay(job, frame, [&session, &job, request, thread](core::Result<core::Replayed> result) {
    if (const auto* error = std::get_if<core::Error>(&result)) {
      refuse_move(session, request, thread, *error);
      return;
    }
    request.reply();
    const core::Replayed replayed = std::get<0>(result);
    if (!replayed.stops) job.observer().continued(thread, replayed.all_threads_run);
  });
}

void goto_targets(Session& session, const Request& request) {
  const std::string path = source_path(session, request.arguments());
  const int asked = session.client.line_from(request.arguments().integer("line"));
  const auto done = request.on_answer([&session, path, asked](const link::CodeLines& code) {
    Json targets = Json::array();
    if (const auto line = std::ranges::lower_bound(code.lines, asked); line != code.lines.end()) {
      session.jump_targets.push_back({path, *line});
      targets.push_back({{"id", session.jump_targets.size()},
                         {"label", "line " + std::to_string(*line)},
                         {"line", session.client.line_for(*line)}});
    }
    return Json{{"targets", targets}};
  });
  session.job().breakpoints().code_lines(path, done);
}

void go_to(Session& session, const Request& request) {
  core::Job& job = session.job();
  const core::ThreadId thread = job.stops().stop_of(thread_of(request)).thread;
  const core::Place place = job.threads().at(thread).place;
  link::JumpQuery jump = offered(session.jump_targets, request);
  jump.path = job.paths().to_process(jump.path, job.processes().at(place.process).hello);
  job.processes().ask(place, jump, [&session, &job, request, thread](auto result) {
    if (const auto* error = std::get_if<core::Error>(&result)) {
      refuse_move(session, request, thread, *error);
    } else {
      request.reply();
      job.stops().moved(thread, link::StopReason::kJump);
    }
  });
}

}  // namespace

Handlers control_handlers() {
  return {{"continue", resume},
          {"next", step<link::Motion::kStepOver>},
          {"stepIn", step<link::Motion::kStepIn>},
          {"stepOut", step<link::Motion::kStepOut>},
          {"stepInTargets", step_in_targets},
          {"pause", pause},
          {"restartFrame", restart_frame},
          {"gotoTargets", goto_targets},
          {"goto", go_to}};
}

}  // namespace dapdbg::dap
