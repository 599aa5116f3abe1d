#include "adapter/dap/request.hpp"

namespace dapdbg::dap {

Request::Request(std::weak_ptr<Session> session, Json message)
    : state_(std::make_shared<State>(State{std::move(session), std::move(message)})) {
  const Fields fields(state_->message);
  state_->sequence = fields.integer("seq");
  state_->command = fields.text("command");
}

Fields Request::arguments() const {
  return Fields(Fields(state_->message).object("arguments").json());
}

bool Request::is_open() const { return !state_->is_answered && !state_->session.expired(); }

void Request::reply(Json body) const {
  Json response = {{"success", true}};
  if (!body.is_null()) response["body"] = std::move(body);
  respond(std::move(response));
}

void Request::fail(const std::string& why) const {
  Json response = {{"success", false}, {"message", why}, {"body", Json::object()}};
  if (command() == "launch" || command() == "attach" || command() == "restart") {
    // The text goes in a variable, so that a brace in it is not read as one.
    response["body"]["error"] = {
        {"id", 1}, {"format", "{why}"}, {"variables", {{"why", why}}}, {"showUser", true}};
  }
  respond(std::move(response));
}

void Request::respond(Json response) const {
  const std::shared_ptr<Session> session = state_->session.lock();
  if (std::exchange(state_->is_answered, true) || !session) return;
  session->questions.erase(sequence());
  response["type"] = "response";
  response["request_seq"] = sequence();
  response["command"] = command();
  session->send(std::move(response));
}

void Request::cancels(core::QuestionId question) const {
  if (is_open()) state_->session.lock()->questions[sequence()] = question;
}

}  // namespace dapdbg::dap
