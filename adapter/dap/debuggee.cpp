#include "adapter/dap/debuggee.hpp"

#include <csignal>
#include <filesystem>
#include <system_error>

#include "adapter/dap/handlers.hpp"
#include "adapter/dap/local_clients.hpp"
#include "adapter/launch/attach.hpp"
#include "adapter/launch/command.hpp"
#include "adapter/launch/running_job.hpp"
#include "adapter/postmortem/postmortem.hpp"
#include "adapter/postmortem/report.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {
namespace {

using namespace std::chrono_literals;

constexpr auto kJoinTimeout = 60s;
constexpr auto kTerminateTimeout = 3s;
/// Above this, a launched program waits for the client to read, as it would for a terminal.
constexpr std::size_t kOutputBacklogBytes = std::size_t{4} << 20;
constexpr std::size_t kMostEarlyErrorBytes = 4096;

os::Descriptor connect_to_job(const link::HostPort& address) {
  try {
    return os::connect_tcp(address);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::connection_refused) throw;
    const std::string port = std::to_string(address.port);
    throw core::Error("cannot connect to " + address.text() +
                      ": nothing listens there. Start the job with `dapdbg --listen " + port +
                      " PROGRAM`, or call `dapdbg.listen(" + port + ")` in it, and attach again.");
  }
}

}  // namespace

Debuggee::Debuggee(Session& session, link::Hub* hub, std::function<void()> on_finished)
    : session_(session), hub_(hub), on_finished_(std::move(on_finished)) {}

Debuggee::~Debuggee() { release_job(); }

core::Job& Debuggee::job() {
  if (postmortem_) return postmortem_->job();
  if (!is_attached_) throw core::Error("there is no job yet: send `launch` or `attach` first");
  return hub_->job();
}

void Debuggee::take_job(core::Settings settings) {
  if (is_attached_) throw core::Error("this session has a job already");
  if (hub_ == nullptr) {
    own_hub_ = std::make_unique<link::Hub>(session_.loop(), os::listen_local());
    own_hub_->job().on_ended = [this] { finish_if_free(); };
    hub_ = own_hub_.get();
    accept_local_clients(session_.loop(), *hub_);
  }
  hub_->job().attach(events_, std::move(settings));
  is_attached_ = true;
}

void Debuggee::release_job() {
  if (postmortem_) postmortem_->job().detach();
  if (std::exchange(is_attached_, false)) hub_->job().detach();
}

Debuggee::Launch Debuggee::read_launch(const Fields& attributes) const {
  Launch plan{.console = read_console(attributes),
              .title = attributes.text("consoleTitle", "dapdbg"),
              .is_debugged = !attributes.flag("noDebug"),
              .settings = read_settings(attributes),
              .warnings = unhonoured_attributes(attributes)};
  const launch::Program program = read_program(attributes, plan.warnings);
  plan.command = launch::plain_command(program);
  plan.is_command = program.kind == launch::Program::Kind::kCommand;
  if (plan.console != Console::kInternal && !session_.client.runs_in_terminal) {
    plan.warnings.emplace_back("This client has no terminal to offer, so `console` is left out.");
    plan.console = Console::kInternal;
  }
  if (plan.console == Console::kInternal) {
    // Its output reaches the client anyway.
    std::erase_if(plan.settings.options,
                  [](const auto& each) { return each.name == "redirectOutput"; });
  }
  return plan;
}

void Debuggee::launch(const Request& request) {
  if (hub_ != nullptr && !own_hub_) {
    throw core::Error("this adapter serves a program that is running already: send `attach`");
  }
  if (!request.arguments().text("recording", "").empty()) {
    open_recording(request);
    return;
  }
  Launch plan = read_launch(request.arguments());
  take_job(plan.settings);
  launch_ = std::move(plan);
  start(request);
}

