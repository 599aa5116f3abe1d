#include "runtime/native/unwind.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>

#include "runtime/native/process_copy.hpp"
#include "runtime/os/memory.h"

/// libgcc can unwind only the calling thread. So this calls `work(argument)` from a frame whose
/// unwind information says that it interrupted code that had these registers.
extern "C" void dapdbg_call_as_if_from(const dapdbg::native::Registers* registers,
                                       void (*work)(void*), void* argument);

#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl dapdbg_call_as_if_from
  .hidden dapdbg_call_as_if_from
  .type dapdbg_call_as_if_from, @function
dapdbg_call_as_if_from:
  .cfi_startproc
  .cfi_signal_frame
  push %rbx
  push %r12
  push %r13
  mov 0(%rdi), %rbx
  mov 8(%rdi), %r12
  mov 16(%rdi), %r13
  .cfi_register %rip, %rbx
  .cfi_def_cfa %r12, 0
  .cfi_register %rbp, %r13
  mov %rdx, %rdi
  call *%rsi
  pop %r13
  pop %r12
  pop %rbx
  ret
  .cfi_endproc
  .size dapdbg_call_as_if_from, . - dapdbg_call_as_if_from
  .popsection
)");
#elif defined(__aarch64__)
// Column 96 is where libgcc keeps an interrupted address, apart from the link register.
asm(R"(
  .pushsection .text
  .balign 4
  .globl dapdbg_call_as_if_from
  .hidden dapdbg_call_as_if_from
  .type dapdbg_call_as_if_from, %function
dapdbg_call_as_if_from:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_return_column 96
  stp x19, x20, [sp, -48]!
  stp x21, x22, [sp, 16]
  str x30, [sp, 32]
  ldp x19, x20, [x0]
  ldp x21, x22, [x0, 16]
  .cfi_register 96, x19
  .cfi_def_cfa x20, 0
  .cfi_register x29, x21
  .cfi_register x30, x22
  mov x0, x2
  blr x1
  ldr x30, [sp, 32]
  ldp x21, x22, [sp, 16]
  ldp x19, x20, [sp], 48
  ret
  .cfi_endproc
  .size dapdbg_call_as_if_from, . - dapdbg_call_as_if_from
  .popsection
)");
#else
void dapdbg_call_as_if_from(const dapdbg::native::Registers*, void (*)(void*), void*) {}
#endif

namespace dapdbg::native {
namespace {

/// More than a stack of 8 MB can hold. A damaged one may go round in circles.
constexpr std::size_t kMostCalls = std::size_t{1} << 20;
constexpr Address kLargestGuessedFrame = Address{128} << 10;

struct Walk {
  Registers registers;
  std::vector<Call> calls;
  bool has_faulted = false;
  bool has_reached_end = false;
};

Address word_at(Address address) {
  Address word = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return dapdbg_read_memory(reinterpret_cast<void*>(address), &word, sizeof word) ? word : 0;
}

_Unwind_Reason_Code add_call(_Unwind_Context* context, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  int is_exact = 0;
  const Address pc = _Unwind_GetIPInfo(context, &is_exact);
  const Address sp = _Unwind_GetCFA(context);
  if (walk.calls.empty() && sp != walk.registers.sp) return _URC_NO_REASON;  // Our own frames.
  walk.has_reached_end = pc == 0;
  // Any other address is one to return to, which may be on the next line or in the next function.
  if (pc != 0) walk.calls.push_back({is_exact != 0 ? pc : pc - 1, sp, is_exact != 0});
  return walk.calls.size() < kMostCalls ? _URC_NO_REASON : _URC_END_OF_STACK;
}

Walk walk_from(const Registers& registers) {
  Walk walk{registers};
  const auto start = [](void* argument) {
    const auto trace = [](void* same) { _Unwind_Backtrace(add_call, same); };
    dapdbg_call_as_if_from(&static_cast<Walk*>(argument)->registers, trace, argument);
  };
  walk.has_faulted = !survives(start, &walk);
  return walk;
}

/// A blocked thread's frame pointer is unknown, unless an inner frame has saved it. It points just
/// below a return address, so those on the stack are tried until one leads to the stack's end.
Walk guess_frame_pointer(Walk stuck, const Libraries& libraries) {
  constexpr Address kAlignment = 2 * sizeof(Address);
  const auto is_code = [&](const Call& call) { return libraries.at(call.pc) != nullptr; };
  const Address lowest = (stuck.calls.back().sp + kAlignment - 1) / kAlignment * kAlignment;
  Registers registers = stuck.registers;
  for (registers.fp = lowest; registers.fp < lowest + kLargestGuessedFrame;
       registers.fp += kAlignment) {
    if (libraries.at(word_at(registers.fp + sizeof(Address))) == nullptr) continue;
    Walk walk = walk_from(registers);
    // The outermost frames are the C library's, or the executable's entry.
    if (walk.has_reached_end && walk.calls.size() > stuck.calls.size() + 2 &&
        std::ranges::all_of(walk.calls, is_code)) {
      return walk;
    }
  }
  return stuck;
}

/// The registers of the caller, for a function that has not yet touched the stack.
Registers before_call(Registers registers) {
#if defined(__aarch64__)
  registers.pc = registers.lr - 1;
#else
  registers.pc = word_at(registers.sp) - 1;
  registers.sp += sizeof(Address);
#endif
  return registers;
}

}  // namespace

std::vector<Call> unwind(Registers registers, const Libraries& libraries) {
  if (registers.sp == 0) return {};
  Walk walk = walk_from(registers);
  if (walk.has_faulted && registers.fp == 0 && !walk.calls.empty()) {
    walk = guess_frame_pointer(std::move(walk), libraries);
  }
  if (walk.calls.size() > 1) return std::move(walk.calls);

  // A call through a bad pointer, or a leaf in assembly that has no unwind information.
  const Registers caller = before_call(registers);
  std::vector<Call> calls;
  if (libraries.at(caller.pc) != nullptr) calls = walk_from(caller).calls;
  if (!calls.empty()) calls.front().was_interrupted = false;
  calls.insert(calls.begin(), {registers.pc, registers.sp, true});
  return calls;
}

}  // namespace dapdbg::native
