#include "runtime/os/files.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "runtime/os/threads.hpp"

namespace dapdbg::os {
namespace {

/// Runs `work` on a thread that has a copy of the descriptor table, and so can close one that stays
/// open for the program. The caller is suspended meanwhile, which lets that thread use its
/// thread-local storage, `errno` included. Being a thread, it is nobody's child and sends no
/// signal.
bool with_own_descriptor_table(const std::function<bool()>& work) {
  struct Call {
    const std::function<bool()>& work;
    bool succeeded = false;
  } call{work};
  const auto enter = [](void* argument) {
    auto& own = *static_cast<Call*>(argument);
    close(STDIN_FILENO);
    own.succeeded = own.work();
    return 0;
  };
  std::vector<char> stack(std::size_t{64} << 10);
  const SignalsBlocked blocked;
  constexpr int kFlags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK;
  if (clone(enter, stack.data() + stack.size(), kFlags, &call) < 0) errno = EMFILE;
  return call.succeeded;
}

bool read_into(const std::string& path, std::string& contents) {
  constexpr std::size_t kLeastRoom = 512;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (file < 0) return false;
  std::size_t size = 0;
  ssize_t got = 0;
  do {
    if (size == contents.size()) contents.resize((2 * size) + kLeastRoom);
    got = read(file, &contents[size], contents.size() - size);
    if (got > 0) size += static_cast<std::size_t>(got);
  } while (got > 0 || (got < 0 && errno == EINTR));
  const int cause = errno;
  close(file);
  contents.resize(size);
  errno = cause;
  return got == 0;
}

}  // namespace

bool with_a_descriptor(const std::function<bool()>& work) {
  return work() || (errno == EMFILE && with_own_descriptor_table(work));
}

std::optional<std::string> read_file(const std::string& path) {
  std::string contents;
  if (with_a_descriptor([&] { return read_into(path, contents); })) return contents;
  return std::nullopt;
}

}  // namespace dapdbg::os