void Debuggee::open_recording(const Request& request) {
  if (hub_ != nullptr) throw core::Error("this session has a job already");
  const Fields attributes = request.arguments();
  postmortem_ = std::make_unique<postmortem::Postmortem>(
      postmortem::open(read_recording_path(attributes)),
      [this](auto delay, auto callback) {
        return session_.loop().after(delay, std::move(callback));
      },
      events_, read_settings(attributes));
  session_.client.reads_recording = true;
  const postmortem::RecordedJob& recorded = postmortem_->recorded();
  for (const Warnings& warnings : {unhonoured_attributes(attributes), recorded.warnings}) {
    for (const std::string& warning : warnings) session_.send_output("console", warning + "\n");
  }
  request.reply();
  session_.send_event("capabilities", {{"capabilities", capabilities_lost_in_recording()}});
  session_.send_output("console", postmortem::brief_report(recorded));
  session_.send_event("initialized", nullptr);
}

void Debuggee::start(const Request& request) {
  const Launch& plan = launch_.value();
  for (const std::string& warning : plan.warnings) session_.send_output("console", warning + "\n");
  hub_->job().begin_again();
  starting_ = request;
  early_errors_.clear();
  timer_ = session_.loop().after(kJoinTimeout, [this] {
    fail_to_start("the program has not loaded dapdbg after " +
                  std::to_string(kJoinTimeout.count()) + " s");
  });
  os::Command command = plan.command;
  try {
    if (plan.console != Console::kInternal) {
      // The runtime is how we learn that it has ended, so it joins even if it is not debugged.
      add_runtime(command);
      start_in_terminal(command);
      return;
    }
    if (plan.is_debugged) add_runtime(command);
    start_child(std::move(command));
  } catch (const std::exception& error) {
    fail_to_start(error.what());
  }
}

void Debuggee::add_runtime(os::Command& command) const {
  const Launch& plan = launch_.value();
  launch::add_runtime(command, hub_->address());
  if (plan.is_command) {
    launch::announce_first(command, plan.is_debugged);
  } else {
    launch::mark_root(command, plan.is_debugged);
  }
}

void Debuggee::start_child(os::Command command) {
  // On a pipe Python would hold its output back until long after the stop that follows it.
  command.environment.try_emplace("PYTHONUNBUFFERED", "1");
  child_ = std::make_unique<launch::Child>(
      session_.loop(), command,
      launch::Child::Callbacks{
          [this](const char* category, std::string_view text) { forward_output(category, text); },
          [this](int status) { hub_->job().root_exited(status); }});
  hub_->job().expect_root_exit();
  if (!launch_.value().is_debugged) become_ready(child_->pid(), command.arguments.front());
}

void Debuggee::start_in_terminal(const os::Command& command) {
  const os::Environment inherited = os::own_environment();
  // Not nulls in `env`: VS Code writes those as `-u NAME` among the assignments, in order of name,
  // where env(1) takes `-u` for the command.
  std::vector<std::string> words;
  for (const auto& [name, value] : inherited) {
    if (!command.environment.contains(name)) words.insert(words.end(), {"-u", name});
  }
  if (!words.empty()) words.insert(words.begin(), "/usr/bin/env");
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());

  Json changes = Json::object();
  for (const auto& [name, value] : command.environment) {
    if (!inherited.contains(name) || inherited.at(name) != value) changes[name] = value;
  }
  const Launch& plan = launch_.value();
  session_.send_request(
      "runInTerminal",
      {{"kind", plan.console == Console::kExternal ? "external" : "integrated"},
       {"title", plan.title},
       {"cwd", std::filesystem::absolute(command.folder.empty() ? "." : command.folder)},
       {"args", words},
       {"env", changes}},
      [this](const std::string& why) { fail_to_start("cannot open a terminal: " + why); });
}

