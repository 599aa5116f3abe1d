#include "adapter/recorder/recorder.hpp"

#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <sstream>

#include "adapter/os/log.hpp"
#include "adapter/os/process.hpp"
#include "adapter/recorder/report.hpp"
#include "adapter/recorder/snapshot.hpp"
#include "protocol/link/journal.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

using namespace std::chrono_literals;
namespace kind = recording::kind;

constexpr std::size_t kLongestSummary = 500;

/// A runtime of another build may say anything. What does not fit keeps its default.
template <typename Struct>
Struct parse(const std::string& json) {
  Struct value;
  try {
    recording::fill_from_json(recording::parse_json(json, "a message for the recorder"), value);
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return value;
}

std::string first_line_of(const std::string& text) {
  const std::string line = text.substr(0, text.find('\n'));
  return line.size() <= kLongestSummary ? line : line.substr(0, kLongestSummary) + "…";
}

/// How a launcher or a shell ends the processes that it has no more use for.
bool is_polite(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGPIPE;
}

bool is_at_work(const recording::Thread& thread) {
  return !value_of(thread.pipeline, "stage").empty();
}

void describe_death(Failure& death, int signal, int status, std::string name) {
  if (name.empty()) name = death.last_seen.threads.front().name;
  // A pool's worker may be run as `-c`, or as a module of its library.
  const std::string& program = death.last_seen.program;
  if (name.empty() && !death.ancestors.empty() && !program.ends_with(".py")) name = "Subprocess";
  if (name.empty()) name = std::filesystem::path(program).filename();
  death.last_seen.threads.front().name = name;
  death.cause.signal = signal != 0 ? host::signal_name(signal) : "";
  const std::string fate = status != 0   ? "exited with status " + std::to_string(status)
                           : signal != 0 ? "was killed by " + death.cause.signal
                                         : "was killed";
  death.cause.summary = name + " (pid " + std::to_string(death.cause.pid) + ") " + fate;
}

}  // namespace

/// See `_integrations/stdlib/children.py` and `recorder_news.py`.
struct Recorder::ChildNews {
  std::int32_t pid = 0;
  std::int32_t signal = 0;
  std::string name;
  std::string work;
  DAPDBG_FIELDS(pid, signal, name, work);
};

Recorder::Recorder(os::Loop& loop, core::Job& job) : loop_(loop), job_(job) {
  job_.set_sink(*this);
}

void Recorder::inherit_standard_error(pid_t root, os::Descriptor stream) {
  members_.inherit(root, std::move(stream));
  root_exit_ = os::when_exited(loop_, root, [this](auto) { members_.forget_inherited(); });
}

void Recorder::start(Settings settings) {
  if (ledger_) return;
  settings_ = std::move(settings);
  ledger_.emplace(2 * settings_.most_bytes());
  draft_.recording.manifest.started = host::now();
  draft_.recording.memory = host::memory();
  draft_.recording.depth = settings_.depth;
  for (const auto& [id, process] : job_.processes().all()) process_joined(process);
  job_.set_recording(true);
  if (settings_.stall <= 0) return;
  const auto moved = [this] {
    stall_->released = host::now();
    is_stale_ = true;
  };
  stalls_.emplace(job_, settings_.stall,
                  StallWatch::Callbacks{[this](const auto& stall) { stalled(stall); }, moved});
}

void Recorder::snapshot(const std::string& folder, const std::string& fallback,
                        const core::Done<std::string>& done) {
  Settings settings = settings_;
  if (!folder.empty() || !ledger_) settings.folder = folder.empty() ? fallback : folder;
  take_snapshot(job_, output_, settings, done);
}

void Recorder::process_joined(const core::Process& process) {
  if (!ledger_) return;
  add_member(members_.add(process), draft_);
  bookmarks_.process_joined(process.id);
  if (!tick_) tick();
  if (!path_.empty()) return;
  path_ = std::filesystem::path(settings_.folder) /
          file_name(process.hello.program, process.hello.pid, draft_.recording.manifest.started);
  // Now, rather than when it is too late.
  if (const std::string obstacle = obstacle_in(settings_.folder); !obstacle.empty()) {
    say(process.id, "dapdbg: a failure of this job cannot be recorded: " + obstacle + "\n");
  }
}

