#include "runtime/os/spare_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <utility>

namespace dapdbg::os {
namespace {

constexpr std::size_t kSpareBytes = std::size_t{16} << 20;
constexpr std::size_t kGuardBytes = std::size_t{64} << 10;

/// A thread moves when half of its stack is used, which leaves the rest to native code that it
/// calls from there.
std::uintptr_t middle(void* lowest, std::size_t size) {
  return reinterpret_cast<std::uintptr_t>(lowest) + (size / 2);
}

struct Stacks {
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks() {
    if (idle != nullptr) munmap(idle, kSpareBytes);
  }

  std::uintptr_t lowest = 0;  ///< Of the stack in use.
  void* idle = nullptr;       ///< Kept, since a loop may cross the floor again and again.
  void (*work)(void*) = nullptr;
  void* argument = nullptr;
};
thread_local Stacks stacks;

void measure_own_stack() {
  detail::stack_floor = 0;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_attr_getstack(&attributes, &lowest, &size) == 0) {
    stacks.lowest = reinterpret_cast<std::uintptr_t>(lowest);
    detail::stack_floor = middle(lowest, size);
  }
  pthread_attr_destroy(&attributes);
}

void* take_spare() {
  if (stacks.idle != nullptr) return std::exchange(stacks.idle, nullptr);
  void* spare = mmap(nullptr, kSpareBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (spare == MAP_FAILED) return nullptr;
  mprotect(spare, kGuardBytes, PROT_NONE);
  return spare;
}

struct Switch {
  ucontext_t back;
  ucontext_t ahead;
};

void run_on(void* spare, void (*work)(void*), void* argument) {
  // The contexts take 2 KB, so they live at the new stack's low end and not on the full one.
  auto* contexts = reinterpret_cast<Switch*>(static_cast<char*>(spare) + kGuardBytes);
  getcontext(&contexts->ahead);
  contexts->ahead.uc_stack = {.ss_sp = spare, .ss_flags = 0, .ss_size = kSpareBytes};
  contexts->ahead.uc_link = &contexts->back;
  stacks.work = work;
  stacks.argument = argument;
  makecontext(
      &contexts->ahead,
      [] {
        stacks.work(stacks.argument);
        // Switching back restores the saved signal mask, which the program may have changed since.
        auto* own = reinterpret_cast<Switch*>(stacks.lowest + kGuardBytes);  // NOLINT(*-to-ptr)
        pthread_sigmask(SIG_SETMASK, nullptr, &own->back.uc_sigmask);
      },
      0);
  swapcontext(&contexts->back, &contexts->ahead);
}

}  // namespace

bool stack_is_running_out() {
  if (detail::stack_floor == UINTPTR_MAX) measure_own_stack();
  // An address below the stack is some coroutine library's own stack, whose size is unknown.
  return stack_is_low() && stack_position() >= stacks.lowest;
}

void with_enough_stack(void (*work)(void*), void* argument) {
  void* spare = stack_is_running_out() ? take_spare() : nullptr;
  if (spare == nullptr) {
    work(argument);
    return;
  }
  const auto lowest = std::exchange(stacks.lowest, reinterpret_cast<std::uintptr_t>(spare));
  const auto floor = std::exchange(detail::stack_floor, middle(spare, kSpareBytes));
  run_on(spare, work, argument);
  stacks.lowest = lowest;
  detail::stack_floor = floor;
  if (void* extra = std::exchange(stacks.idle, spare)) munmap(extra, kSpareBytes);
}

}  // namespace dapdbg::os