void Debuggee::forward_output(const char* category, std::string_view text) {
  if (starting_ && early_errors_.size() < kMostEarlyErrorBytes) early_errors_ += text;
  session_.send_output(category, text);
  if (!has_left_ && session_.stream().backlog() > kOutputBacklogBytes) {
    child_->set_output_paused(true);
    session_.stream().when_flushed([this] { child_->set_output_paused(false); });
  }
}

void Debuggee::drain_output() {
  if (child_) child_->drain_output();
}

void Debuggee::attach(const Request& request) {
  const Fields attributes = request.arguments();
  const bool has_job = hub_ != nullptr && !own_hub_;
  if (!has_job && !is_attached_ && (attributes.has("connect") || attributes.has("port"))) {
    const Fields address = attributes.has("connect") ? attributes.object("connect") : attributes;
    session_.relay_to(connect_to_job(read_address(address)), request);
    return;
  }
  if (!has_job && attributes.has("processId")) {
    attach_to_process(request);
    return;
  }
  if (!has_job && !attributes.has("listen")) {
    throw core::Error(
        "no program runs under this adapter: send `launch`, or attach with `connect`, `listen` "
        "or `processId`");
  }
  Warnings warnings = unhonoured_attributes(attributes);
  const core::Settings settings = read_settings(attributes);
  if (has_job) {
    take_job(settings);
    if (hub_->job().is_held()) session_.send_event("dapdbg/held", nullptr);
  } else {
    const std::string token = attributes.text("token", link::token_from_environment());
    os::TcpListener port = link::listen_guarded(read_address(attributes.object("listen")), token);
    warnings.push_back("Waiting for `dapdbg --connect " + port.address.text() + "`.");
    take_job(settings);
    hub_->listen(std::move(port), token);
  }
  for (const std::string& warning : warnings) session_.send_output("console", warning + "\n");
  starting_ = request;
  if (core::Processes& all = hub_->job().processes(); !all.all().empty()) {
    on_joined(all.first().hello);
  } else if (const link::Command* command = hub_->job().commands().first()) {
    on_command_started(*command);
  }
}

/// The request is answered only when the workers are in too, so the first `threads` lists them.
void Debuggee::attach_to_process(const Request& request) {
  const Fields attributes = request.arguments();
  const int pid = read_process_id(attributes);
  if (launch::is_another_users(pid)) {
    const std::string number = std::to_string(pid);
    throw core::Error("pid " + number +
                      " belongs to another user. Run `sudo dapdbg --listen 5678 --pid " + number +
                      "`, and attach to that port");
  }
  if (auto adapter = is_attached_ ? std::nullopt : launch::connect_to_adapter_of(pid)) {
    session_.relay_to(std::move(*adapter), request);
    return;
  }
  take_job(read_settings(attributes));
  for (const std::string& warning : unhonoured_attributes(attributes)) {
    session_.send_output("console", warning + "\n");
  }
  starting_ = request;
  const launch::AttachRequest job{.root = pid,
                                  .link_address = hub_->address(),
                                  .with_descendants = attributes.flag("subProcess", true)};
  attaching_ = launch::attach_to_process(session_.loop(), job, [this, pid](const auto& outcome) {
    attaching_.reset();
    if (!starting_) return;
    core::Processes& processes = hub_->job().processes();
    if (!outcome.error.empty() || processes.all().empty()) {
      // Not fail_to_start, which kills: this job is not ours.
      release_job();
      std::exchange(starting_, std::nullopt)
          ->fail(outcome.error.empty() ? "the process has ended" : outcome.error);
      return;
    }
    for (const std::string& warning : outcome.warnings) {
      session_.send_output("important", warning + "\n");
    }
    hub_->follow_root(pid);
    become_ready(pid, processes.first().hello.program);
  });
}

void Debuggee::on_command_started(const link::Command& command) {
  if (starting_) become_ready(command.pid, command.name);
}

void Debuggee::on_joined(const link::Hello& process) {
  if (!starting_ || attaching_) return;
  if (launch_ && launch_->console != Console::kInternal) hub_->follow_root(process.pid);
  become_ready(process.pid, process.program);
}