void Recorder::say(core::ProcessId process, const std::string& text) {
  output_.say(members_.standard_error_for(process), recording::printable(text), hold_job());
}

void Recorder::tick() {
  members_.refresh();
  tick_ = members_.all().empty() ? nullptr : job_.after(1s, [this] { tick(); });
}

void Recorder::process_leaving(const core::Process& process) {
  if (!ledger_) return;
  hold_.process_leaving(process.id);
  note_progress(process.id);
  look_for_death(process.id);
  const bool is_last = members_.all().size() == 1;
  if (members_.at(process.id).is_top_level() || is_last) save_and_report(process.id, hold_job());
  bookmarks_.process_leaving(process.id);
  members_.remove(process.id);
}

void Recorder::exiting(const core::Process& process, int status, std::function<void()> let_go) {
  Member& member = members_.at(process.id);
  const bool is_news = !std::exchange(member.has_said_why, true);
  // Its interpreter has ended, so an overview would wait for it in vain.
  for (const core::QuestionId each : job_.processes().questions_at({process.id}))
    job_.processes().cancel(each, "it was exiting");
  if (!member.is_top_level()) {
    // An exit in the middle of a sample or a task, as by a C library, unwinds nothing.
    if (is_news && status != 0 &&
        std::ranges::any_of(describe(job_, process.id, member).threads, is_at_work)) {
      note_death(process.id, 0, status);
    }
    let_go();
    return;
  }
  for (const auto& [id, each] : members_.all()) note_progress(id);
  is_stale_ |= ledger_->exited(process.id, status, host::now());
  save_and_report(process.id, hold_job(std::move(let_go)));
}

bool Recorder::take_notice(const core::Process& process, const link::Notice& notice) {
  if (notice.name == "recorder/start") {
    // The folder is that process's, so it must be ours too.
    if (process.hello.host == host::name()) start(parse<Settings>(notice.body));
  } else if (notice.name == "recorder/died" && ledger_) {
    child_died(process.hello.host, parse<ChildNews>(notice.body));
  } else if ((notice.name == "recorder/signalled" || notice.name == "recorder/sent") && ledger_) {
    note_signal(process.hello.host, parse<ChildNews>(notice.body),
                notice.name == "recorder/signalled");
  } else if (notice.name == "recorder/loaded" && ledger_) {
    members_.at(process.id).inventory->add(parse<Inventory>(notice.body));
  }
  return notice.name.starts_with("recorder/");
}

void Recorder::failed(const core::Process& process, const link::Stopped& stop, PassOn pass_on) {
  // A parent can be quicker to fail for a child's death than we are to see its link close.
  const auto facts = stop.facts.empty() ? Facts{.ends_process = true} : parse<Facts>(stop.facts);
  if (facts.ends_process && facts.blames_others) {
    for (const auto& [id, each] : members_.all()) look_for_death(id);
  }
  const Entry failure = read_failure(process.id, stop, facts);
  failure->bookmarks = bookmarks_.copy_for(*failure);
  const bool is_new = ledger_->add(failure);
  is_stale_ = true;
  const double minutes = is_new && ledger_->origin_of(failure) == failure ? settings_.hold : 0;
  const Done release = hold_job([=, this, pass_on = std::move(pass_on)] {
    hold_.offer(failure, minutes, [failure, pass_on](bool must_show) {
      failure->released = host::now();
      pass_on(must_show);
    });
  });
  const bool ends_job = facts.ends_process && failure->ancestors.empty();
  const auto collected = [=, this] {
    ledger_->trim();
    is_stale_ = true;
    if (ends_job && failure->is(kind::kCrash)) {
      save_and_report(failure->process, release);
    } else if (ends_job || (is_new && facts.ends_process)) {
      save(release);
    } else {
      release();
      if (is_new && ledger_->has_room_for_kinds()) save(hold_job());
    }
  };
  // A mere consequence has nothing to add, unless there was no time for an overview before.
  const Entry origin = ledger_->origin_of(failure);
  if (ends_job && origin != failure && origin->overview) {
    collected();
  } else {
    collector_.collect(failure, is_new || ends_job, collected);
  }
}

