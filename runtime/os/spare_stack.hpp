#pragma once

#include <cstdint>

namespace dapdbg::os {

namespace detail {
/// The stack address below which the calling thread should move. It starts at the top, so that a
/// thread's first check takes the slow path and measures its stack.
inline thread_local std::uintptr_t stack_floor = UINTPTR_MAX;
}  // namespace detail

inline std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

/// It holds until the calling thread moves to another stack, or back.
inline std::uintptr_t stack_floor() { return detail::stack_floor; }

/// Whether the calling thread may be running out of C stack.
inline bool stack_is_low() { return stack_position() < stack_floor(); }

/// Whether it really is. This is slower, and measures the stack if need be.
bool stack_is_running_out();

/// Calls `work(argument)`, on a new stack if this one really is running out.
void with_enough_stack(void (*work)(void*), void* argument);

}  // namespace dapdbg::os
