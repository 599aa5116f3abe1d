#pragma once

#include <utility>

/// While a thread's count is above zero, nothing stops it. Each function acts on its caller.
namespace dapdbg::cpython {

namespace detail {
inline thread_local int mute_count = 0;
}  // namespace detail

inline bool is_muted() { return detail::mute_count > 0; }

inline void mute_thread(int change) { detail::mute_count += change; }

/// Adds one to the count, or takes it back. Saying the same again changes nothing.
inline void trace_this_thread(bool is_wanted) {
  thread_local bool is_on = true;
  if (std::exchange(is_on, is_wanted) != is_wanted) mute_thread(is_wanted ? -1 : 1);
}

}  // namespace dapdbg::cpython
