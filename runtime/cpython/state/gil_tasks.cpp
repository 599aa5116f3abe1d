#include "runtime/cpython/state/gil_tasks.hpp"

#include "runtime/cpython/capi/threads.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace dapdbg::cpython::gil_tasks {
namespace {

/// They pile up while the GIL is stuck.
constexpr int kMostAtOnce = 256;
/// An evaluation that outlasts this at exit is left behind like a daemon thread.
constexpr std::chrono::seconds kExitTimeout{1};

struct State {
  PyInterpreterState* interpreter = PyInterpreterState_Get();
  std::mutex mutex;
  std::condition_variable changed;
  int running = 0;
  int forks = 0;
  bool finished = false;
};
State* state = nullptr;  // Never freed: a forked child cannot tell who holds the mutex.
thread_local bool is_in_fork = false;

PyThreadState* make_thread_state(State& own) {
  std::unique_lock lock(own.mutex);
  own.changed.wait(lock, [&] { return own.forks == 0; });
  // A forked child's last thread may have returned. Early 3.11 and 3.12 abort on a new one then.
  const bool is_deserted = PyInterpreterState_ThreadHead(own.interpreter) == nullptr;
  return own.finished || is_deserted ? nullptr : PyThreadState_New(own.interpreter);
}

void perform(State& own, const std::function<void()>& work) {
  PyThreadState* thread = make_thread_state(own);
  if (thread == nullptr) return;
  PyEval_RestoreThread(thread);
  mark_own_thread();
  work();
  PyErr_Clear();
  PyThreadState_Clear(thread);
  PyThreadState_DeleteCurrent();
}

}  // namespace

Outcome run(std::function<void()> work, Need need, os::Stack stack) {
  State& own = *state;
  const std::scoped_lock lock(own.mutex);
  if (own.finished || (need == Need::kOptional && own.running >= kMostAtOnce))
    return Outcome::kRefused;
  const bool started = os::start_thread("dapdbg task", stack, [&own, work = std::move(work)] {
    perform(own, work);
    const std::scoped_lock ending(own.mutex);
    --own.running;
    own.changed.notify_all();
  });
  if (started) ++own.running;
  return started ? Outcome::kStarted : Outcome::kNoThread;
}

bool run_as_daemon(std::function<void()> work, os::Stack stack) {
  State& own = *state;
  const std::scoped_lock lock(own.mutex);
  return !own.finished && os::start_thread("dapdbg helper", stack,
                                           [&own, work = std::move(work)] { perform(own, work); });
}

bool is_forking() { return is_in_fork; }

void before_fork() {
  is_in_fork = true;
  const std::scoped_lock lock(state->mutex);
  ++state->forks;
}

void after_fork_in_parent() {
  is_in_fork = false;
  const std::scoped_lock lock(state->mutex);
  if (state->forks > 0) --state->forks;  // The hooks may have been registered during the fork.
  state->changed.notify_all();
}

void reset() {
  is_in_fork = false;
  state = new State;
}

void finish() {
  const WithoutGil unlocked;
  std::unique_lock lock(state->mutex);
  state->finished = true;
  state->changed.wait_for(lock, kExitTimeout, [] { return state->running == 0; });
}

}  // namespace dapdbg::cpython::gil_tasks
