/* Native code that notices whether attaching to a running process has disturbed it. */
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

static volatile sig_atomic_t released;

static void release(int number) { released = number; }

enum { kWords = 8, kPattern = 0x1234567 };

/* Spins until `released` is set. Returns 1 as soon as a register has changed. As a leaf function,
 * it keeps its array in the red zone. */
__attribute__((noinline)) static int hold(void) {
  volatile uint64_t red_zone[kWords];
  for (int index = 0; index < kWords; ++index) red_zone[index] = kPattern;
  int changed = 1;
  __asm__ volatile(
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
      "  vpcmpeqb %%ymm\\n, %%ymm\\n, %%ymm\\n\n"
      ".endr\n"
      ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n"
      "  mov $0x7654321, %%\\r\n"
      ".endr\n"
      "1:\n"
      ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n"
      "  cmp $0x7654321, %%\\r; jne 2f\n"
      ".endr\n"
      ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
      "  vptest %%ymm0, %%ymm\\n; jnc 2f\n"
      ".endr\n"
      "  cmpl $0, (%[released]); je 1b\n"
      "  vextracti128 $1, %%ymm0, %%xmm1; vptest %%xmm1, %%xmm1; jz 2f\n"
      "  movl $0, %[changed]\n"
      "2: vzeroupper\n"
      : [changed] "+m"(changed)
      : [released] "b"(&released)
      : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
  for (int index = 0; index < kWords; ++index) changed |= red_zone[index] != kPattern;
  return changed;
}

/* Returns at SIGUSR1: 0 if the registers, the red zone and errno came through unchanged. */
int hold_registers(void) {
  signal(SIGUSR1, release);
  if (write(STDOUT_FILENO, "holding\n", 8) < 0) return 1;
  errno = EDOM;
  return hold() || errno != EDOM;
}
