// `dapdbg/stacks` and `dapdbg/gil`. They only look, so they need no `attach`, and work beside an
// editor.

#include "adapter/core/stack_dump.hpp"

#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

const char* state_name(link::ThreadState state) {
  switch (state) {
    case link::ThreadState::kHoldsGil:
      return "holdsGil";
    case link::ThreadState::kAwaitsGil:
      return "awaitsGil";
    case link::ThreadState::kRunsWithoutGil:
      return "runsWithoutGil";
    case link::ThreadState::kBlocked:
      break;
  }
  return "blocked";
}

Json describe_sampled_frame(const link::SampledFrame& frame) {
  Json described = {{"function", frame.function},
                    {"path", frame.path},
                    {"line", frame.line},
                    {"callee", frame.callee}};
  if (frame.kind == link::FrameKind::kNative) {
    described.update({{"native", true}, {"library", frame.library}, {"address", frame.address}});
  }
  return described;
}

Json describe_dumped_thread(const core::DumpedThread& thread) {
  Json described = {{"thread", thread.stack.thread},
                    {"state", thread.is_parked ? "stopped" : state_name(thread.stack.state)},
                    {"frames", list_of(thread.stack.frames, describe_sampled_frame)}};
  if (!thread.name.empty()) described["name"] = thread.name;
  if (!thread.awaits.empty()) described["awaits"] = thread.awaits;
  return described;
}

Json describe_hot_line(const link::HotLine& line) {
  Json described = describe_sampled_frame(line.frame);
  described["samples"] = line.samples;
  return described;
}

Json describe_gil_use(const link::GilUse& use) {
  return {{"thread", use.thread},        {"holdsGil", use.holds_gil},
          {"awaitsGil", use.awaits_gil}, {"runsWithoutGil", use.runs_without_gil},
          {"blocked", use.blocked},      {"lines", list_of(use.lines, describe_hot_line)}};
}

/// Each process has the members of `describe_reply(reply)`, or else an `error`.
template <typename Reply, typename Describe>
Json describe_processes(const core::Responses<Reply>& responses, Describe describe_reply) {
  const auto describe_one = [&](const core::Response<Reply>& each) {
    Json described = describe_process(each.process);
    if (const auto* error = std::get_if<core::Error>(&each.result)) {
      described["error"] = error->what();
    } else {
      described.update(describe_reply(*each.reply()));
    }
    return described;
  };
  return {{"processes", list_of(responses, describe_one)}};
}

void stacks(Session& session, const Request& request) {
  core::Job& job = job_to_look_at(session, request);
  const auto reply = [request](const core::StackDump& dump) {
    request.reply(describe_processes(dump, [](const auto& threads) {
      return Json{{"threads", list_of(threads, describe_dumped_thread)}};
    }));
  };
  core::dump_stacks(job, reply, {.native = request.arguments().flag("native")});
}

void gil(Session& session, const Request& request) {
  core::profile_gil(job_to_look_at(session, request), [request](const auto& profiles) {
    request.reply(describe_processes(profiles, [](const link::GilProfile& profile) {
      return Json{{"samples", profile.samples},
                  {"threads", list_of(profile.threads, describe_gil_use)}};
    }));
  });
}

}  // namespace

Handlers stack_dump_handlers() { return {{"dapdbg/stacks", stacks}, {"dapdbg/gil", gil}}; }

core::Job& job_to_look_at(Session& session, const Request& request) {
  if (!session.is_admitted()) session.admit(request.arguments());
  return session.debuggee().job_to_look_at();
}

Json describe_process(const link::Hello& process) {
  return {{"pid", process.pid}, {"host", process.host}, {"program", process.program}};
}

}  // namespace dapdbg::dap
