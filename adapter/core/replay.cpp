#include "adapter/core/replay.hpp"

#include "adapter/core/broadcast.hpp"

namespace dapdbg::core {
namespace {

constexpr std::chrono::seconds kReloadTimeout{30};

/// Every process takes the edits, so that the fix holds in the other workers, and in those that the
/// parent has yet to fork. One that cannot is reported, and does not hold up the replay.
void reload_in_others(Job& job, ProcessId replaying, std::function<void()> done) {
  std::vector<Place> others = job.processes().places();
  std::erase(others, Place{replaying});
  const auto report = [&job, done = std::move(done)](const Responses<link::Nothing>& responses) {
    for (const auto& [place, process, result] : responses) {
      if (const auto* error = std::get_if<Error>(&result)) {
        job.observer().output("important", "Process " + std::to_string(process.pid) +
                                               " has not taken any edits: " + error->what() + "\n");
      }
    }
    done();
  };
  broadcast(job, others, link::ReloadEditsQuery{}, kReloadTimeout, report);
}

/// The thread may have ended, or the client left, while the other processes reloaded.
Result<Replayed> set_off(Job& job, ThreadId thread, link::ReplayPlan plan) {
  try {
    if (!plan.stops) return Replayed{.stops = false, .all_threads_run = job.stops().resume(thread)};
    job.stops().step(thread, link::Motion::kStepIn);
    return Replayed{};
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

void replay(Job& job, FrameId frame, Done<Replayed> done) {
  const Place place = job.inspection().find(frame).place;
  const ThreadId thread = job.stops().stop_of(job.threads().learn(place)).thread;
  const auto go_on = [&job, place, thread, done = std::move(done)](Result<link::ReplayPlan> got) {
    if (const auto* error = std::get_if<Error>(&got)) {
      done(*error);
      return;
    }
    reload_in_others(job, place.process, [&job, thread, done, plan = std::get<0>(got)] {
      done(set_off(job, thread, plan));
    });
  };
  job.inspection().ask_frame(frame, link::PrepareReplayQuery{}, go_on);
}

}  // namespace dapdbg::core
