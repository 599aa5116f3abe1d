#include "adapter/core/job.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "adapter/core/failure_sink.hpp"

namespace dapdbg::core {
namespace {

/// A process whose GIL is stuck applies a config when it can. The client should not wait for that.
constexpr std::chrono::seconds kPublishTimeout{5};
/// Telling every process of each stop as it happens would make stepping slow in a large job.
constexpr std::chrono::milliseconds kStopsInterval{100};
constexpr std::size_t kMostWarnings = 256;

}  // namespace

void Job::attach(Observer& client, Settings settings) {
  if (has_client()) throw Error("another client is attached to this job. Disconnect it first.");
  context_.client = &client;
  configure(std::move(settings));
  threads_.client_attached();
  for (const link::Warning& warning : warnings_) client.output("console", warning.text);
}

void Job::configure(Settings settings, std::function<void()> done) {
  settings_ = std::move(settings);
  paths_ = PathMap(settings_.path_mappings);
  stops_.set_stop_all(settings_.stop_all_threads);
  publish(std::move(done));
}

void Job::start() {
  is_started_ = true;
  commands_.stop_waiting();
  publish();
  if (sink_ != nullptr) sink_->client_ready();
}

void Job::detach() {
  context_.client = nullptr;
  is_started_ = false;
  filters_.clear();
  said_once_.clear();
  breakpoints_.clear();
  const std::vector<ThreadId> parked = stops_.parked();
  stops_.reset();
  stopped_.clear();
  configure({});
  // A recorded process does not let its threads go by itself, since the sink may be holding some.
  for (const ThreadId thread : is_recording_ ? parked : std::vector<ThreadId>()) {
    const Place place = threads_.at(thread).place;
    processes_.at(place.process).send(link::Resume{.thread = place.thread});
  }
  processes_.cancel_all();
  inspection_.forget_all();
  threads_.client_detached();
}

void Job::set_breakpoints(const std::string& path, const std::vector<BreakpointRequest>& requests,
                          std::function<void(std::vector<Breakpoint>)> done) {
  ++placements_under_way_;
  breakpoints_.replace(path, requests, [this, done = std::move(done)](std::vector<Breakpoint> set) {
    --placements_under_way_;
    publish([this, done, set = std::move(set)]() mutable {
      // A process may have refused one as it armed them.
      for (Breakpoint& each : set) {
        if (const Breakpoint* live = breakpoints_.find(each.id)) each.refusal = live->refusal;
      }
      done(std::move(set));
    });
    stops_.on_breakpoints_changed();
  });
}

void Job::set_exception_filters(std::vector<link::ExceptionFilter> filters,
                                std::function<void()> done) {
  filters_ = std::move(filters);
  publish(std::move(done));
}

void Job::kill(int signal) {
  if (signal == SIGKILL) stops_.clear_queue();
  commands_.kill(signal);
  for (const auto& [id, process] : processes_.all()) {
    // None is asked twice, since its handler would run twice.
    if (signal == SIGKILL || !commands_.signal_reaches(process.hello))
      process.send(link::Kill{signal});
  }
}

void Job::set_recording(bool is_on, std::function<void()> done) {
  is_recording_ = is_on;
  publish(std::move(done));
}

void Job::set_profiling(bool is_on, std::function<void()> done) {
  is_profiling_ = is_on;
  publish(std::move(done));
}

void Job::publish(std::function<void()> done) {
  ++version_;
  for (const auto& [id, process] : processes_.all()) send_config(process);
  if (!done) return;
  Publication& publication = publications_.emplace_back();
  publication.version = version_;
  publication.done = std::move(done);
  for (const auto& [id, process] : processes_.all()) publication.awaited.insert(id);
  publication.timer = context_.after(kPublishTimeout, [this, &publication] {
    publication.awaited.clear();
    finish_publications();
  });
  finish_publications();
}

/// Processes keep their time-outs from running out while any thread of the job is stopped.
void Job::follow_stops() {
  stops_check_ = context_.after(kStopsInterval, [this] {
    std::set<ProcessId> held;
    for (const ThreadId thread : stops_.parked()) held.insert(threads_.at(thread).place.process);
    for (const Place place : held_by_sink_) held.insert(place.process);
    std::vector<link::StoppedProcess> stopped;
    for (const ProcessId id : held) {
      const link::Hello& hello = processes_.at(id).hello;
      stopped.push_back({hello.pid, hello.host});
    }
    if (std::exchange(stopped_, stopped) != stopped) publish();
    stops_check_.reset();
    if (!held.empty()) follow_stops();
  });
}

/// Those that were set while a command had no Python process running.
void Job::place_pending_breakpoints() {
  for (const std::string& path : std::set(breakpoints_.pending_paths())) {
    ++placements_under_way_;
    breakpoints_.place_pending(path, [this] {
      --placements_under_way_;
      publish();
    });
  }
}

bool Job::is_placing() const {
  return placements_under_way_ > 0 || !breakpoints_.pending_paths().empty();
}

bool Job::stops_on_entry() const { return settings_.stop_on_entry && !stops_.is_past_entry(); }

/// A program's first process knows that it must wait. Under a command, any may be the one to.
bool Job::holds_new_processes() const {
  if (!commands_.started_the_job()) return false;
  return (commands_.wait_for_client() && !is_started_) || stops_on_entry() || is_placing();
}

void Job::send_config(const Process& process) {
  std::vector<link::Option> options = settings_.options;
  if (holds_new_processes()) options.push_back({"hold", "true"});
  // For a client that only profiles, nothing stops, and no time-out is lifted.
  const bool only_observes = std::ranges::count(options, "observeOnly", &link::Option::name) > 0;
  process.send(link::Config{.version = version_,
                            .client = has_client() && !only_observes,
                            .started = is_started_ && !is_placing(),
                            .pausing = stops_.is_pausing(),
                            .stop_on_entry = stops_on_entry(),
                            .under_command = commands_.started_the_job(),
                            .just_my_code = settings_.just_my_code,
                            .rules = settings_.rules,
                            .breakpoints = breakpoints_.for_process(process),
                            .filters = filters_,
                            .options = std::move(options),
                            .stopped = stopped_,
                            .alterations = alterations_,
                            .skipped = skipped_,
                            .failure_log = failure_log_,
                            .recording = is_recording_,
                            .profiling = is_profiling_});
}

void Job::acknowledge(ProcessId process, std::int32_t version) {
  for (Publication& publication : publications_) {
    if (publication.version <= version) publication.awaited.erase(process);
  }
  finish_publications();
}

void Job::finish_publications() {
  while (!publications_.empty() && publications_.front().awaited.empty()) {
    const std::function<void()> done = std::move(publications_.front().done);
    publications_.pop_front();
    done();
  }
}

ProcessId Job::join(link::Hello hello, std::function<void(const link::ToRuntime&)> send) {
  const Process& process = processes_.add(std::move(hello), std::move(send));
  const ProcessId id = process.id;
  if (!root_) root_ = process.hello;
  has_had_process_ = true;
  if (sink_ != nullptr) sink_->process_joined(process);
  send_config(process);
  place_pending_breakpoints();
  // It may have been forked with a config older than one that a client is waiting for.
  for (Publication& publication : publications_) publication.awaited.insert(id);
  observer().process_joined(process.hello);
  threads_.process_joined(process);
  return id;
}

CommandId Job::add_command(const link::Command& command,
                           std::function<void(const link::ToRuntime&)> send) {
  if (!root_) root_ = {.pid = command.pid, .host = command.host};
  const CommandId id = commands_.add(command, std::move(send));
  if (is_started_) commands_.stop_waiting();
  observer().command_started(command);
  return id;
}

void Job::remove_command(CommandId command) {
  commands_.remove(command);
  end_if_done();
}

void Job::report_undebugged(const std::string& explanation) {
  keep({.text = "dapdbg: " + explanation + "\n", .key = explanation});
}

void Job::receive(ProcessId from, link::ToAdapter message) {
  const Process& process = processes_.at(from);
  if (auto* answer = std::get_if<link::Answer>(&message)) {
    processes_.receive(from, std::move(*answer));
  } else if (auto* stopped = std::get_if<link::Stopped>(&message)) {
    on_stopped(process, std::move(*stopped));
  } else if (const auto* running = std::get_if<link::Running>(&message)) {
    held_by_sink_.erase({from, running->thread});  // As for Ctrl-C.
    stops_.on_running({from, running->thread});
  } else if (const auto* output = std::get_if<link::Output>(&message)) {
    show(*output);
  } else if (auto* warning = std::get_if<link::Warning>(&message)) {
    keep(std::move(*warning));
  } else if (auto* altered = std::get_if<link::Altered>(&message)) {
    ++alterations_;
    if (!altered->skipped.empty()) skipped_.push_back(std::move(altered->skipped));
    if (!altered->failure_log.empty()) failure_log_ = std::move(altered->failure_log);
    publish();
  } else if (const auto* applied = std::get_if<link::Applied>(&message)) {
    acknowledge(from, applied->version);
  } else if (const auto* notice = std::get_if<link::Notice>(&message)) {
    if (sink_ == nullptr || !sink_->take_notice(process, *notice)) observer().notice(from, *notice);
  } else if (const auto* chunk = std::get_if<link::ProfileChunk>(&message)) {
    profiles_.deliver(process.hello, *chunk);
    if (is_profiling_ && !profiles_.is_wanted()) set_profiling(false);  // Its client has gone.
  } else if (const auto* refused = std::get_if<link::BreakpointRefused>(&message)) {
    breakpoints_.refuse(BreakpointId{refused->breakpoint}, refused->reason);
  } else if (std::holds_alternative<link::DisconnectRequest>(message)) {
    observer().disconnect_requested();
  } else if (std::holds_alternative<link::Heartbeat>(message)) {
    process.send(link::Heartbeat{});
  } else if (const auto* exiting = std::get_if<link::Exiting>(&message)) {
    on_exiting(process, exiting->status);
  }
}

void Job::on_stopped(const Process& process, link::Stopped stopped) {
  const Place place{process.id, stopped.thread};
  const auto pass_on = [this, place](link::Stopped stop) {
    if (stop.for_client) {
      stops_.on_stopped(place.process, std::move(stop));
    } else {
      processes_.at(place.process).send(link::Resume{place.thread, link::Motion::kCarryOn, {}});
    }
    if (!stops_check_) follow_stops();
  };
  const bool is_failure = !stopped.facts.empty() || stopped.reason == link::StopReason::kCrash;
  if (!is_recording_ || sink_ == nullptr || !is_failure) {
    pass_on(std::move(stopped));
    return;
  }
  held_by_sink_.insert(place);
  if (!stops_check_) follow_stops();
  sink_->failed(process, stopped, [this, place, pass_on, stopped](bool must_show) mutable {
    stopped.for_client = stopped.for_client || must_show;
    if (held_by_sink_.erase(place) > 0) pass_on(stopped);
  });
}

void Job::on_exiting(const Process& process, int status) {
  if (is_living_root(process.hello)) status_ = status;
  if (!is_recording_ || sink_ == nullptr) return;
  sink_->exiting(process, status, [this, id = process.id] {
    if (processes_.all().contains(id)) processes_.at(id).send(link::MayExit{});
  });
}

bool Job::is_living_root(const link::Hello& process) const {
  return root_ && !status_ && process.pid == root_->pid && process.host == root_->host;
}

void Job::show(const link::Output& output) {
  if (output.logpoint != 0 && !breakpoints_.admit_hit(BreakpointId{output.logpoint})) return;
  if (!has_client() || (!output.once.empty() && !said_once_.insert(output.once).second)) return;
  observer().output(output.category, output.text);
}

void Job::keep(link::Warning warning) {
  if (std::ranges::count(warnings_, warning.key, &link::Warning::key) > 0) return;
  observer().output("console", warning.text);
  if (warnings_.size() < kMostWarnings) warnings_.push_back(std::move(warning));
}

void Job::leave(ProcessId process) {
  if (sink_ != nullptr) sink_->process_leaving(processes_.at(process));
  std::erase_if(held_by_sink_, [&](Place place) { return place.process == process; });
  threads_.process_left(process);
  inspection_.forget_process(process);
  processes_.remove(process);
  journals_.remove(process);
  acknowledge(process, INT32_MAX);
  end_if_done();
}

void Job::release_hold() {
  if (--holds_ == 0 && std::exchange(is_held_open_, false)) end_if_done();
}

void Job::begin_again() {
  has_ended_ = false;
  has_had_process_ = false;
  commands_ = {};
  root_.reset();
  status_.reset();
  said_once_.clear();
  warnings_.clear();
  skipped_.clear();
  failure_log_.clear();
  breakpoints_.begin_again();
}

void Job::root_exited(std::optional<int> status) {
  awaits_root_ = false;
  if (status) status_ = status;
  end_if_done();
}

void Job::end_if_done() {
  if (awaits_root_ || has_ended_ || !processes_.all().empty() || commands_.first() != nullptr)
    return;
  is_held_open_ = holds_ > 0;
  if (is_held_open_) return;
  has_ended_ = true;
  stops_.reset();
  if (commands_.started_the_job() && !has_had_process_ && warnings_.empty()) {
    observer().output("important",
                      "dapdbg: the command ended, and no Python process joined. One must inherit "
                      "the command's environment, and run without -S, and with -I or -E only where "
                      "dapdbg is installed.\n");
  }
  profiles_.job_ended();
  observer().ended(status_);
  if (on_ended) on_ended();
}

}  // namespace dapdbg::core
