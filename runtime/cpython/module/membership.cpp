#include "runtime/cpython/module/membership.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "runtime/cpython/sampler/without_gil.hpp"
#include "runtime/cpython/state/config.hpp"
#include "runtime/cpython/state/gil_tasks.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/state/stepping.hpp"
#include "runtime/cpython/stops/answers.hpp"
#include "runtime/cpython/stops/mute.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/reserve.hpp"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython::membership {
namespace {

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

class Member final : public Connection::Listener {
 public:
  std::string address;
  link::Hello hello;
  std::atomic<int> seconds_unchecked{0};

  std::string connect(std::shared_ptr<const link::Config> first_config) {
    hello.pid = getpid();
    hello.parent_pid = getppid();
    if (Connection* earlier = session::connection())
      earlier->drop("the process has joined another session");
    std::string error;
    Connection* opened = Connection::open(address, hello, std::move(first_config), *this, error);
    session::exchange_connection(opened);
    return opened != nullptr ? "" : error;
  }

  void config_changed() override {
    // A main thread that has kept the GIL in native code would run on for a while before a GIL task
    // got its turn. A pending call reaches it as soon as it is back.
    if (Connection* link = session::connection();
        link != nullptr && !config::is_final() && link->config()->pausing) {
      Py_AddPendingCall([](void*) { return config::apply_newest(), 0; }, nullptr);
    }
    if (int none = 0; !appliers.compare_exchange_strong(none, 1)) return;
    const auto apply = [] {
      --appliers;
      config::apply_newest();
    };
    if (!gil_tasks::run(apply, gil_tasks::Need::kVital)) --appliers;
  }

  void answer_elsewhere(std::shared_ptr<engine::Inquiry> inquiry) override {
    if (is_for_sampler(inquiry->question)) {
      os::start_thread("dapdbg sampler", os::Stack::kNoPython, [inquiry] {
        const link::Question& question = inquiry->question;
        if (inquiry->claim())
          session::send(link::Answer{question.id, answer_by_sampling(question)});
      });
      return;
    }
    const os::Stack stack =
        runs_program_code(inquiry->question.query) ? os::Stack::kAnyCode : os::Stack::kOurPython;
    gil_tasks::run([inquiry = std::move(inquiry)] { answer(*inquiry); }, gil_tasks::Need::kOptional,
                   stack);
  }

  link::Reply answer_without_gil(const link::Question& question) override {
    return cpython::answer_without_gil(question);
  }

  void interrupt(std::optional<std::int32_t> question) override {
    gil_tasks::run([question] { interrupt_answer(question); });
  }

  void one_second_passed() override {
    // The C library does this when a process's last thread ends, which ours would prevent.
    if (os::only_our_tasks_remain()) std::exit(0);
    if (++seconds_unchecked != kSecondsBetweenChecks) return;
    Connection* link = session::connection();
    const bool started =
        link != nullptr && !link->config()->breakpoints.empty() && gil_tasks::run([this] {
          check_hooks();
          seconds_unchecked = 0;
        });
    if (!started) seconds_unchecked = 0;
  }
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
  on_exit([](int status, void*) { session::send(link::Exiting{status & 0xff}); }, nullptr);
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
  member.hello = std::move(hello);
  config::set_listener(std::move(on_config));
  ++appliers;  // This thread applies the first config, which saves starting another.
  std::string error = member.connect(std::make_shared<link::Config>());
  Connection* link = session::connection();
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
  const bool has_joined = is_member && follow_parent && inheritance.was_up &&
                          member.connect(hook_state().table->shared_config()).empty();
  // Only now: the job would end if the parent left at once, and its link with it.
  if (Connection* inherited = std::exchange(inheritance.open_link, nullptr)) inherited->abandon();
  if (!is_member) return;
  if (!hook_state().steps.empty()) {
    const std::vector<std::shared_ptr<Step>> ended = std::exchange(hook_state().steps, {});
    rearm();
  }
  if (!has_joined) {
    member.address.clear();
    config::clear();
  }
}

void finish() {
  gil_tasks::finish();
  if (Connection* link = session::connection()) link->parking().end();
  check_hooks();
  const Exclusive exclusive;
  config::clear_for_good();
}

}  // namespace dapdbg::cpython::membership