void Debuggee::become_ready(int pid, const std::string& name) {
  const Request request = std::exchange(starting_, std::nullopt).value();
  timer_.reset();
  request.reply();
  session_.send_event(
      "process",
      {{"name", name}, {"systemProcessId", pid}, {"startMethod", launch_ ? "launch" : "attach"}});
  if (request.command() != "restart") session_.send_event("initialized", nullptr);
}

void Debuggee::fail_to_start(const std::string& why) {
  if (!starting_) return;
  const Request request = *std::exchange(starting_, std::nullopt);
  timer_.reset();
  kill(SIGKILL);
  release_job();
  request.fail(why);
  if (request.command() == "restart") session_.send_event("terminated", nullptr);
}

void Debuggee::on_ended(std::optional<int> status) {
  timer_.reset();
  if (restarting_) {
    // Not from here: the old child is still in the middle of reporting its exit.
    timer_ =
        session_.loop().after(0ms, [this] { start(*std::exchange(restarting_, std::nullopt)); });
  } else if (starting_) {
    const std::string_view said = framing::trim(early_errors_);
    fail_to_start(
        said.starts_with("dapdbg: ")
            ? std::string(said.substr(said.find(' ') + 1))
            : "the program ended without loading dapdbg. It must be CPython 3.10 to 3.15, "
              "run without -S, and with -I or -E only where dapdbg is installed.\n" +
                  std::string(said));
  } else {
    if (status) session_.send_event("exited", {{"exitCode", *status}});
    session_.send_event("terminated", nullptr);
  }
}

void Debuggee::restart(const Request& request) {
  core::Job& running = job();
  const Fields attributes = request.arguments().object("arguments");
  if (starting_ || restarting_) throw core::Error("the program is still starting");
  if (!launch_) {
    // A job that was attached to is not ours to start again, so only the session begins anew.
    if (!attributes.json().empty()) running.configure(read_settings(attributes));
    session_.send_output("important",
                         "This session attached to the job, so it cannot restart it, and the job "
                         "is as it was. To start over, end the job, run it again and attach.\n");
    request.reply();
    return;
  }
  if (!attributes.json().empty()) launch_ = read_launch(attributes);
  running.configure(launch_->settings);
  restarting_ = request;
  kill(SIGKILL);
  if (running.has_ended()) on_ended(std::nullopt);
}

void Debuggee::kill(int signal) {
  // A process that has left the child's group is reached by its link, but none is asked twice.
  if (child_) child_->kill(signal);
  if (!child_ || signal == SIGKILL) hub_->job().kill(signal);
}

void Debuggee::terminate() {
  core::Job& running = job();
  if (running.has_ended() || std::exchange(is_ending_, true)) return;
  kill(SIGTERM);
  running.stops().resume_all();  // A handler for the signal may wait for the other threads.
  timer_ = session_.loop().after(kTerminateTimeout, [this] {
    kill(SIGKILL);
    timer_.reset();
    is_ending_ = false;
    finish_if_free();
  });
}

void Debuggee::leave(std::optional<bool> terminates) {
  if (std::exchange(has_left_, true)) return;
  if (is_attached_ && terminates.value_or(launch_.has_value())) terminate();
  if (!is_ending_) timer_.reset();
  starting_.reset();
  restarting_.reset();
  attaching_.reset();
  release_job();
  if (child_) child_->set_output_paused(false);
  finish_if_free();
}

/// A child that runs on needs its pipes read, or it would block or die of SIGPIPE.
void Debuggee::finish_if_free() {
  const bool is_needed = hub_ != nullptr && !hub_->job().has_ended() && (child_ || is_ending_);
  if (has_left_ && !is_needed && on_finished_)
    session_.loop().post(std::exchange(on_finished_, nullptr));
}

}  // namespace dapdbg::dap
