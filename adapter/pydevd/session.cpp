#include "adapter/pydevd/session.hpp"

#include <utility>

namespace dapdbg::pydevd {
namespace {

/// The IDE sends from several threads, so Run can overtake the first breakpoints.
constexpr std::chrono::milliseconds kStartDelay{100};

}  // namespace

Session::Session(os::Loop& loop, core::Job& job, std::shared_ptr<os::Stream> stream,
                 Options options, std::function<void()> on_finished)
    : loop_(loop),
      job_(job),
      options_(std::move(options)),
      on_finished_(std::move(on_finished)),
      channel_(std::move(stream)) {
  settings_.path_mappings = options_.path_mappings;
  if (options_.shows_stdout || options_.shows_stderr) {
    settings_.options.push_back({"redirectOutput", "true"});
  }
  job_.attach(*this, settings_);
}

/// The IDE's breakpoints wait in the socket until there is a process to place them in.
void Session::process_joined(const link::Hello& /*process*/) {
  if (std::exchange(is_reading_, true)) return;
  channel_.read([this](const Line& line) { dispatch(line); }, [this] { close(); });
}

/// A request goes to the part that has an `answer` for it, or a `handle` if it needs no reply.
void Session::dispatch(const Line& line) {
  const auto deliver = [&]<typename Asked>(const Asked& request) {
    if constexpr (requires { breakpoints_.handle(request); }) {
      breakpoints_.handle(request);
    } else if constexpr (requires { suspensions_.handle(request); }) {
      suspensions_.handle(request);
    } else if constexpr (std::is_same_v<Asked, Jump>) {
      suspensions_.answer(line.sequence, request);
    } else if constexpr (requires { inspection_.handle(request); }) {
      inspection_.handle(request);
    } else if constexpr (requires { inspection_.answer(line.sequence, request); }) {
      inspection_.answer(line.sequence, request);
    } else if constexpr (std::is_same_v<Asked, Run>) {
      handle(request);
    } else {
      answer(line.sequence, request);
    }
  };
  try {
    std::visit(deliver, parse_request(line.message));
  } catch (const std::runtime_error& error) {
    channel_.reply(line.sequence, error_reply(error.what()));
  }
}

void Session::answer(Sequence sequence, const Version& /*request*/) {
  channel_.reply(sequence, version_reply());
}

void Session::answer(Sequence sequence, const Unsupported& request) {
  const std::string command = std::to_string(static_cast<int>(request.command));
  channel_.reply(sequence, error_reply("dapdbg does not support pydevd's command " + command));
}

void Session::handle(const Run& /*request*/) {
  start_ = loop_.after(kStartDelay, [this] { job_.start(); });
}

void Session::allow_libraries(bool allowed) {
  if (std::exchange(settings_.just_my_code, !allowed) == allowed) job_.configure(settings_);
}

void Session::thread_exited(core::ThreadId thread) {
  suspensions_.on_thread_exited(thread);
  threads_.on_exited(thread);
}

void Session::output(std::string_view category, std::string_view text) {
  if (category == "stdout" && !options_.shows_stdout) return;
  if (category == "stderr" && !options_.shows_stderr) return;
  channel_.send(output_event(text, category == "stderr" || category == "important"));
}

void Session::close() {
  channel_.close();
  if (const auto finish = std::exchange(on_finished_, nullptr)) finish();
}

}  // namespace dapdbg::pydevd
