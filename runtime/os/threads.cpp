#include "runtime/os/threads.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>
#include <memory>
#include <utility>

#include "runtime/os/malloc_arena.hpp"

namespace dapdbg::os {
namespace {

constexpr std::size_t kStackGuardBytes = std::size_t{64} << 10;

/// One of our threads, from its start until its stack is unmapped.
struct OwnThread {
  const char* name;
  std::function<void()> work;
  std::size_t size;
  void* stack = nullptr;
  SharedArena arena = SharedArena::get();
  pid_t process = getpid();
  pthread_t handle{};
  OwnThread* next = nullptr;
};

/// A list with no lock, which a fork could leave held.
std::atomic<OwnThread*> own_threads{nullptr};

std::atomic<pid_t> threadless_process{0};

bool is_threadless() { return threadless_process != 0 && threadless_process == getpid(); }

void remember(OwnThread* thread) {
  thread->next = own_threads;
  while (!own_threads.compare_exchange_weak(thread->next, thread)) {
  }
}

/// What the C library takes from the top of a stack, for thread-local variables above all.
std::size_t stack_overhead(const pthread_attr_t& attributes) {
  using Measure = std::size_t (*)(const pthread_attr_t*);
  static const auto measure =
      reinterpret_cast<Measure>(dlsym(RTLD_DEFAULT, "__pthread_get_minstack"));
  const std::size_t bytes = measure != nullptr ? measure(&attributes) : 0;
  return ((bytes / kStackGuardBytes) + 1) * kStackGuardBytes;
}

void* run(void* argument) {
  auto& thread = *static_cast<OwnThread*>(argument);
  thread.arena.attach_this_thread();
  pthread_setname_np(pthread_self(), thread.name);
  std::exchange(thread.work, nullptr)();
  return nullptr;
}

bool launch(OwnThread& thread, pthread_attr_t& attributes) {
  thread.size += kStackGuardBytes + stack_overhead(attributes);
  thread.stack = mmap(nullptr, thread.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (thread.stack == MAP_FAILED) return false;
  mprotect(thread.stack, kStackGuardBytes, PROT_NONE);
  pthread_attr_setstack(&attributes, static_cast<char*>(thread.stack) + kStackGuardBytes,
                        thread.size - kStackGuardBytes);
  const SignalsBlocked blocked;
  if (pthread_create(&thread.handle, &attributes, run, &thread) == 0) return true;
  munmap(thread.stack, thread.size);
  return false;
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

bool start_thread(const char* name, Stack stack, std::function<void()> work) {
  if (is_threadless()) return false;
  free_ended_threads();
  auto thread = std::make_unique<OwnThread>(
      OwnThread{name, std::move(work), static_cast<std::size_t>(stack)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const bool started = launch(*thread, attributes);
  pthread_attr_destroy(&attributes);
  if (!started) return false;
  // The caller may list the threads before this one has named itself, which needs no descriptor.
  pthread_setname_np(thread->handle, name);
  remember(thread.release());
  return true;
}

void stop_starting_threads() { threadless_process = getpid(); }

void free_ended_threads() {
  if (is_threadless()) return;
  for (OwnThread* next = own_threads.exchange(nullptr); next != nullptr;) {
    OwnThread* thread = std::exchange(next, next->next);
    // A forked child leaves its parent's alone: it may be running on one, or point into one.
    if (thread->process != getpid()) continue;
    if (pthread_tryjoin_np(thread->handle, nullptr) == 0) {
      munmap(thread->stack, thread->size);
      delete thread;
    } else {
      remember(thread);
    }
  }
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Bell::Wait Bell::wait(std::chrono::seconds limit) {
  // The monotonic clock needs glibc 2.30. Setting the time can move the limit, but delays no ring.
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += limit.count();
  if (sem_timedwait(&semaphore_, &deadline) == 0) return Wait::kRung;
  return errno == EINTR ? Wait::kInterrupted : Wait::kTimedOut;
}

}  // namespace dapdbg::os
