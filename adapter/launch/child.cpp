#include "adapter/launch/child.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace dapdbg::launch {
namespace {

/// How long its own children may keep the pipes open before its exit is reported all the same.
constexpr std::chrono::seconds kOutputTimeout{2};
constexpr int kSignalBase = 128;

}  // namespace

Child::Child(os::Loop& loop, const os::Command& command, Callbacks callbacks)
    : loop_(loop), callbacks_(std::move(callbacks)) {
  os::Pipe output;
  os::Pipe errors;
  pid_ = os::spawn(command, output.write, errors.write);
  read(channels_[0], std::move(output.read));
  read(channels_[1], std::move(errors.read));
  exit_ = os::when_exited(loop, pid_, [this](auto status) { on_exit(status.value_or(0)); });
}

Child::~Child() {
  for (const Channel& channel : channels_) channel.stream->close();
}

void Child::read(Channel& channel, os::Descriptor pipe) {
  const auto pass_on = [this, &channel](const std::string& text) {
    if (!text.empty()) callbacks_.output(channel.category, text);
  };
  channel.stream = os::Stream::open(loop_, std::move(pipe));
  channel.stream->read(
      [&channel, pass_on](std::string_view bytes) { pass_on(channel.joiner.feed(bytes)); },
      [this, &channel, pass_on] {
        pass_on(channel.joiner.finish());
        if (--open_channels_ == 0 && status_) finish();
      });
}

void Child::drain_output() {
  for (const Channel& channel : channels_) channel.stream->drain();
}

void Child::set_output_paused(bool paused) {
  for (const Channel& channel : channels_) channel.stream->set_paused(paused);
}

void Child::kill(int signal) const {
  if (!is_finished_) ::kill(-pid_, signal);
}

void Child::on_exit(int wait_status) {
  drain_output();
  status_ = WEXITSTATUS(wait_status);
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    status_ = kSignalBase + signal;
    callbacks_.output("console", "The program was ended by signal " + std::to_string(signal) +
                                     " (" + strsignal(signal) + ").\n");
  }
  if (open_channels_ == 0) {
    finish();
  } else {
    output_timer_ = loop_.after(kOutputTimeout, [this] { finish(); });
  }
}

void Child::finish() {
  if (std::exchange(is_finished_, true)) return;
  output_timer_.reset();
  drain_output();
  callbacks_.exited(status_.value_or(0));
}

}  // namespace dapdbg::launch
