#pragma once

#include "adapter/pydevd/suspensions.hpp"

namespace dapdbg::pydevd {

struct Options {
  /// Whether each of the program's streams is copied to the IDE's console.
  bool shows_stdout = true;
  bool shows_stderr = true;
  std::vector<core::PathMapping> path_mappings;
};

/// A job's connection to PyCharm's Python Debug Server. To the IDE, the whole job is one process.
class Session : private core::Observer {
 public:
  /// `on_finished` is called once the IDE or the job has gone. The job may still hold callbacks
  /// into the session, so it must be destroyed first.
  Session(os::Loop& loop, core::Job& job, std::shared_ptr<os::Stream> stream, Options options,
          std::function<void()> on_finished);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

 private:
  void dispatch(const Line& line);
  void answer(Sequence sequence, const Version& request);
  void answer(Sequence sequence, const Unsupported& request);
  void handle(const Run& request);
  void allow_libraries(bool allowed);
  void close();

  void process_joined(const link::Hello& process) override;
  void thread_started(core::ThreadId thread) override { threads_.on_started(thread); }
  void thread_exited(core::ThreadId thread) override;
  void stopped(const core::Stop& stop) override { suspensions_.on_stopped(stop); }
  void continued(core::ThreadId thread, bool all) override {
    suspensions_.on_continued(thread, all);
  }
  void stack_changed(core::ThreadId thread) override { suspensions_.on_stack_changed(thread); }
  void output(std::string_view category, std::string_view text) override;
  void disconnect_requested() override { close(); }
  void ended(std::optional<int> /*status*/) override { close(); }

  os::Loop& loop_;
  core::Job& job_;
  Options options_;
  std::function<void()> on_finished_;
  core::Settings settings_;
  Channel channel_;
  ThreadList threads_{loop_, job_, channel_};
  Breakpoints breakpoints_{job_, channel_};
  Inspection inspection_{job_, channel_};
  Suspensions suspensions_{{loop_, job_, channel_, threads_, breakpoints_, inspection_,
                            [this](bool allowed) { allow_libraries(allowed); }}};
  bool is_reading_ = false;
  os::Ticket start_;
};

}  // namespace dapdbg::pydevd
