#include "runtime/os/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dapdbg::os::shared_memory {

int create(std::size_t size) {
  // Past `ulimit -f`, sizing it would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size) return -1;
  const int descriptor = memfd_create("dapdbg journal", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0) return -1;
  if (ftruncate(descriptor, static_cast<off_t>(size)) == 0 &&
      fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
    return descriptor;
  }
  close(descriptor);
  return -1;
}

int open(const char* path, ino_t inode) {
  // Opening what has taken its number might have an effect, so that is ruled out first.
  struct stat status{};
  if (stat(path, &status) != 0 || status.st_ino != inode) return -1;
  const int descriptor = ::open(path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_ino == inode)) {
    return descriptor;
  }
  close(descriptor);
  return -1;
}

void* map(int descriptor, std::size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (descriptor >= 0) {
    // The program may have closed it, and opened a file of its own under that number.
    struct stat status{};
    if (fstat(descriptor, &status) != 0 || status.st_size != static_cast<off_t>(size)) {
      return nullptr;
    }
    flags = MAP_SHARED;
  }
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

void unmap(void* memory, std::size_t size) { munmap(memory, size); }

}  // namespace dapdbg::os::shared_memory
