#pragma once

#include "adapter/os/stream.hpp"
#include "protocol/pydevd/line.hpp"

namespace dapdbg::pydevd {

/// pydevd's messages over a stream: framing, sequence numbers and the log.
class Channel {
 public:
  explicit Channel(std::shared_ptr<os::Stream> stream) : stream_(std::move(stream)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(); }

  /// `on_closed` is called when the IDE has gone, or has sent what is not this protocol.
  void read(std::function<void(const Line&)> on_line, std::function<void()> on_closed);
  void reply(Sequence request, const Message& message);
  void send(const Message& event);
  /// Says something of dapdbg's own in the IDE's console.
  void warn(const std::string& text);
  void close();

 private:
  std::shared_ptr<os::Stream> stream_;
  LineReader reader_;
  unsigned last_event_ = 0;
  bool is_closed_ = false;
};

}  // namespace dapdbg::pydevd
