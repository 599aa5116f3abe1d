#include "runtime/cpython/module/membership.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "protocol/link/address.hpp"
#include "runtime/cpython/crash/crash.hpp"
#include "runtime/cpython/profiler/profiler.hpp"
#include "runtime/cpython/sampler/layout_check.hpp"
#include "runtime/cpython/sampler/without_gil.hpp"
#include "runtime/cpython/state/config.hpp"
#include "runtime/cpython/state/gil_tasks.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/state/stepping.hpp"
#include "runtime/cpython/stops/answers.hpp"
#include "runtime/cpython/stops/mute.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/mailbox.hpp"
#include "runtime/os/reserve.hpp"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython::membership {
namespace {

using gil_tasks::Outcome;
using runtime::Connection;

/// Set while a GIL task is on its way to apply the config, or a waiting thread is about to.
std::atomic<int> appliers{0};
std::atomic<unsigned> cancellations{0};

/// What a forked child knows of its parent's link.
struct Inheritance {
  bool was_up = false;
  Connection* open_link = nullptr;
};
Inheritance inheritance;

constexpr int kSecondsBetweenChecks = 5;

/// Has the main thread apply the config when it next runs Python code.
void apply_on_main_thread() {
  Py_AddPendingCall([](void*) { return config::apply_newest(), 0; }, nullptr);
}

/// The adapter takes only its own user and root. A process that may give up root shows it a secret
/// first, which then lets in the process and its forks under any user.
std::string make_pass() {
  std::array<unsigned char, 32> random{};
  if (geteuid() != 0 || getentropy(random.data(), random.size()) != 0) return "";
  return {random.begin(), random.end()};
}

class Member final : public Connection::Listener {
 public:
  std::string address;
  link::Hello hello;
  std::atomic<int> seconds_unchecked{0};
  /// Where a forked child that cannot join says why.
  os::Mailbox* mailbox = os::Mailbox::create();

  // In a forked child.
  std::atomic<bool> awaits_first_config{false};
  std::shared_ptr<const link::Config> inherited_config;

  std::string connect(std::shared_ptr<const link::Config> first_config) {
    hello.pid = getpid();
    hello.parent_pid = getppid();
    if (Connection* earlier = session::connection())
      earlier->drop("the process has joined another session");
    std::string error;
    Connection* opened = Connection::open(address, hello, std::move(first_config), *this, error);
    if (opened == nullptr) session::exchange_connection(nullptr);
    return opened != nullptr ? "" : error;
  }

  void opened(Connection& link) override { session::exchange_connection(&link); }

  void config_changed() override {
    if (crash::has_happened()) {
      // No more code will run, and the adapter must not wait for the hooks to change.
      if (Connection* link = session::connection())
        link->send(link::Applied{link->config()->version});
      return;
    }
    crash::follow_config();
    profiler::follow_config();
    // Arming the hooks again would write to all code that runs, and so copy the parent's pages.
    if (awaits_first_config.exchange(false) && config::confirm_if_same(*inherited_config)) return;
    // A main thread that has kept the GIL in native code would run on for a while before a GIL task
    // got its turn. A pending call reaches it as soon as it is back.
    if (Connection* link = session::connection();
        link != nullptr && !config::is_final() && link->config()->pausing) {
      apply_on_main_thread();
    }
    if (int none = 0; !appliers.compare_exchange_strong(none, 1)) return;
    const auto apply = [] {
      --appliers;
      config::apply_newest();
    };
    const Outcome outcome = gil_tasks::run(apply, gil_tasks::Need::kVital);
    if (outcome != Outcome::kStarted) --appliers;
    lacks_thread_ = outcome == Outcome::kNoThread;
    if (lacks_thread_) apply_on_main_thread();
  }

