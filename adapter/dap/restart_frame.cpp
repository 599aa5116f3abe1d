// `restartFrame`: replays the pipeline stage that a frame belongs to, with any edits to its files.
// The work is done by runtime/python/dapdbg/_inspector/replay.py.

#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

/// Every process takes the edits, so that the fix holds in the other workers, and in those that the
/// parent has yet to fork. One that cannot is reported, and does not hold up the replay.
void reload_everywhere(core::Job& job, core::ProcessId except, const std::function<void()>& done) {
  auto awaited = std::make_shared<std::size_t>(job.processes().all().size());
  const auto count_down = [awaited, done] {
    if (--*awaited == 0) done();
  };
  for (const auto& [id, process] : job.processes().all()) {
    if (id == except) continue;
    const link::ExtensionQuery reload{.name = "reloadEdits", .arguments = "{}"};
    job.processes().ask({id}, reload, [&job, count_down, pid = process.hello.pid](auto result) {
      if (const auto* error = std::get_if<core::Error>(&result)) {
        job.observer().output("important", "Process " + std::to_string(pid) +
                                               " has not taken any edits: " + error->what() + "\n");
      }
      count_down();
    });
  }
  count_down();
}

/// A stage with none of the user's code has no first line to stop at, so the thread runs on.
void set_off(core::Job& job, const Request& request, core::ThreadId thread, bool stops) {
  if (!request.is_open()) return;
  try {
    if (stops) {
      job.stops().step(thread, link::Motion::kStepIn);
      request.reply();
    } else {
      const bool all = job.stops().resume(thread);
      request.reply();
      job.observer().continued(thread, all);
    }
  } catch (const core::Error& error) {
    request.fail(error.what());
  }
}

}  // namespace

void restart_frame(Session& session, const Request& request) {
  core::Job& job = session.job();
  const auto frame = request.arguments().id<core::FrameId>("frameId");
  const core::Place place = job.inspection().find(frame).place;
  const core::ThreadId thread = job.stops().stop_of(job.threads().learn(place)).thread;
  const link::ExtensionQuery prepare{.name = "prepareReplay", .arguments = "{}"};
  job.inspection().ask_frame(frame, prepare, [&job, request, place, thread](auto result) {
    if (!request.is_open()) return;
    if (const auto* error = std::get_if<core::Error>(&result)) {
      request.fail(error->what());
      return;
    }
    const Json plan = Json::parse(std::get<0>(result).text, nullptr, false);
    const bool stops = plan == Json{{"stops", true}};
    reload_everywhere(job, place.process,
                      [&job, request, thread, stops] { set_off(job, request, thread, stops); });
  });
}

}  // namespace dapdbg::dap
