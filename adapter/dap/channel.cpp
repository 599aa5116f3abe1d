#include "adapter/dap/channel.hpp"

#include <nlohmann/json.hpp>

#include "adapter/os/log.hpp"

namespace dapdbg::dap {
namespace {

/// Environments are left out with the token, as they often hold secrets too.
void write_to_log(const char* direction, const Json& message) {
  if (!log::is_on()) return;
  Json shown = message;
  for (const char* secret : {"/arguments/token", "/arguments/env", "/arguments/arguments/token",
                             "/arguments/arguments/env"}) {
    if (const Json::json_pointer place(secret); shown.contains(place))
      shown[place] = "(not logged)";
  }
  log::info(direction + to_text(shown));
}

/// Checked ahead of parsing: the parser's own hook for this takes quadratic time on a long list.
bool is_nested_too_deep(std::string_view json) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size() && depth <= Channel::kMaxNesting; ++at) {
    const char letter = json[at];
    if (letter == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return depth > Channel::kMaxNesting;
}

}  // namespace

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Channel::Channel(std::shared_ptr<os::Stream> stream, Callbacks callbacks)
    : stream_(std::move(stream)), callbacks_(std::move(callbacks)) {
  stream_->read([this](std::string_view bytes) { receive(bytes); }, callbacks_.closed);
}

void Channel::receive(std::string_view bytes) {
  reader_.feed(bytes);
  while (!is_closed_) {
    const std::optional<std::string> body = reader_.next();
    if (!body) break;
    parse(*body);
  }
  std::string error = reader_.error();
  received_ += bytes.size();
  if (is_unauthenticated_ && received_ > kMaxUnauthenticatedBytes) {
    error =
        "a client may send " + std::to_string(kMaxUnauthenticatedBytes) + " bytes before its token";
  }
  if (!is_closed_ && !error.empty()) {
    callbacks_.malformed(error);
    close();
    callbacks_.closed();
  }
}

void Channel::parse(const std::string& body) {
  if (is_nested_too_deep(body)) {
    callbacks_.malformed("a message is nested deeper than " + std::to_string(kMaxNesting));
    return;
  }
  Json message;
  try {
    message = Json::parse(body);
  } catch (const Json::parse_error& error) {
    // Not its own text, which quotes the input and so perhaps a token.
    callbacks_.malformed("a message is not valid JSON, at byte " + std::to_string(error.byte));
    return;
  } catch (const Json::exception&) {
    callbacks_.malformed("a message holds a number that is out of range");
    return;
  }
  if (!message.is_object()) {
    callbacks_.malformed("a message is not a JSON object");
    return;
  }
  write_to_log("<- ", message);
  callbacks_.message(std::move(message));
}

int Channel::send(Json message) {
  message["seq"] = ++last_sequence_;
  forward(message);
  return last_sequence_;
}

void Channel::forward(const Json& message) {
  if (is_closed_) return;
  write_to_log("-> ", message);
  stream_->write(framing::with_content_length(to_text(message)));
}

void Channel::close() {
  is_closed_ = true;
  stream_->close();
}

}  // namespace dapdbg::dap