Ledger::Entry Recorder::make_failure(core::ProcessId process, const char* kind,
                                     std::int32_t thread) {
  const Member& member = members_.at(process);
  const auto failure = std::make_shared<Failure>();
  failure->cause = {.kind = kind, .time = host::now(), .pid = member.hello.pid, .thread = thread};
  failure->process = process;
  failure->ancestors = member.ancestors;
  failure->joined = member.joined;
  failure->last_seen = describe(job_, process, member);
  failure->inventories = members_.inventories_of(process);
  const auto top = members_.all().find(member.is_top_level() ? process : member.ancestors.front());
  if (top != members_.all().end()) {
    failure->command = top->second.command;
    failure->folder = top->second.hello.folder;
  }
  return failure;
}

Ledger::Entry Recorder::read_failure(core::ProcessId process, const link::Stopped& stop,
                                     Facts facts) {
  const bool is_crash = stop.reason == link::StopReason::kCrash;
  Entry failure = make_failure(process, is_crash ? kind::kCrash : kind::kException, stop.thread);
  failure->cause.summary = first_line_of(stop.text);
  failure->identity = stop.identity;
  failure->facts = std::move(facts);
  if (const auto* thread =
          find_thread({&failure->last_seen, 1}, {failure->cause.pid, stop.thread})) {
    if (is_crash) failure->facts.pipeline = thread->pipeline;
    copy_argument(thread->pipeline, failure->facts.pipeline);
  }
  if (is_crash) {
    members_.at(process).has_said_why = true;
    failure->facts.type = failure->cause.signal = host::signal_name(stop.signal);
  }
  return failure;
}

void Recorder::look_for_death(core::ProcessId process) {
  const Member& member = members_.at(process);
  const auto end = member.is_local && !member.has_said_why ? member.handle.end() : std::nullopt;
  if (!end) return;
  if (end->status && WIFEXITED(*end->status)) {
    if (member.is_top_level())
      is_stale_ |= ledger_->exited(process, WEXITSTATUS(*end->status), host::now());
    return;
  }
  const int signal = end->status ? WTERMSIG(*end->status) : 0;
  const std::set<int>& sent = member.signals_from_parent;
  if (signal == 0 ? !sent.empty() : sent.contains(signal)) return;
  if (signal == SIGINT && member.is_top_level()) return;  // Ctrl-C is no failure.
  note_death(process, signal);
}

void Recorder::note_signal(const std::string& host, const ChildNews& news, bool is_from_parent) {
  if (const auto target = members_.find(host, news.pid)) {
    Member& member = members_.at(*target);
    (is_from_parent ? member.signals_from_parent : member.signals_from_job).insert(news.signal);
  }
  // We may have seen it die before we read this.
  const Entry death = ledger_->death_of(news.pid);
  if (!death || death->is_certain || death->cause.signal != host::signal_name(news.signal)) return;
  death->is_deliberate = true;
  if (is_from_parent) death->facts.ends_process = false;
}

void Recorder::note_death(core::ProcessId process, int signal, int status) {
  Member& member = members_.at(process);
  member.has_said_why = true;
  const Entry death = make_failure(process, kind::kKill, member.hello.pid);
  death->is_certain = member.is_top_level();
  death->is_deliberate = member.signals_from_job.contains(signal);
  death->released = death->cause.time;
  death->facts.ends_process = true;
  death->last_seen.ended = true;
  const auto& threads = death->last_seen.threads;
  const auto busy = std::ranges::find_if(threads, is_at_work);
  const recording::Thread& thread = busy != threads.end() ? *busy : threads.front();
  death->cause.thread = thread.id;
  death->facts.pipeline = thread.pipeline;
  death->bookmarks = bookmarks_.copy_for(*death);
  describe_death(*death, signal, status, "");
  for (const auto& [id, each] : members_.all()) note_progress(id);
  ledger_->add(death);
  collector_.collect(death, death->is_certain, [=, this, done = hold_job()] {
    // By now its parent has said so, if it sent the signal itself.
    if (death->facts.ends_process && (status != 0 || (signal != 0 && !is_polite(signal))))
      ledger_->confirm(death);
    is_stale_ |= death->is_certain;
    death->is_certain && !std::exchange(has_saved_death_, true) ? save(done) : done();
  });
}

