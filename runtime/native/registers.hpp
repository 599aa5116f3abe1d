#pragma once

#include <ucontext.h>

#include <cstdint>

namespace dapdbg::native {

using Address = std::uintptr_t;

/// What it takes to unwind a thread's stack. unwind.cpp has assembly that relies on the order.
struct Registers {
  Address pc = 0;  ///< Zero, with `sp`, if nothing is known.
  Address sp = 0;
  Address fp = 0;  ///< The kernel does not tell this of a blocked thread, nor `lr`.
  Address lr = 0;  ///< AArch64 only.
};

/// From the third argument of a signal handler.
inline Registers registers_of([[maybe_unused]] const void* context) {
  [[maybe_unused]] const mcontext_t& saved = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const auto get = [&](int index) { return static_cast<Address>(saved.gregs[index]); };
  return {get(REG_RIP), get(REG_RSP), get(REG_RBP), 0};
#elif defined(__aarch64__)
  return {saved.pc, saved.sp, saved.regs[29], saved.regs[30]};
#else
  return {};
#endif
}

}  // namespace dapdbg::native
