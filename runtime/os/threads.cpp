#include "runtime/os/threads.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <memory>

namespace dapdbg::os {
namespace {

using Work = std::function<void()>;

void* run(void* argument) {
  const std::unique_ptr<Work> work(static_cast<Work*>(argument));
  (*work)();
  return nullptr;
}

}  // namespace

std::int32_t this_thread() { return thread_id(pthread_self()); }

std::int32_t thread_id(pthread_t thread) {
  // A thread's CPU clock is its id, inverted, above three bits of kind. This takes no system call,
  // and unlike a cached id it stays right after a fork.
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

bool on_main_thread() { return this_thread() == getpid(); }

bool start_thread(const char* name, std::function<void()> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  auto* start = new Work(std::move(work));
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run, start) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) {
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  } else {
    delete start;
  }
  return started;
}

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

Bell::Wait Bell::wait(std::chrono::seconds limit) {
  // The monotonic clock needs glibc 2.30. Setting the time can move the limit, but delays no ring.
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += limit.count();
  if (sem_timedwait(&semaphore_, &deadline) == 0) return Wait::kRung;
  return errno == EINTR ? Wait::kInterrupted : Wait::kTimedOut;
}

}  // namespace dapdbg::os
