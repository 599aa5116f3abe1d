#pragma once

#include <cstdint>

/// What this process and its threads have used. Times are nanoseconds. What cannot be read is 0.
namespace dapdbg::os {

/// What to add to the monotonic clock for the time of day, by which hosts are compared.
std::int64_t clock_offset();

std::int64_t cpu_time_of(std::int32_t task);
/// Of all threads together, native ones too.
std::int64_t cpu_time_of_process();
/// For how long it has been ready to run, but had no core.
std::int64_t run_delay_of(std::int32_t task);

/// In thousandths of a core: what its affinity and its container's quota leave it.
std::int32_t usable_millicores();

/// Resident, without mapped files and shared memory.
std::int64_t anonymous_bytes();
/// What it has written and shares with no other process. This walks every page table.
std::int64_t private_bytes();

/// Asks for the calling thread to run as soon as it wakes, and briefly. Needs no privilege, and
/// does nothing before Linux 6.12.
void prefer_short_slices();

}  // namespace dapdbg::os
