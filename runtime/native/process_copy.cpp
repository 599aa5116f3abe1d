#include "runtime/native/process_copy.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <utility>

#include "runtime/native/emergency_heap.hpp"
#include "runtime/native/signals.hpp"

namespace dapdbg::native {
namespace {

constexpr int kFaulted = 1;

sigjmp_buf* recovery_point = nullptr;

void on_fault_in_copy(int /*signal*/) {
  if (recovery_point != nullptr) siglongjmp(*recovery_point, 1);  // NOLINT(cert-err52-cpp)
  syscall(SYS_exit_group, kFaulted);                              // With no core file.
}

void take_signals_in_copy() {
  sigset_t blocked;
  sigfillset(&blocked);
  const auto take = [&](int signal, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
    sigdelset(&blocked, signal);
  };
  for (const int signal : kFatalSignals) take(signal, on_fault_in_copy);
  take(SIGALRM, SIG_DFL);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

/// So that no pipe or lock of the program's outlives its closing, and ours have room.
void close_descriptors() {
  constexpr long kCloseRange = 436;  // Since Linux 5.9, on every processor.
  if (syscall(kCloseRange, 0U, ~0U, 0U) == 0) return;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
}

}  // namespace

struct ProcessCopy::Shared {
  std::atomic<std::size_t> size;
  std::array<char, std::size_t{16} << 20> bytes;
};

bool ProcessCopy::fork(std::chrono::seconds limit) {
  void* pages = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages != MAP_FAILED) {
    shared_ = static_cast<Shared*>(pages);
    child_ = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));  // With no signal at its end.
  }
  if (child_ < 0) error_ = errno;
  if (child_ != 0) return false;
  take_signals_in_copy();
  alarm(static_cast<unsigned>(limit.count()));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "dapdbg unwinder");
  close_descriptors();
  use_emergency_heap();
  return true;
}

void ProcessCopy::leave() { syscall(SYS_exit_group, 0); }

ProcessCopy::~ProcessCopy() {
  if (child_ > 0) kill(child_, SIGKILL);
  result();
  if (shared_ != nullptr) munmap(shared_, sizeof(Shared));
}

void ProcessCopy::publish(std::string_view result) {
  if (result.size() > shared_->bytes.size()) return;
  shared_->size = 0;
  shared_->size = result.copy(shared_->bytes.data(), result.size());
}

std::string_view ProcessCopy::result() {
  if (const pid_t child = std::exchange(child_, -1); child > 0) {
    while (waitpid(child, &status_, __WALL) < 0 && errno == EINTR) {
    }
  }
  return shared_ != nullptr ? std::string_view(shared_->bytes.data(), shared_->size) : "";
}

std::string ProcessCopy::failure() const {
  // Not `strerror`, which may allocate.
  if (error_ == ENOMEM) return "there is no memory to fork the process";
  if (error_ != 0) return "the process may not fork (error " + std::to_string(error_) + ")";
  if (WIFSIGNALED(status_) && WTERMSIG(status_) == SIGALRM) return "reading them took too long";
  return status_ != 0 ? "reading them failed" : "";
}

bool survives(void (*work)(void*), void* argument) {
  sigjmp_buf here;
  if (sigsetjmp(here, 1) != 0) {  // NOLINT(cert-err52-cpp)
    recovery_point = nullptr;
    return false;
  }
  recovery_point = &here;
  work(argument);
  recovery_point = nullptr;
  return true;
}

}  // namespace dapdbg::native
