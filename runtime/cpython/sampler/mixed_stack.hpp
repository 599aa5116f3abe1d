#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <span>

#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/native/registers.hpp"

/// A thread's Python and native frames as one stack. Nothing here needs the GIL.
namespace dapdbg::cpython::mixed_stack {

/// Innermost first. A Python frame's `address` is that of its structure, which is fit for a peek.
using Frames = std::vector<link::SampledFrame>;
using Stacks = std::map<link::NativeThread, Frames>;

/// For reading symbols and debug information.
inline constexpr std::chrono::seconds kTimeLimit{10};

/// For threads that are being kept still. One that has no `state` gets only native frames.
Stacks of_still_threads(std::span<const snapshot::Thread> threads,
                        const std::function<native::Registers(link::NativeThread)>& registers);

/// For threads that are at work. Those that run are held for as long as a fork takes.
Stacks of_live_threads(std::vector<snapshot::Thread> threads);

}  // namespace dapdbg::cpython::mixed_stack
