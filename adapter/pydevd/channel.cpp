#include "adapter/pydevd/channel.hpp"

#include "adapter/os/log.hpp"
#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {
namespace {

void write_to_log(const char* direction, std::string_view encoded) {
  encoded.remove_suffix(1);
  log::info(std::string(direction).append(encoded));
}

}  // namespace

void Channel::read(std::function<void(const Line&)> on_line, std::function<void()> on_closed) {
  const auto receive = [this, on_line = std::move(on_line), on_closed](std::string_view bytes) {
    reader_.feed(bytes);
    try {
      while (const std::optional<Line> line = is_closed_ ? std::nullopt : reader_.next()) {
        if (log::is_on()) write_to_log("<- ", encode(line->sequence, line->message));
        on_line(*line);
      }
    } catch (const FramingError& error) {
      log::error(error.what());
      warn(error.what());
      on_closed();
    }
  };
  stream_->read(receive, std::move(on_closed));
}

void Channel::reply(Sequence request, const Message& message) {
  if (is_closed_) return;
  const std::string bytes = encode(request, message);
  if (log::is_on()) write_to_log("-> ", bytes);
  stream_->write(bytes);
}

void Channel::send(const Message& event) {
  last_event_ += 2;  // It may wrap, since the IDE only needs it to be even.
  reply(Sequence{static_cast<int>(last_event_)}, event);
}

void Channel::warn(const std::string& text) { send(output_event("dapdbg: " + text + "\n", true)); }

void Channel::close() {
  is_closed_ = true;
  stream_->close();
}

}  // namespace dapdbg::pydevd