  void answer_elsewhere(std::shared_ptr<engine::Inquiry> inquiry) override {
    const link::Question& question = inquiry->question;
    const bool has_crashed = crash::has_happened();
    if ((!has_crashed && start_answering(inquiry)) || !inquiry->claim()) return;
    session::send(link::Answer{
        question.id, has_crashed ? crash::answer_for_process(question)
                                 : cpython::answer_without_gil(question, os::kNoThreadReason)});
  }

  link::Reply answer_without_gil(const link::Question& question) override {
    return crash::has_happened() ? crash::answer_for_process(question)
                                 : cpython::answer_without_gil(question);
  }

  void interrupt(std::optional<std::int32_t> question) override {
    if (!crash::has_happened()) gil_tasks::run([question] { interrupt_answer(question); });
  }

  void one_second_passed() override {
    if (crash::has_happened()) {
      crash::note_link_is_alive();
      return;
    }
    crash::follow_config();  // The program may have replaced the handlers.
    // The C library does this when a process's last thread ends, which ours would prevent.
    if (os::only_our_tasks_remain()) std::exit(0);
    pass_on_mail();
    if (lacks_thread_ && !config::is_current()) {
      config_changed();
      if (lacks_thread_) {
        session::warn(std::string("Changes to breakpoints have yet to reach a process: ") +
                      os::kNoThreadReason + ".");
      }
    }
    if (++seconds_unchecked != kSecondsBetweenChecks) return;
    Connection* link = session::connection();
    const auto check = [this] {
      check_hooks();
      seconds_unchecked = 0;
    };
    const bool is_needed = link != nullptr && !link->config()->breakpoints.empty();
    if (!is_needed || gil_tasks::run(check) != Outcome::kStarted) seconds_unchecked = 0;
  }

  void pass_on_mail() const {
    const Connection* link = session::connection();
    if (mailbox == nullptr || link == nullptr || !link->is_up()) return;
    if (const std::string text = mailbox->take(); !text.empty()) session::warn(text);
  }

 private:
  /// False if there is no thread to do it.
  static bool start_answering(const std::shared_ptr<engine::Inquiry>& inquiry) {
    if (is_for_sampler(inquiry->question)) {
      return os::start_thread("dapdbg sampler", os::Stack::kNoPython, [inquiry] {
        const link::Question& question = inquiry->question;
        if (inquiry->claim())
          session::send(link::Answer{question.id, answer_by_sampling(question)});
      });
    }
    const os::Stack stack =
        runs_program_code(inquiry->question.query) ? os::Stack::kAnyCode : os::Stack::kOurPython;
    return gil_tasks::run([inquiry] { answer(*inquiry); }, gil_tasks::Need::kOptional, stack) !=
           Outcome::kNoThread;
  }

  std::atomic<bool> lacks_thread_{false};  ///< To apply the config.
};

Member& this_member() {
  static Member& instance = *new Member;
  return instance;
}

void register_process_hooks() {
  // A fork from C runs none of Python's hooks, and its child must not speak on the parent's link.
  pthread_atfork(nullptr, nullptr, [] {
    Exclusive::reset();  // Python's own fork hooks already cause events.
    Connection* inherited = session::exchange_connection(nullptr);
    if (inherited == nullptr) return;
    inheritance = {inherited->is_up(), gil_tasks::is_forking() ? inherited : nullptr};
    if (inheritance.open_link == nullptr) inherited->abandon();
  });
  // The adapter is not the parent of a job that it did not launch, so it cannot wait for it.
  on_exit([](int status, void*) { session::announce_exit(status, true); }, nullptr);
}

void close_inherited_link() {
  if (Connection* inherited = std::exchange(inheritance.open_link, nullptr)) inherited->abandon();
}

bool join_after_fork(Member& member) {
  member.inherited_config = config::inherited();
  member.awaits_first_config = member.inherited_config != nullptr;
  const auto connect = [&] { return member.connect(hook_state().table->shared_config()); };
  if (connect().empty()) return true;
  close_inherited_link();  // Its descriptor may be the only one to be had.
  const std::string error = connect();
  if (!error.empty() && member.mailbox != nullptr) {
    member.mailbox->post("A forked process runs without the debugger: " + error + ".");
  }
  return error.empty();
}

/// Applies configs on this thread until `is_ready`, or until the link is down.
template <typename Ready>
bool wait_until(Connection& link, Ready is_ready) {
  const Connection::HeartbeatGuard heartbeat(link);
  bool interrupted = false;
  while (!interrupted) {
    const std::shared_ptr<const link::Config> known = link.config();
    if (!link.is_up() || is_ready(*known)) break;
    {
      const WithoutGil unlocked;
      link.wait_for_change(known);
    }
    interrupted = PyErr_CheckSignals() != 0;
  }
  crash::follow_config();
  crash::prepare_thread();
  profiler::follow_config();
  config::apply_newest();
  return !interrupted;
}

}  // namespace