void Recorder::child_died(const std::string& host, const ChildNews& news) {
  const auto child = members_.find(host, news.pid);
  if (child && !members_.at(*child).has_said_why) note_death(*child, news.signal);
  const Entry death = ledger_->death_of(news.pid);
  if (!death || !death->is(kind::kKill)) return;
  ledger_->confirm(death);
  describe_death(*death, news.signal, 0, news.name);
  if (!news.work.empty()) death->cause.summary += ". It was loading " + news.work;
  is_stale_ = true;
}

void Recorder::stalled(const StallWatch::Stall& stall) {
  const double seconds = std::round(stall.seconds * 10) / 10;
  stall_ = std::make_shared<Failure>();
  std::ostringstream summary;
  summary << "The job made no progress for " << seconds << " s";
  stall_->cause = {.kind = kind::kStall,
                   .time = host::now(),
                   .summary = summary.str(),
                   .stalled_seconds = seconds};
  ledger_->add(stall_);
  collector_.look_around(stall_, stall.suspect, false, [this, failure = stall_, done = hold_job()] {
    failure->bookmarks = bookmarks_.copy_for(*failure);
    is_stale_ = true;
    const auto process = members_.find(host::name(), failure->cause.pid);
    if (process) failure->inventories = members_.inventories_of(*process);
    save_and_report(process.value_or(core::ProcessId{}), done);
  });
}

void Recorder::note_progress(core::ProcessId process) {
  const core::Journals::Shared journal = job_.journals().find(process);
  const std::int64_t progress = journal ? link::journal::summarize(*journal, 0).progress : 0;
  const std::chrono::duration<double> ago =
      std::chrono::nanoseconds(link::journal::now() - progress);
  if (progress > 0) ledger_->note_progress(host::now() - ago.count());
}

void Recorder::save(Done done) {
  awaiting_file_.push_back(std::move(done));
  if (is_writing_) return;
  const auto verdict = std::exchange(is_stale_, false) ? ledger_->verdict() : std::nullopt;
  const std::vector<Done> awaiting = std::exchange(awaiting_file_, {});
  if (!verdict) {
    for (const Done& each : awaiting) each();
    return;
  }
  Draft draft = draft_;
  assemble(*verdict, draft);
  is_writing_ = true;
  output_.write(std::move(draft), settings_, path_, [=, this](const Output::Written& written) {
    report_ = report(*verdict, written, path_);
    is_writing_ = false;
    if (!awaiting_file_.empty()) save([] {});
    for (const Done& each : awaiting) each();
  });
}

void Recorder::save_and_report(core::ProcessId process, const Done& done) {
  collector_.when_idle([=, this, stream = members_.standard_error_for(process)] {
    save([=, this] {
      if (!stream || std::exchange(last_said_, report_) == report_) {
        done();
      } else {
        output_.say(stream, report_, done);
      }
    });
  });
}

Recorder::Done Recorder::hold_job(Done done) {
  struct Hold {
    Done done;
    core::Timer deadline;
  };
  job_.hold_open();
  const auto hold = std::make_shared<Hold>(Hold{std::move(done), {}});
  const auto release = [this, weak = std::weak_ptr(hold)] {
    const std::shared_ptr<Hold> held = weak.lock();
    if (!held || !std::exchange(held->deadline, nullptr)) return;
    if (held->done) held->done();
    job_.release_hold();
  };
  hold->deadline = job_.after(settings_.time_limit(), release);
  return [hold, release] { release(); };
}

}  // namespace dapdbg::recorder
