#pragma once

#include <utility>

#include "adapter/core/job.hpp"

namespace dapdbg::core {

/// What came of one of a broadcast's questions.
template <typename Reply>
struct Response {
  Place place;
  link::Hello process;  ///< A copy, since the process may have ended.
  Result<Reply> result;

  /// Null if it failed.
  [[nodiscard]] const Reply* reply() const { return std::get_if<Reply>(&result); }
};

template <typename Reply>
using Responses = std::vector<Response<Reply>>;

/// Asks them all at once, so that an expression with a collective in it completes. `done` gets a
/// response for each place, in the same order, and is called at once if there are none. A question
/// that is still open after `timeout` is cancelled, so a frozen process holds nobody up.
template <typename Query>
void broadcast(Job& job, const std::vector<Place>& places, const Query& query,
               std::chrono::seconds timeout,
               std::function<void(Responses<typename Query::Reply>)> done) {
  if (places.empty()) {
    done({});
    return;
  }
  struct Round {
    Responses<typename Query::Reply> responses;
    std::size_t open;
    decltype(done) on_done;
    Timer deadline;
  };
  const auto round = std::make_shared<Round>(Round{{}, places.size(), std::move(done), {}});
  Processes& processes = job.processes();
  std::vector<QuestionId> questions;
  for (const Place place : places) {
    round->responses.push_back({place, processes.at(place.process).hello, {}});
    questions.push_back(processes.ask(place, query, [round, index = questions.size()](auto result) {
      round->responses[index].result = std::move(result);
      if (--round->open > 0) return;
      round->deadline.reset();
      round->on_done(std::move(round->responses));
    }));
  }
  // The job owns the round, through its questions, so this timer cannot outlive the job.
  round->deadline = job.after(timeout, [&processes, questions, timeout] {
    const std::string why = "no answer in " + std::to_string(timeout.count()) + " s";
    for (const QuestionId question : questions) processes.cancel(question, why);
  });
}

}  // namespace dapdbg::core
