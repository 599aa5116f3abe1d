// Ways to crash, and to block, in native code with debug information. Lines are marked as in Python
// programs.

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

// NOLINTBEGIN: these faults are the point.
namespace codec {

[[gnu::noinline]] int decode(const volatile int* pixel) {
  return *pixel;  // @decode
}

[[gnu::noinline]] int descend(int depth) {
  volatile char room[256] = {};
  return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

}  // namespace codec

namespace {

char* guarded_page = nullptr;

void open_guarded_page(int /*signal*/) { mprotect(guarded_page, 1, PROT_READ | PROT_WRITE); }

}  // namespace

extern "C" {

int segfault() { return codec::decode(reinterpret_cast<int*>(0x10)) + 1; }

int overflow() { return codec::descend(0); }

int call_null() {
  int (*volatile nothing)() = nullptr;
  return nothing() + 1;
}

int trap() { return raise(SIGILL) + 1; }

int divide() { return raise(SIGFPE) + 1; }

int bus_error() {
  void* beyond_end = mmap(nullptr, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  return codec::decode(static_cast<int*>(beyond_end)) + 1;
}

/// The C library notices with its arena locked.
int free_twice() {
  void* volatile block = std::malloc(5000);
  void* volatile after = std::malloc(5000);
  std::free(block);
  std::free(block);
  return after != nullptr;
}

int segfault_on_own_thread() {
  pthread_t thread{};
  pthread_create(&thread, nullptr, [](void*) -> void* { return segfault(), nullptr; }, nullptr);
  return pthread_join(thread, nullptr);
}

/// Once `count` threads have called it.
int segfault_together(int count) {
  static std::atomic<int> arrived{0};
  for (++arrived; arrived < count;) {
  }
  return segfault() + 1;
}

/// As an overrun of a buffer on the stack does.
int smash_stack() {
  std::memset(__builtin_frame_address(0), 0x41, 256);
  return segfault() + 1;
}

int call_back(int (*callback)()) { return callback() + 1; }

/// Returns errno. Any signal handler would end this call, with or without SA_RESTART.
int wait_for_input() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  const int ready = poll(&input, 1, 600'000);  // @poll
  return ready < 0 ? errno : 0;
}

int spin(const volatile int* is_done) {
  while (*is_done == 0) {
  }
  return 0;
}

int throw_and_catch() {
  try {
    throw std::runtime_error("caught");
  } catch (const std::runtime_error&) {
    return 1;
  }
}

/// As a virtual machine does, for its safepoints.
void handle_own_faults() {
  guarded_page =
      static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::signal(SIGSEGV, open_guarded_page);
}

int fault_and_recover() {
  mprotect(guarded_page, 1, PROT_NONE);
  return codec::decode(reinterpret_cast<int*>(guarded_page)) + 1;
}
}
// NOLINTEND
