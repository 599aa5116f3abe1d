#include "runtime/cpython/crash/crash.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "runtime/cpython/crash/position.hpp"
#include "runtime/cpython/crash/scene.hpp"
#include "runtime/cpython/sampler/without_gil.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/native/fatal_signals.hpp"
#include "runtime/native/thread_hold.hpp"

namespace dapdbg::cpython::crash {
namespace {

namespace fatal_signals = native::fatal_signals;
using runtime::Connection;

/// How long the crashed thread, or the link's, may be stuck before the signal is passed on.
constexpr std::chrono::seconds kStallLimit{5};

std::atomic<bool> is_watching{false};
std::atomic<unsigned> link_seconds{0};
/// Every thread's stack at the crash. It is never freed.
std::atomic<const link::ListOf<link::ThreadStack>*> final_stacks{nullptr};

/// Unless it says, a client wants them if it wants uncaught exceptions.
bool client_wants_crashes(const link::Config& config) {
  if (!config.client) return false;
  const auto said = std::ranges::find(config.options, "stopOnCrash", &link::Option::name);
  if (said != config.options.end()) return said->value == "true";
  return std::ranges::count(config.filters, "uncaught", &link::ExceptionFilter::name) > 0;
}

bool is_wanted(Connection& connection) {
  const std::shared_ptr<const link::Config> config = connection.config();
  return config->recording || client_wants_crashes(*config);
}

/// The threads that run Python. The main one may be past that, and about to end the process.
std::vector<snapshot::Thread> threads_at_crash(link::NativeThread crashed) {
  std::vector<snapshot::Thread> threads = snapshot::take(snapshot::kWholeStack);
  for (const link::NativeThread id : {getpid(), crashed}) {
    if (std::ranges::count(threads, id, &snapshot::Thread::id) == 0) threads.push_back({id});
  }
  return threads;
}

/// One stop, on the thread that crashed.
class CrashStop {
 public:
  CrashStop(Connection& connection, const fatal_signals::Crash& crash)
      : connection_(connection), crash_(crash) {}

  void run() {
    hold_other_threads();
    allow(mixed_stack::kTimeLimit + kStallLimit);
    mixed_stack::Stacks stacks =
        mixed_stack::of_still_threads(threads_, [this](link::NativeThread id) {
          return id == thread_ ? crash_.registers : hold_->registers(id);
        });
    allow(kStallLimit);
    const bool runs_python =
        std::ranges::find(threads_, thread_, &snapshot::Thread::id)->address != nullptr;
    const Position position = position_of(thread_, runs_python);
    Scene scene(crash_.info, stacks[thread_], position.rows);
    final_stacks = new link::ListOf<link::ThreadStack>(with_native_frames(threads_, stacks));

    // Not on the stack, since the link's thread may use it after this one has been cut short.
    auto& spot = *new engine::Parking::Spot(thread_);
    if (const std::optional<std::int32_t> question = connection_.parking().enter_at_crash(spot)) {
      connection_.send(link::Answer{*question, link::Failure{scene.summary()}});
    }
    const Connection::HeartbeatGuard heartbeat(connection_);
    const link::Stopped stop{
        .thread = thread_,
        .reason = link::StopReason::kCrash,
        .text = scene.summary() + (position.sentence.empty() ? "" : "\n" + position.sentence),
        .advice = "No Python code can run. When you continue, the process dies.",
        .signal = crash_.info.si_signo,
        .for_client = client_wants_crashes(*connection_.config())};
    connection_.send(stop);
    serve(spot, scene);
  }

 private:
  /// Without us they would be dead by now. They must not work on, or end the process their way.
  void hold_other_threads() {
    threads_ = threads_at_crash(thread_);
    std::vector<link::NativeThread> others;
    for (const snapshot::Thread& each : threads_) {
      if (each.id != thread_) others.push_back(each.id);
    }
    // None of them may be held with a lock that the stop needs.
    connection_.with_every_lock(
        [&] { hold_ = new native::ThreadHold(others, native::ThreadHold::Manner::kFinal); });
  }

  void allow(std::chrono::seconds time) {
    fatal_signals::allow(time);
    hold_->prolong(time + kStallLimit);
  }

  void serve(engine::Parking::Spot& spot, Scene& scene) {
    for (unsigned seen = link_seconds;;) {
      if (const unsigned now = link_seconds; std::exchange(seen, now) != now) allow(kStallLimit);
      const engine::Parking::Order order = connection_.parking().next_order(spot);
      const std::shared_ptr<const link::Config> config = connection_.config();
      const bool is_heard = config->client || config->recording;
      if (std::holds_alternative<link::Resume>(order) || !is_heard) return;
      const auto* inquiry = std::get_if<std::shared_ptr<engine::Inquiry>>(&order);
      if (inquiry == nullptr) {
        // Not at once, since a launcher that ends the job would cut its recording short.
        const bool is_idle = spot.bell.wait(std::chrono::seconds(1)) == os::Bell::Wait::kTimedOut;
        if (is_idle && native::is_asked_to_end()) return;
      } else if (const link::Question& question = (*inquiry)->question; (*inquiry)->claim()) {
        connection_.send(link::Answer{question.id, scene.answer(question.query)});
      }
    }
  }

  Connection& connection_;
  const fatal_signals::Crash& crash_;
  const link::NativeThread thread_ = native::current_task();
  std::vector<snapshot::Thread> threads_;
  native::ThreadHold* hold_ = nullptr;
};

void report(const fatal_signals::Crash& crash) {
  Connection* connection = session::connection();
  if (connection == nullptr || !is_wanted(*connection)) return;
  os::stop_starting_threads();
  CrashStop(*connection, crash).run();
}

}  // namespace

void follow_config() {
  static native::ProcessMutex mutex;  // Or an older config could be the last to be followed.
  std::unique_lock lock(mutex);
  Connection* connection = session::connection();
  const bool watches = connection != nullptr && is_wanted(*connection);
  const bool was_watching = is_watching.exchange(watches);
  if (!watches) {
    fatal_signals::unwatch();  // Each time, since a handler that was over ours may have gone.
    return;
  }
  const std::string rival =
      fatal_signals::watch(report, reinterpret_cast<native::Address>(PyEval_GetFrame));
  lock.unlock();
  if (!rival.empty()) {
    session::warn("A handler in " + rival +
                  " takes SIGSEGV, so dapdbg sees only the crashes that it passes on.");
  }
  if (!was_watching && Py_IsInitialized() != 0) {
    Py_AddPendingCall([](void*) { return prepare_thread(), 0; }, nullptr);  // The main thread.
  }
}

void prepare_thread() {
  if (is_watching) fatal_signals::add_signal_stack();
}

bool has_happened() { return fatal_signals::has_crashed(); }

void note_link_is_alive() { ++link_seconds; }

link::Reply answer_for_process(const link::Question& question) {
  const link::ListOf<link::ThreadStack>* stacks = final_stacks;
  if (const auto* dump = std::get_if<link::StackDumpQuery>(&question.query)) {
    // The threads are held, and one that has crashed is always worth its native frames.
    if (stacks != nullptr) return *stacks;
    return answer_by_sampling(
        {question.id, question.thread, link::StackDumpQuery{false, dump->only}});
  }
  return answer_without_gil(question, kNoPython);
}

}  // namespace dapdbg::cpython::crash
