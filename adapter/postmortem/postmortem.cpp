#include "adapter/postmortem/postmortem.hpp"

#include <utility>

#include "protocol/recording/text.hpp"

namespace dapdbg::postmortem {
namespace {

/// Far above any real job. An editor asks each for its name, and a file could list 400,000.
constexpr std::size_t kMostThreads = 50'000;

link::Stopped stop_for(const Part& part, link::NativeThread thread) {
  const recording::Cause& cause = part.recording.cause;
  link::Stopped stopped{.thread = thread, .text = recording::printable(cause.summary)};
  if (cause.kind == recording::kind::kException) {
    stopped.reason = link::StopReason::kException;
    stopped.filter = "uncaught";
  } else if (cause.kind == recording::kind::kCrash) {
    stopped.reason = link::StopReason::kCrash;
  }
  return stopped;
}

}  // namespace

Postmortem::Postmortem(RecordedJob recorded, core::Schedule after, core::Observer& client,
                       core::Settings settings)
    : recorded_(std::move(recorded)), job_(std::move(after)) {
  std::size_t threads = 0;
  for (const Part& part : recorded_.parts) {
    for (const auto& process : part.recording.processes) threads += process.threads.size();
  }
  if (threads == 0 || threads > kMostThreads) {
    throw core::Error("cannot open a recording with " + std::to_string(threads) +
                      " threads in a debugger. `dapdbg show` prints what it has");
  }
  for (const Part& part : recorded_.parts) join(part);
  job_.attach(client, std::move(settings));
}

void Postmortem::join(const Part& part) {
  const recording::Recording& recording = part.recording;
  if (recording.processes.empty()) return;
  const link::Hello host{.host = recording.manifest.host, .folder = recording.folder};
  Sources& sources = sources_.emplace_back(
      recording, [this, host](const auto& path) { return job_.paths().to_client(path, host); });
  const std::string suffix = recorded_.parts.size() > 1 ? " on " + host.host : "";

  const recording::Process* failed = part.failed_process();
  for (const recording::Process& process : recording.processes) {
    Member& member = members_.emplace_back(RecordedProcess(part, process, sources, suffix));
    link::Hello hello = host;
    hello.pid = process.pid;
    hello.parent_pid = process.parent_pid;
    hello.program = process.program;
    member.id = job_.join(hello, [this, &member](const auto& sent) { receive(member, sent); });
    if (&process == failed) {
      failures_.emplace_back(&part, core::Place{member.id, part.failed_thread()->id});
    } else if (failed == nullptr && &process == &recording.processes.front()) {
      failures_.emplace_back(&part, core::Place{member.id, process.pid});
    }
  }
}

void Postmortem::receive(Member& member, const link::ToRuntime& message) {
  if (const auto* question = std::get_if<link::Question>(&message)) {
    later([this, &member, asked = *question] {
      job_.receive(member.id,
                   link::Answer{asked.id, member.process.answer(asked.thread, asked.query)});
    });
  } else if (const auto* config = std::get_if<link::Config>(&message)) {
    later([this, &member, version = config->version] {
      job_.receive(member.id, link::Applied{version});
    });
    if (config->started && !std::exchange(has_stopped_, true)) later([this] { stop(); });
  }
}

/// The first failure is the stop that the client hears of. The other hosts' are merely paused.
void Postmortem::stop() {
  if (!job_.has_client()) return;
  const auto& [first, focus] = failures_.front();
  job_.stops().pause(job_.threads().learn(focus));
  job_.receive(focus.process, stop_for(*first, focus.thread));
  for (const auto& [part, place] : failures_) {
    if (part != first) job_.receive(place.process, link::Stopped{.thread = place.thread});
  }
}

/// A job expects no answer before its question has returned.
void Postmortem::later(std::function<void()> task) {
  tasks_.push_back(std::move(task));
  if (tasks_.size() > 1) return;
  timer_ = job_.after(std::chrono::milliseconds(0), [this] {
    for (const auto& each : std::exchange(tasks_, {})) each();
  });
}

}  // namespace dapdbg::postmortem
