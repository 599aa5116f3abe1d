// `dapdbg/startProfile` and `dapdbg/stopProfile`, and the events in between. They need no `attach`,
// and work beside an editor.

#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

/// A client that does not read loses chunks. It neither holds up the job nor fills our memory.
constexpr std::size_t kMostBacklogBytes = std::size_t{32} << 20;

/// A struct becomes an array of its fields, since a chunk has hundreds.
template <typename T>
Json to_row(const T& value) {
  if constexpr (link::Record<T>) {
    return std::apply([](const auto&... field) { return Json::array({to_row(field)...}); },
                      value.fields());
  } else if constexpr (link::kIsA<T, std::vector>) {
    return list_of(value, [](const auto& item) { return to_row(item); });
  } else if constexpr (link::kIsA<T, std::optional>) {
    return value ? to_row(*value) : Json();
  } else {
    return value;
  }
}

void start_profile(Session& session, const Request& request) {
  core::Job& job = job_to_look_at(session, request);
  const auto receive = [&session](const link::Hello& process, const link::ProfileChunk& chunk) {
    if (session.stream().backlog() > kMostBacklogBytes) return;
    Json body = describe_process(process);
    body["parentPid"] = process.parent_pid;
    body["chunk"] = to_row(chunk);
    session.send_event("dapdbg/profileChunk", std::move(body));
  };
  const auto job_ended = [&session] { session.send_event("dapdbg/profileEnded", Json::object()); };
  session.profile =
      std::make_shared<core::Profiles::Listener>(core::Profiles::Listener{receive, job_ended});
  job.profiles().add(session.profile);
  job.set_profiling(true, [request] { request.reply(); });
  if (job.has_ended()) job_ended();
}

void stop_profile(Session& session, const Request& request) {
  if (!session.profile) throw core::Error("there is no profile: send `dapdbg/startProfile` first");
  core::Job& job = job_to_look_at(session, request);
  session.profile->is_leaving = true;
  job.set_profiling(job.profiles().is_wanted(), [request, weak = session.weak_from_this()] {
    request.reply();
    const auto asker = weak.lock();
    if (asker && asker->profile && asker->profile->is_leaving) asker->profile.reset();
  });
}

}  // namespace

Handlers profile_handlers() {
  return {{"dapdbg/startProfile", start_profile}, {"dapdbg/stopProfile", stop_profile}};
}

}  // namespace dapdbg::dap
