#pragma once

#include <array>

#include "adapter/os/process.hpp"
#include "adapter/os/stream.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::launch {

/// A program that the adapter started, with its output. The output comes through pipes, so it
/// includes what C code and child processes write.
class Child {
 public:
  struct Callbacks {
    /// The text never ends inside a character. `category` is as for `Observer::output`.
    std::function<void(const char* category, std::string_view text)> output;
    /// After its last output. A death by signal is 128 plus the signal, as in a shell.
    std::function<void(int status)> exited;
  };

  Child(os::Loop& loop, const os::Command& command, Callbacks callbacks);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Passes on what it has written so far, so that this comes before the next event.
  void drain_output();
  void set_output_paused(bool paused);
  /// Signals its whole process group.
  void kill(int signal) const;

 private:
  struct Channel {
    const char* category;
    std::shared_ptr<os::Stream> stream;
    framing::Utf8Joiner joiner;
  };
  void read(Channel& channel, os::Descriptor pipe);
  void on_exit(int wait_status);
  void finish();

  os::Loop& loop_;
  Callbacks callbacks_;
  std::array<Channel, 2> channels_{Channel{.category = "stdout"}, Channel{.category = "stderr"}};
  int open_channels_ = 2;
  pid_t pid_ = 0;
  std::optional<int> status_;
  bool is_finished_ = false;
  os::Ticket exit_;
  os::Ticket output_timer_;
};

}  // namespace dapdbg::launch
