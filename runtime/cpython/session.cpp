#include "runtime/cpython/session.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "runtime/cpython/answers.hpp"
#include "runtime/cpython/convert.hpp"
#include "runtime/cpython/errands.hpp"
#include "runtime/cpython/events.hpp"
#include "runtime/cpython/stepping.hpp"
#include "runtime/cpython/without_gil.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython::session {
namespace {

using runtime::Connection;

std::atomic<Connection*> current{nullptr};
/// Set while an errand is on its way to apply the config, or a waiting thread is about to.
std::atomic<int> appliers{0};
std::atomic<unsigned> cancellations{0};

/// What a forked child knows of its parent's link.
struct Inheritance {
  bool was_up = false;
  Connection* open_link = nullptr;
};
Inheritance inheritance;

constexpr int kSecondsBetweenChecks = 5;

class Membership final : public Connection::Listener {
 public:
  std::string address;
  link::Hello hello;
  Ref on_config;
  std::atomic<int> seconds_unchecked{0};
  std::atomic<bool> is_finished{false};

  std::string connect(std::shared_ptr<const link::Config> config) {
    hello.pid = getpid();
    hello.parent_pid = getppid();
    if (Connection* earlier = current) earlier->drop("the process has joined another session");
    std::string error;
    current = Connection::open(address, hello, std::move(config), *this, error);
    return current != nullptr ? "" : error;
  }

  void config_changed() override {
    // A main thread that has kept the GIL in native code would run on for a while before an errand
    // got its turn. A pending call reaches it as soon as it is back.
    if (Connection* link = current; link != nullptr && !is_finished && link->config()->pausing) {
      Py_AddPendingCall([](void*) { return apply_config(), 0; }, nullptr);
    }
    if (int none = 0; !appliers.compare_exchange_strong(none, 1)) return;
    const auto apply = [] {
      --appliers;
      apply_config();
    };
    if (!errands::run(apply, errands::Need::kVital)) --appliers;
  }

  void answer_elsewhere(std::shared_ptr<engine::Inquiry> inquiry) override {
    if (is_survey(inquiry->question)) {
      os::start_thread("dapdbg survey", [inquiry] {
        const link::Question& question = inquiry->question;
        if (inquiry->claim()) send(link::Answer{question.id, answer_survey(question)});
      });
      return;
    }
    errands::run([inquiry = std::move(inquiry)] { answer(*inquiry); });
  }

  link::Reply answer_without_gil(const link::Question& question) override {
    return cpython::answer_without_gil(question);
  }

  void interrupt(std::optional<std::int32_t> question) override {
    errands::run([question] { interrupt_answer(question); });
  }

  void one_second_passed() override {
    // The C library does this when a process's last thread ends, which ours would prevent.
    if (os::only_our_tasks_remain()) std::exit(0);
    if (++seconds_unchecked != kSecondsBetweenChecks) return;
    Connection* link = current;
    const bool started =
        link != nullptr && !link->config()->breakpoints.empty() && errands::run([this] {
          check_hooks();
          seconds_unchecked = 0;
        });
    if (!started) seconds_unchecked = 0;
  }
};

Membership& membership() {
  static Membership& instance = *new Membership;
  return instance;
}

void register_process_hooks() {
  // A fork from C runs none of Python's hooks, and its child must not speak on the parent's link.
  pthread_atfork(nullptr, nullptr, [] {
    Exclusive::reset();  // Python's own fork hooks already cause events.
    Connection* inherited = current.exchange(nullptr);
    if (inherited == nullptr) return;
    inheritance = {inherited->is_up(), errands::is_forking() ? inherited : nullptr};
    if (inheritance.open_link == nullptr) inherited->abandon();
  });
  // The adapter is not the parent of a job that it did not launch, so it cannot wait for it.
  on_exit([](int status, void*) { send(link::Exiting{status & 0xff}); }, nullptr);
}

void follow(std::shared_ptr<const link::Config> config) {
  Watch& state = watch();
  // Dropping a step can run a finalizer, which must find the watch in order.
  std::vector<std::shared_ptr<Step>> ended;
  if (!config->client) ended.swap(state.steps);
  for (const auto& step : state.steps) step->ignores_pause = step->ignores_pause && config->pausing;
  state.table = std::make_shared<engine::BreakpointTable>(std::move(config), state.files.paths());
  rearm();

  const SavedError saved;
  const Backstage backstage;
  if (const Ref fields = to_python(state.config())) {
    Py_XDECREF(PyObject_CallOneArg(membership().on_config.get(), fields.get()));
  }
  if (PyErr_Occurred() != nullptr) {
    send(link::Output{"important", "dapdbg: " + describe_error(take_error()) + "\n", 0, "config"});
  }
}

/// Applies configs on this thread until `is_ready`, or until the link is down.
template <typename Ready>
bool wait_until(Connection& link, Ready is_ready) {
  const Connection::Vigil vigil(link);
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
  apply_config();
  return !interrupted;
}

}  // namespace

