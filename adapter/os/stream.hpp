#pragma once

#include <string>
#include <string_view>

#include "adapter/os/descriptor.hpp"
#include "adapter/os/loop.hpp"

namespace dapdbg::os {

/// A socket, a pipe or a pair of pipes, on the loop. Writes never block: they are gathered and sent
/// when the callback in hand returns. A peer that stops reading is cut off, so memory is bounded.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  static constexpr std::size_t kMaxBacklogBytes = std::size_t{256} << 20;

  /// With no `output`, writes go to `input`.
  static std::shared_ptr<Stream> open(Loop& loop, Descriptor input, Descriptor output = {});
  Stream(Loop& loop, Descriptor input, Descriptor output);

  /// Starts reading, or hands the stream to a new reader. `on_close` is called once, from the loop,
  /// when the peer has gone; it is not called after `close`.
  void read(std::function<void(std::string_view)> on_data, std::function<void()> on_close);
  /// Hands over whatever can be read without waiting.
  void drain();
  /// For a Unix socket: keeps the last descriptor that came with what was read, until it is taken.
  void expect_descriptors() { expects_descriptors_ = true; }
  Descriptor take_descriptor() { return std::move(received_); }
  /// While paused, nothing is read, so that the writer at the other end waits.
  void set_paused(bool paused);

  void write(std::string_view bytes);
  [[nodiscard]] std::size_t backlog() const { return unsent_.size() - sent_; }
  /// Calls back once, when all that was written has been sent.
  void when_flushed(std::function<void()> callback) { on_flushed_ = std::move(callback); }

  /// Stops reading, and closes once all that was written has been sent.
  void close();

 private:
  void await_input();
  /// Returns whether there may be more.
  bool read_some();
  void flush();
  void lose_peer();

  Loop& loop_;
  Descriptor input_;
  Descriptor output_;
  Descriptor received_;
  std::shared_ptr<Loop::Watch> input_watch_;
  std::shared_ptr<Loop::Watch> output_watch_;
  std::function<void(std::string_view)> on_data_;
  std::function<void()> on_close_;
  std::function<void()> on_flushed_;
  std::string unsent_;
  std::size_t sent_ = 0;
  Ticket stall_;
  bool expects_descriptors_ = false;
  bool is_awaiting_input_ = false;
  bool is_flushing_ = false;
  bool is_paused_ = false;
  bool is_closed_ = false;
  bool cannot_write_ = false;
};

}  // namespace dapdbg::os
