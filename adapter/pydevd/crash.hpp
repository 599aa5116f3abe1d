#pragma once

#include "adapter/core/job.hpp"
#include "adapter/pydevd/channel.hpp"
#include "protocol/pydevd/requests.hpp"

/// A crash, for an IDE that knows only Python frames.
namespace dapdbg::pydevd {

bool has_crashed(core::Job& job, core::ThreadId thread);

/// Puts the signal and the whole stack in the IDE's console.
void print_crash(core::Job& job, Channel& channel, const core::Stop& stop);

/// Answers one request. The IDE's own handlers are Python, so this uses the link's plain queries.
class CrashedFrame {
 public:
  CrashedFrame(core::Job& job, Channel& channel, Sequence sequence, core::FrameId frame)
      : job_(job), channel_(channel), sequence_(sequence), frame_(frame) {}

  /// Whether the frame's thread has crashed at all.
  explicit operator bool() const;

  void answer(const GetFrame& request) const;
  void answer(const GetChildren& request) const;
  void answer(const Evaluate& request) const;

 private:
  /// Replies with the children of what `path` leads to, from the frame's locals down.
  void list(Command command, std::vector<std::string> path) const;
  void list_under(link::Handle parent, Command command, std::vector<std::string> path,
                  const std::vector<link::Variable>& extra_rows = {}) const;
  template <typename Next>
  auto on_success(const Next& next) const;

  core::Job& job_;
  Channel& channel_;
  Sequence sequence_;
  core::FrameId frame_;
};

}  // namespace dapdbg::pydevd
