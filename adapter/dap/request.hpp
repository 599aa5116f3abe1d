#pragma once

#include <nlohmann/json.hpp>

#include "adapter/dap/session.hpp"

namespace dapdbg::dap {

/// A request that awaits its one response. Copies stand for the same request, and may outlive the
/// session, in which case the response goes nowhere.
class Request {
 public:
  Request(std::weak_ptr<Session> session, Json message);

  [[nodiscard]] int sequence() const { return state_->sequence; }
  [[nodiscard]] const std::string& command() const { return state_->command; }
  [[nodiscard]] const Json& message() const { return state_->message; }
  [[nodiscard]] Fields arguments() const;

  void reply(Json body = nullptr) const;
  void fail(const std::string& why) const;

  /// A callback for the core, which replies with `make_body(answer)` or fails with the error.
  template <typename MakeBody>
  [[nodiscard]] auto on_answer(MakeBody make_body) const {
    return [request = *this, make_body = std::move(make_body)](auto result) {
      if (!request.is_open()) return;
      try {
        if (const auto* error = std::get_if<core::Error>(&result)) throw *error;
        request.reply(make_body(std::get<0>(result)));
      } catch (const std::exception& error) {
        request.fail(error.what());
      }
    };
  }

  /// Lets the client's `cancel` reach the question that this request waits for.
  void cancels(core::QuestionId question) const;

  /// Whether it is unanswered and its session is still there.
  [[nodiscard]] bool is_open() const;

 private:
  struct State {
    std::weak_ptr<Session> session;
    Json message;
    int sequence = 0;
    std::string command;
    bool is_answered = false;
  };
  void respond(Json response) const;

  std::shared_ptr<State> state_;
};

/// A JSON list of `convert(item)`.
template <typename Items, typename Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace dapdbg::dap
