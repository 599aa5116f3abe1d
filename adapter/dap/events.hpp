#pragma once

#include "adapter/core/observer.hpp"

namespace dapdbg::dap {

class Session;

/// Turns what happens in the job into DAP events.
class Events final : public core::Observer {
 public:
  explicit Events(Session& session) : session_(session) {}

  void command_started(const link::Command& command) override;
  void process_joined(const link::Hello& process) override;
  void thread_started(core::ThreadId thread) override;
  void thread_exited(core::ThreadId thread) override;
  void stopped(const core::Stop& stop) override;
  void wait_changed(core::ThreadId thread) override;
  void continued(core::ThreadId thread, bool all) override;
  void stack_changed(core::ThreadId thread) override;
  void breakpoint_changed(const core::Breakpoint& breakpoint) override;
  void output(std::string_view category, std::string_view text) override;
  void notice(core::ProcessId process, const link::Notice& notice) override;
  void disconnect_requested() override;
  void ended(std::optional<int> status) override;

 private:
  Session& session_;
  bool has_stopped_ = false;
};

}  // namespace dapdbg::dap