std::string join(const std::string& address, link::Hello hello, Ref on_config) {
  const Exclusive exclusive;
  if (!reserve_code_info()) return "other tools use every slot of this interpreter's code objects";
  [[maybe_unused]] static const bool registered = (register_process_hooks(), true);
  os::reserve::fill();

  Member& member = this_member();
  member.address = address;
  member.awaits_first_config = false;
  if (hello.token.empty() && link::is_local_address(address)) hello.token = make_pass();
  member.hello = std::move(hello);
  config::set_listener(std::move(on_config));
  const std::string layout_problem = check_layouts();
  ++appliers;  // This thread applies the first config, which saves starting another.
  std::string error = member.connect(std::make_shared<link::Config>());
  Connection* link = session::connection();
  if (!layout_problem.empty()) session::warn(layout_problem);
  if (link != nullptr) wait_until(*link, [&](const link::Config&) { return link->is_greeted(); });
  --appliers;
  if (link == nullptr) return error;
  if (!link->is_greeted()) link->drop("interrupted");
  config::apply_newest();
  return link->is_greeted() ? "" : link->reason_for_drop();
}

bool wait_for_client(bool is_entry) {
  const Exclusive exclusive;
  Connection* link = session::connection();
  if (link == nullptr) return true;
  const auto is_over = [earlier = cancellations.load()](const link::Config& config) {
    return config.started || cancellations != earlier;
  };
  if (!wait_until(*link, is_over)) return false;
  if (is_entry && hook_state().config().stop_on_entry) {
    auto step = std::make_shared<Step>();
    step->thread = os::this_thread();
    step->kind = Step::Kind::kEntry;
    hook_state().steps.push_back(std::move(step));
    rearm();
  }
  return true;
}

void cancel_waits() { ++cancellations; }

void after_fork_in_child(bool follow_parent) {
  const Exclusive exclusive;
  gil_tasks::reset();
  forget_answers();
  trace_this_thread(true);  // A worker is another thread, however it was started.
  os::watch_for_own_end();
  appliers = 0;
  Member& member = this_member();
  member.seconds_unchecked = 0;
  const bool is_member = !member.address.empty() && !config::is_final();
  const bool has_joined =
      is_member && follow_parent && inheritance.was_up && join_after_fork(member);
  // Only now: the job would end if the parent left at once, and its link with it.
  close_inherited_link();
  if (!is_member) return;
  if (!hook_state().steps.empty()) {
    const std::vector<std::shared_ptr<Step>> ended = std::exchange(hook_state().steps, {});
    rearm();
  }
  if (!has_joined) {
    member.address.clear();
    config::clear();
  }
  // The first config may have come before the connection was in place, and been taken for none.
  crash::follow_config();
  profiler::follow_config();
}

void finish() {
  profiler::finish();
  gil_tasks::finish();
  if (Connection* link = session::connection()) link->parking().end();
  check_hooks();
  this_member().pass_on_mail();
  const Exclusive exclusive;
  config::clear_for_good();
}

}  // namespace dapdbg::cpython::membership
