#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "adapter/core/job.hpp"

/// A job whose clock, processes and client are all in the test's hands.
namespace dapdbg::fake {

class Clock {
 public:
  core::Timer after(std::chrono::milliseconds delay, std::function<void()> callback) {
    auto timer = std::make_shared<char>();
    due_.emplace(now_ + delay, Entry{timer, std::move(callback)});
    return timer;
  }

  void advance(std::chrono::milliseconds time) {
    const auto end = now_ + time;
    while (!due_.empty() && due_.begin()->first <= end) {
      const auto next = due_.extract(due_.begin());
      now_ = next.key();
      if (!next.mapped().timer.expired()) next.mapped().callback();
    }
    now_ = end;
  }

 private:
  struct Entry {
    std::weak_ptr<void> timer;
    std::function<void()> callback;
  };
  std::chrono::milliseconds now_{};
  std::multimap<std::chrono::milliseconds, Entry> due_;
};

/// It has one thread, and answers only when it is told to.
class Process {
 public:
  Process(core::Job& job, int pid) : job_(job), pid_(pid) {
    id_ = job.join({.pid = pid, .host = "here"}, [this](const link::ToRuntime& message) {
      if (const auto* sent = std::get_if<link::Config>(&message)) config = *sent;
      if (const auto* sent = std::get_if<link::Resume>(&message)) resumes.push_back(sent->motion);
      if (const auto* sent = std::get_if<link::Question>(&message)) questions_.push_back(*sent);
      if (std::holds_alternative<link::Cancel>(message)) ++cancellations;
    });
    thread = job.threads().learn({id_, pid});
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void say(link::ToAdapter message) { job_.receive(id_, std::move(message)); }
  void park(link::StopReason reason) { say(link::Stopped{.thread = pid_, .reason = reason}); }
  void hit(core::BreakpointId breakpoint) {
    say(link::Stopped{pid_, link::StopReason::kBreakpoint, {core::number(breakpoint)}});
  }
  void raise(const char* filter, const char* text) {
    say(link::Stopped{
        .thread = pid_, .reason = link::StopReason::kException, .filter = filter, .text = text});
  }
  void apply_config() { say(link::Applied{config.version}); }
  void die() { job_.leave(id_); }

  /// Answers the oldest question of that kind, and returns the thread that it was for.
  template <typename Query>
  link::NativeThread answer(link::Reply reply) {
    const auto asked = std::ranges::find_if(questions_, [](const link::Question& each) {
      return std::holds_alternative<Query>(each.query);
    });
    REQUIRE((asked != questions_.end()));
    const link::Question question = std::move(*asked);
    questions_.erase(asked);
    say(link::Answer{question.id, std::move(reply)});
    return question.thread;
  }

  core::ThreadId thread{};
  link::Config config;
  std::vector<link::Motion> resumes;
  int cancellations = 0;

 private:
  core::Job& job_;
  int pid_;
  core::ProcessId id_{};
  std::deque<link::Question> questions_;
};

class Client final : public core::Observer {
 public:
  /// What it was told since the last call, such as "stopped 1, wait 2".
  std::string heard() { return std::exchange(heard_, ""); }

  void stopped(const core::Stop& stop) override {
    last_stop = stop;
    note("stopped", stop.thread);
  }
  void wait_changed(core::ThreadId thread) override { note("wait", thread); }
  void continued(core::ThreadId thread, bool all) override {
    note(all ? "continued all" : "continued", thread);
  }
  void thread_exited(core::ThreadId thread) override { note("exited", thread); }
  void breakpoint_changed(const core::Breakpoint& breakpoint) override {
    note(breakpoint.refusal.empty() ? "armed" : "refused", breakpoint.id);
  }
  void output(std::string_view /*category*/, std::string_view text) override { console += text; }

  core::Stop last_stop;
  std::string console;

 private:
  template <typename Id>
  void note(const std::string& what, Id id) {
    heard_ += (heard_.empty() ? "" : ", ") + what + " " + std::to_string(core::number(id));
  }

  std::string heard_;
};

/// Three processes, with pids 101 to 103 and threads 1 to 3, and a client.
struct Job {
  Job() {
    job.attach(client, {});
    job.start();
  }

  /// Replaces the function breakpoints, and returns the first one's id.
  core::BreakpointId break_on(const std::vector<core::BreakpointRequest>& requests) {
    core::BreakpointId first{};
    job.set_breakpoints("", requests, [&](const std::vector<core::Breakpoint>& set) {
      if (!set.empty()) first = set.front().id;
    });
    for (Process* each : {&one, &two, &three}) each->apply_config();
    return first;
  }

  Clock clock;
  Client client;
  core::Job job{
      [this](auto delay, auto callback) { return clock.after(delay, std::move(callback)); }};
  Process one{job, 101};
  Process two{job, 102};
  Process three{job, 103};
};

}  // namespace dapdbg::fake
