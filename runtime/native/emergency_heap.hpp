#pragma once

/// Memory for when `malloc` cannot be trusted: after a crash, and in a copy of the process that has
/// lost the threads that hold its locks. The linker sends every allocation in our module through
/// here (`--wrap`), and none of the program's.
namespace dapdbg::native {

/// From now on our allocations come from a mapping of their own, and nothing is freed. It is safe
/// in a signal handler.
void use_emergency_heap();

}  // namespace dapdbg::native
