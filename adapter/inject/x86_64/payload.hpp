#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "adapter/inject/target.hpp"

namespace dapdbg::inject {

/// The payload's result when the interpreter is still starting, or already finalizing. Otherwise
/// it is that of pthread_create.
constexpr int kNotInitialized = -1;

/// Position-independent code, to be called at its first byte with BorrowedThread::call, that starts
/// a detached thread to run `source`. Throws Error if the target lacks a function.
std::vector<std::byte> make_payload(const Target& target, std::string_view source);

}  // namespace dapdbg::inject
