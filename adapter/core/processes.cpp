#include "adapter/core/processes.hpp"

namespace dapdbg::core {

Process& Processes::add(link::Hello hello, std::function<void(const link::ToRuntime&)> send) {
  const ProcessId id = next_id(last_process_);
  return processes_[id] = {.id = id, .hello = std::move(hello), .send = std::move(send)};
}

void Processes::remove(ProcessId id) {
  const std::string why = "process " + std::to_string(at(id).hello.pid) + " has ended";
  processes_.erase(id);
  std::vector<QuestionId> orphans;
  for (const auto& [question, pending] : pending_) {
    if (pending.place.process == id) orphans.push_back(question);
  }
  for (const QuestionId question : orphans) finish(question, link::Failure{why});
}

std::vector<Place> Processes::places() const {
  std::vector<Place> places;
  places.reserve(processes_.size());
  for (const auto& [id, process] : processes_) places.push_back({id});
  return places;
}

Process& Processes::at(ProcessId id) {
  const auto found = processes_.find(id);
  if (found == processes_.end()) throw Error("that process has ended");
  return found->second;
}

Process& Processes::first() {
  if (processes_.empty()) throw Error("no process is being debugged");
  return processes_.begin()->second;
}

QuestionId Processes::send_question(Place place, link::Query query,
                                    std::function<void(link::Reply)> done) {
  const Process& process = at(place.process);
  const QuestionId id = next_id(last_question_);
  pending_[id] = {place, std::move(done)};
  process.send(link::Question{number(id), place.thread, std::move(query)});
  return id;
}

void Processes::receive(ProcessId from, link::Answer answer) {
  const auto found = pending_.find(QuestionId{answer.id});
  if (found != pending_.end() && found->second.place.process == from) {
    finish(found->first, std::move(answer.reply));
  }
}

void Processes::cancel(QuestionId id, const std::string& why) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return;
  if (const auto owner = processes_.find(found->second.place.process); owner != processes_.end()) {
    owner->second.send(link::Cancel{number(id)});
  }
  finish(id, link::Failure{why});
}

void Processes::cancel_all() {
  while (!pending_.empty()) cancel(pending_.begin()->first);
}

std::vector<QuestionId> Processes::questions_at(Place place) const {
  std::vector<QuestionId> questions;
  for (const auto& [id, pending] : pending_) {
    if (pending.place == place) questions.push_back(id);
  }
  return questions;
}

void Processes::finish(QuestionId id, link::Reply reply) {
  if (auto entry = pending_.extract(id)) entry.mapped().done(std::move(reply));
}

}  // namespace dapdbg::core
