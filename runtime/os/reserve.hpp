#pragma once

/// A few megabytes of address space, held back and never touched, for when the program has used up
/// the rest. Any thread may call these.
namespace dapdbg::os::reserve {

/// Takes what is missing of the reserve, if the program has plenty left. From the first call on,
/// an allocation of ours that fails draws on the reserve, and does not end the process.
void fill();

/// Gives most of the reserve up if memory is short, so that a stop can be looked at.
void make_room();

/// Gives up as much of the reserve as malloc needs for a few small objects, which is also where
/// Python's allocator turns last. False if that was not enough. It costs one call of malloc.
bool make_headroom();

}  // namespace dapdbg::os::reserve
