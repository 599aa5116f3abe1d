#pragma once

#include "adapter/dap/fields.hpp"
#include "adapter/os/stream.hpp"
#include "protocol/framing/content_length.hpp"

namespace dapdbg::dap {

/// DAP messages over a stream: framing, JSON, sequence numbers and the log.
class Channel {
 public:
  static constexpr int kMaxNesting = 64;
  /// All that a peer may send before it has shown its token.
  static constexpr std::size_t kMaxUnauthenticatedBytes = std::size_t{64} << 10;

  struct Callbacks {
    /// Always a JSON object.
    std::function<void(Json)> message;
    /// Something unreadable came. If the framing is at fault, `closed` follows.
    std::function<void(const std::string&)> malformed;
    std::function<void()> closed;
  };

  Channel(std::shared_ptr<os::Stream> stream, Callbacks callbacks);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(); }

  /// Takes bytes that were read before the channel had the stream.
  void receive(std::string_view bytes);
  void set_unauthenticated(bool is_unauthenticated) { is_unauthenticated_ = is_unauthenticated; }
  /// Sets the message's `seq`, and returns it.
  int send(Json message);
  /// Keeps the message's own `seq`.
  void forward(const Json& message);
  void close();

  [[nodiscard]] os::Stream& stream() const { return *stream_; }

 private:
  void parse(const std::string& body);

  std::shared_ptr<os::Stream> stream_;
  Callbacks callbacks_;
  framing::ContentLengthReader reader_;
  int last_sequence_ = 0;
  std::size_t received_ = 0;
  bool is_unauthenticated_ = false;
  bool is_closed_ = false;
};

/// Compact, with any bytes that are not UTF-8 replaced.
std::string to_text(const Json& value);

}  // namespace dapdbg::dap