std::string join(const std::string& address, link::Hello hello, Ref on_config) {
  const Exclusive exclusive;
  if (!reserve_code_info()) return "other tools use every slot of this interpreter's code objects";
  [[maybe_unused]] static const bool registered = (register_process_hooks(), true);

  Membership& member = membership();
  member.address = address;
  member.hello = std::move(hello);
  member.on_config = std::move(on_config);
  ++appliers;  // This thread applies the first config, which saves starting another.
  std::string error = member.connect(std::make_shared<link::Config>());
  Connection* link = current;
  if (link != nullptr) wait_until(*link, [&](const link::Config&) { return link->is_greeted(); });
  --appliers;
  if (link == nullptr) return error;
  if (!link->is_greeted()) link->drop("interrupted");
  apply_config();
  return link->is_greeted() ? "" : link->reason_for_drop();
}

Connection* connection() { return current; }

void send(const link::ToAdapter& message) {
  if (Connection* link = current) link->send(message);
}

bool has_client() {
  Connection* link = current;
  return link != nullptr && link->config()->client;
}

void apply_config() {
  const Exclusive exclusive;
  Connection* link = current;
  if (link == nullptr || membership().is_finished) return;
  const std::shared_ptr<const link::Config> config = link->config();
  if (config == watch().table->shared_config()) return;
  follow(config);
  link->send(link::Applied{config->version});
}

bool wait_for_client(bool is_entry) {
  const Exclusive exclusive;
  Connection* link = current;
  if (link == nullptr) return true;
  const auto is_over = [earlier = cancellations.load()](const link::Config& config) {
    return config.started || cancellations != earlier;
  };
  if (!wait_until(*link, is_over)) return false;
  if (is_entry && watch().config().stop_on_entry) {
    auto step = std::make_shared<Step>();
    step->thread = os::this_thread();
    step->kind = Step::Kind::kEntry;
    watch().steps.push_back(std::move(step));
    rearm();
  }
  return true;
}

void cancel_waits() { ++cancellations; }

void after_fork_in_child(bool follow_parent) {
  const Exclusive exclusive;
  errands::reset();
  forget_answers();
  events::trace_this_thread(true);  // A worker is another thread, however it was started.
  os::watch_for_own_end();
  appliers = 0;
  Membership& member = membership();
  member.seconds_unchecked = 0;
  const bool is_member = !member.address.empty() && !member.is_finished;
  const bool has_joined = is_member && follow_parent && inheritance.was_up &&
                          member.connect(watch().table->shared_config()).empty();
  // Only now: the job would end if the parent left at once, and its link with it.
  if (Connection* inherited = std::exchange(inheritance.open_link, nullptr)) inherited->abandon();
  if (!is_member) return;
  if (!watch().steps.empty()) {
    const std::vector<std::shared_ptr<Step>> ended = std::exchange(watch().steps, {});
    rearm();
  }
  if (!has_joined) {
    member.address.clear();
    follow(std::make_shared<link::Config>());
  }
}

void finish() {
  errands::finish();
  if (Connection* link = current) link->parking().end();
  check_hooks();
  const Exclusive exclusive;
  if (!membership().is_finished.exchange(true) && membership().on_config) {
    follow(std::make_shared<link::Config>());
  }
}

}  // namespace dapdbg::cpython::session
