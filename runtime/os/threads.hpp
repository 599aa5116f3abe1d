#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <functional>

namespace dapdbg::os {

/// The kernel's id of the calling thread.
std::int32_t this_thread();
/// The kernel's id of a thread that is known to be alive.
std::int32_t thread_id(pthread_t thread);
bool on_main_thread();

/// How much stack a thread gets, whatever `ulimit -s` says.
enum class Stack : std::uint32_t {
  kNoPython = 512 << 10,
  kOurPython = 2 << 20,
  kAnyCode = 8 << 20,  ///< What CPython's limits on recursion are made for.
};

/// Starts a thread that nobody waits for, with every signal blocked, so that it never takes one of
/// the program's. Returns false if the system has no thread to give. The name starts with
/// "dapdbg ", which is how our threads are told from the program's.
bool start_thread(const char* name, Stack stack, std::function<void()> work);
inline constexpr const char* kNoThreadReason =
    "no thread can be started, for lack of processes (ulimit -u) or of memory (ulimit -v)";
/// Unmaps the stacks of our threads that have ended, which the C library would keep.
void free_ended_threads();
/// Makes both fail from now on in this process, since the C library may use a damaged heap for
/// them.
void stop_starting_threads();

/// Blocks every signal on the calling thread, and so on the threads that it starts.
class SignalsBlocked {
 public:
  SignalsBlocked();
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

/// Wakes one waiting thread. Unlike a condition variable, a signal ends the wait too.
class Bell {
 public:
  enum class Wait : std::uint8_t { kRung, kInterrupted, kTimedOut };

  Bell() { sem_init(&semaphore_, 0, 0); }
  ~Bell() { sem_destroy(&semaphore_); }
  Bell(const Bell&) = delete;
  Bell& operator=(const Bell&) = delete;

  void ring() { sem_post(&semaphore_); }
  Wait wait(std::chrono::seconds limit);

 private:
  sem_t semaphore_{};
};

}  // namespace dapdbg::os
