#include "adapter/inject/x86_64/signal_frame.hpp"

#include <cpuid.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "adapter/inject/x86_64/interrupted_call.hpp"

namespace dapdbg::inject {
namespace {

/// A leaf function may keep data this far below the stack pointer.
constexpr std::size_t kRedZone = 128;
constexpr std::size_t kSyscallInstructionSize = 2;

// XSAVE's standard layout: Intel's manual, volume 1, chapter 13.
constexpr std::size_t kXsaveAlignment = 64;
constexpr std::size_t kSoftwareBytesOffset = 464;
constexpr std::size_t kFeaturesInUseOffset = 512;
constexpr std::size_t kXsaveMinimumSize = 576;
constexpr std::uint64_t kX87AndSse = 0b11;
constexpr unsigned kXsaveLayoutLeaf = 0xD;

/// The start of the kernel's struct rt_sigframe. glibc's ucontext_t has a longer signal set.
struct FrameHeader {
  Address return_address;
  std::uint64_t flags;
  Address link;
  stack_t alternate_stack;
  sigcontext context;
  SignalSet blocked;
};

/// The end of the last register file in use. ptrace reports room for all that the processor has,
/// but rt_sigreturn drops to x87 and SSE when given more than this thread may use (AMX).
std::size_t size_in_use(std::uint64_t features) {
  std::size_t end = kXsaveMinimumSize;
  for (unsigned feature = 2; feature < 64; ++feature) {
    if ((features >> feature & 1U) == 0) continue;
    unsigned size = 0;
    unsigned offset = 0;
    unsigned unused = 0;
    __get_cpuid_count(kXsaveLayoutLeaf, feature, &size, &offset, &unused, &unused);
    end = std::max<std::size_t>(end, offset + size);
  }
  return end;
}

/// The XSAVE area with the marks by which the kernel knows a whole one.
std::vector<std::byte> marked_xsave(std::vector<std::byte> area) {
  std::uint64_t features = 0;
  std::memcpy(&features, &area[kFeaturesInUseOffset], sizeof(features));
  const std::size_t size = size_in_use(features);
  const std::uint32_t end_mark = FP_XSTATE_MAGIC2;
  area.resize(size + sizeof(end_mark));

  _fpx_sw_bytes marks{};
  marks.magic1 = FP_XSTATE_MAGIC1;
  marks.extended_size = static_cast<std::uint32_t>(area.size());
  marks.xstate_bv = features | kX87AndSse;
  marks.xstate_size = static_cast<std::uint32_t>(size);
  std::memcpy(&area[kSoftwareBytesOffset], &marks, sizeof(marks));
  std::memcpy(&area[size], &end_mark, sizeof(end_mark));
  return area;
}

/// Does for an interrupted system call what the kernel does before it runs a handler.
Registers ready_to_resume(Registers registers) {
  if (!will_restart(registers)) return registers;
  if (registers.rax == as_result(kRestartFromBlock)) {
    registers.rax = as_result(EINTR);  // rt_sigreturn discards the time that was left.
  } else {
    registers.rax = registers.orig_rax;
    registers.rip -= kSyscallInstructionSize;
  }
  return registers;
}

sigcontext to_context(const Registers& from, Address xsave) {
  sigcontext to{};
  to.rax = from.rax;
  to.rbx = from.rbx;
  to.rcx = from.rcx;
  to.rdx = from.rdx;
  to.rsi = from.rsi;
  to.rdi = from.rdi;
  to.rbp = from.rbp;
  to.rsp = from.rsp;
  to.r8 = from.r8;
  to.r9 = from.r9;
  to.r10 = from.r10;
  to.r11 = from.r11;
  to.r12 = from.r12;
  to.r13 = from.r13;
  to.r14 = from.r14;
  to.r15 = from.r15;
  to.rip = from.rip;
  to.eflags = from.eflags;
  to.cs = static_cast<std::uint16_t>(from.cs);
  to.__pad0 = static_cast<std::uint16_t>(from.ss);  // The kernel's name for this field is `ss`.
  to.__fpstate_word = xsave;
  return to;
}

Address align_down(Address address, std::size_t alignment) {
  return address - (address % alignment);
}

}  // namespace

SignalFrame make_signal_frame(const ThreadState& state, Address restorer) {
  const std::vector<std::byte> xsave = marked_xsave(state.xsave);
  const Address xsave_address =
      align_down(state.registers.rsp - kRedZone - xsave.size(), kXsaveAlignment);

  FrameHeader header{};
  header.return_address = restorer;
  header.alternate_stack.ss_flags = SS_ONSTACK | SS_DISABLE;  // Invalid, so left as it is.
  header.context = to_context(ready_to_resume(state.registers), xsave_address);
  header.blocked = state.blocked;

  // As after a call instruction: 16-byte aligned just above the return address.
  SignalFrame frame;
  frame.address = align_down(xsave_address - sizeof(header), 16) - sizeof(Address);
  frame.bytes.resize(xsave_address - frame.address);
  std::memcpy(frame.bytes.data(), &header, sizeof(header));
  frame.bytes.insert(frame.bytes.end(), xsave.begin(), xsave.end());
  return frame;
}

}  // namespace dapdbg::inject
