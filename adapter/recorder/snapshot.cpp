#include "adapter/recorder/snapshot.hpp"

#include "adapter/recorder/collector.hpp"
#include "adapter/recorder/report.hpp"

namespace dapdbg::recorder {
namespace {

struct Snapshot {
  Snapshot(core::Job& job, Settings wanted)
      : settings(std::move(wanted)), collector(job, members, settings) {}

  Settings settings;
  Members members;
  Collector collector;
  Draft draft;
};

}  // namespace

void take_snapshot(core::Job& job, Output& output, const Settings& settings,
                   const core::Done<std::string>& done) {
  const core::ProcessId first = job.processes().first().id;
  const auto snapshot = std::make_shared<Snapshot>(job, settings);
  for (const auto& [id, process] : job.processes().all())
    add_member(snapshot->members.add(process), snapshot->draft);
  snapshot->draft.recording.depth = settings.depth;
  snapshot->draft.recording.manifest.started =
      host::start_of(snapshot->members.at(first).hello.pid);

  const auto moment = std::make_shared<Failure>();
  moment->cause = {
      .kind = recording::kind::kSnapshot, .time = host::now(), .summary = "A snapshot"};
  static int taken = 0;
  const std::filesystem::path path =
      std::filesystem::path(settings.folder) / file_name("snapshot" + std::to_string(++taken),
                                                         snapshot->members.at(first).hello.pid,
                                                         moment->cause.time);
  job.hold_open();
  snapshot->collector.look_around(moment, std::nullopt, true, [=, &job, &output] {
    assemble({.chain = {moment}}, snapshot->draft);
    // The snapshot lives on in this, since its collector is still in the middle of a call.
    output.write(std::move(snapshot->draft), snapshot->settings, path,
                 [snapshot, path, done, &job](const Output::Written& written) {
                   written.error.empty() ? done(path.string()) : done(core::Error(written.error));
                   job.release_hold();
                 });
  });
}

}  // namespace dapdbg::recorder
