/* Preloaded, it has a process read zeros from itself, as if each private field had moved. */
#include <string.h>
#include <sys/uio.h>

ssize_t process_vm_readv(int process, const struct iovec* to, unsigned long count,
                         const struct iovec* from, unsigned long from_count, unsigned long flags) {
  (void)process, (void)count, (void)from, (void)from_count, (void)flags;
  memset(to->iov_base, 0, to->iov_len);
  return (ssize_t)to->iov_len;
}
