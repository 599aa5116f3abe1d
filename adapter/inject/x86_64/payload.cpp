#include "adapter/inject/x86_64/payload.hpp"

#include <array>
#include <span>

// The code is only data here: it runs in the target, followed by a table of addresses and the
// source. It is in assembly because a compiler promises nothing about code that is copied away.
asm(R"(
  .pushsection .rodata
  .balign 8
  .set .Lerrno_location,     .Ltable + 0
  .set .Lpthread_create,     .Ltable + 8
  .set .Lpthread_detach,     .Ltable + 16
  .set .Lis_initialized,     .Ltable + 24
  .set .Lgil_ensure,         .Ltable + 32
  .set .Lrun_simple_string,  .Ltable + 40
  .set .Lgil_release,        .Ltable + 48
  .set .Lsource,             .Ltable + 56

dapdbg_payload_begin:                   # On the borrowed thread.
  sub   $24, %rsp                       # 0: the new thread, 8: errno's address, 16: its value
  call  *.Lerrno_location(%rip)
  mov   %rax, 8(%rsp)
  mov   (%rax), %eax
  mov   %eax, 16(%rsp)
  mov   $-1, %ebx                       # kNotInitialized
  call  *.Lis_initialized(%rip)         # Only reads a flag.
  test  %eax, %eax
  jz    1f
  mov   %rsp, %rdi
  xor   %esi, %esi
  lea   .Lnew_thread(%rip), %rdx
  xor   %ecx, %ecx
  call  *.Lpthread_create(%rip)
  mov   %eax, %ebx
  test  %eax, %eax
  jnz   1f
  mov   (%rsp), %rdi
  call  *.Lpthread_detach(%rip)
1:
  mov   8(%rsp), %rax
  mov   16(%rsp), %ecx
  mov   %ecx, (%rax)
  mov   %ebx, %edi
  add   $24, %rsp
  ret

.Lnew_thread:                           # Inherits a mask that blocks every signal.
  push  %rbx
  fninit                                # It inherits the x87 stack too, perhaps in mid-sum.
  call  *.Lis_initialized(%rip)
  test  %eax, %eax
  jz    2f
  call  *.Lgil_ensure(%rip)
  mov   %eax, %ebx
  lea   .Lsource(%rip), %rdi
  xor   %esi, %esi
  call  *.Lrun_simple_string(%rip)
  mov   %ebx, %edi
  call  *.Lgil_release(%rip)
2:
  xor   %eax, %eax
  pop   %rbx
  ret

  .balign 8
.Ltable:
dapdbg_payload_end:
  .globl dapdbg_payload_begin, dapdbg_payload_end
  .hidden dapdbg_payload_begin, dapdbg_payload_end
  .popsection
)");

extern "C" const std::byte dapdbg_payload_begin[];
extern "C" const std::byte dapdbg_payload_end[];

namespace dapdbg::inject {

std::vector<std::byte> make_payload(const Target& target, std::string_view source) {
  const std::array table = {
      target.libc_function("__errno_location"),
      target.libc_function("pthread_create"),
      target.libc_function("pthread_detach"),
      target.python_function("Py_IsInitialized"),
      target.python_function("PyGILState_Ensure"),
      target.python_function("PyRun_SimpleStringFlags"),
      target.python_function("PyGILState_Release"),
  };
  std::vector<std::byte> payload(dapdbg_payload_begin, dapdbg_payload_end);
  const auto append = [&payload](std::span<const std::byte> bytes) {
    payload.insert(payload.end(), bytes.begin(), bytes.end());
  };
  append(std::as_bytes(std::span(table)));
  append(std::as_bytes(std::span(source)));
  payload.push_back(std::byte{0});
  return payload;
}

}  // namespace dapdbg::inject
