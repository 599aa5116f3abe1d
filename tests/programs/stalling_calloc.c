/* Preloaded, this holds up the pthread_create that an attach makes, so that a test can act while
 * one of the program's threads is borrowed. */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

void* __libc_calloc(size_t count, size_t size);

void* calloc(size_t count, size_t size) {
  static int has_stalled;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (!has_stalled && sigismember(&blocked, SIGUSR2)) { /* Only a borrowed thread blocks it. */
    has_stalled = 1;
    char byte = 0;
    if (write(STDOUT_FILENO, "stalled\n", 8) < 0 || read(STDIN_FILENO, &byte, 1) < 0) _exit(1);
    __asm__ volatile("vzeroall"); /* What any function may do. */
    errno = ERANGE;
  }
  return __libc_calloc(count, size);
}
