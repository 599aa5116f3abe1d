#pragma once

#include <map>

#include "adapter/core/observer.hpp"

namespace dapdbg::core {

struct Process {
  ProcessId id{};
  link::Hello hello;
  std::function<void(const link::ToRuntime&)> send;
};

/// A thread of a process, or with `link::kNoThread` the process itself.
struct Place {
  ProcessId process{};
  link::NativeThread thread = link::kNoThread;
  auto operator<=>(const Place&) const = default;
};

/// The job's processes, in the order they joined, and the questions that they owe an answer to.
class Processes {
 public:
  Process& add(link::Hello hello, std::function<void(const link::ToRuntime&)> send);
  /// Fails the questions that it leaves unanswered.
  void remove(ProcessId id);

  [[nodiscard]] const std::map<ProcessId, Process>& all() const { return processes_; }
  /// The same, each as a whole.
  [[nodiscard]] std::vector<Place> places() const;
  /// Throws if it has left.
  Process& at(ProcessId id);
  /// The oldest one. Throws if there is none.
  Process& first();

  /// `done` is called exactly once, and never before this returns.
  template <typename Query>
  QuestionId ask(Place place, Query query, Done<typename Query::Reply> done) {
    return send_question(place, std::move(query), [done = std::move(done)](link::Reply reply) {
      if (auto* answer = std::get_if<typename Query::Reply>(&reply)) {
        done(std::move(*answer));
      } else {
        const auto* failure = std::get_if<link::Failure>(&reply);
        done(Error(failure != nullptr ? failure->message
                                      : "the process sent a reply of the wrong type"));
      }
    });
  }

  void receive(ProcessId from, link::Answer answer);
  /// Fails a question now, and interrupts the code that is answering it.
  void cancel(QuestionId id, const std::string& why = "cancelled");
  void cancel_all();
  [[nodiscard]] std::vector<QuestionId> questions_at(Place place) const;

 private:
  struct Pending {
    Place place;
    std::function<void(link::Reply)> done;
  };
  QuestionId send_question(Place place, link::Query query, std::function<void(link::Reply)> done);
  void finish(QuestionId id, link::Reply reply);

  std::map<ProcessId, Process> processes_;
  std::map<QuestionId, Pending> pending_;
  ProcessId last_process_{};
  QuestionId last_question_{};
};

}  // namespace dapdbg::core
