#pragma once

#include <pthread.h>

#include <cstdint>
#include <string>

/// What the kernel says of this process's threads, any of which may end at any moment.
namespace dapdbg::os {

/// The kernel's id of a thread, or 0 if it has ended.
std::int32_t task_of(pthread_t thread);
bool task_exists(std::int32_t task);
/// Whether it is one of the runtime's own.
bool is_our_task(std::int32_t task);

/// For the first thread of a forked child, which unlike a real main thread may simply return.
void watch_for_own_end();
/// Whether that thread has ended, and all the others that are not the runtime's.
bool only_our_tasks_remain();

struct Sleep {
  bool is_asleep = false;
  std::uintptr_t futex = 0;  ///< What it sleeps on, if that is a lock or a condition.
};
Sleep sleep_of(std::int32_t task);

}  // namespace dapdbg::os
