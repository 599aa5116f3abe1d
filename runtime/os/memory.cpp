#include "runtime/os/memory.h"

#include <sys/uio.h>
#include <unistd.h>

bool dapdbg_read_memory(const void* address, void* copy, size_t size) {
  const iovec from{const_cast<void*>(address), size};
  const iovec to{copy, size};
  return address != nullptr &&
         process_vm_readv(getpid(), &to, 1, &from, 1, 0) == static_cast<ssize_t>(size);
}
