#pragma once

#include "protocol/link/messages.hpp"
#include "runtime/cpython/sampler/mixed_stack.hpp"

/// The answers that need no GIL. Any thread may call these.
namespace dapdbg::cpython {

/// What can be said when nobody gets the GIL in time: the threads, a stack, or else who has it.
/// If the GIL is not to blame, `obstacle` says what is.
link::Reply answer_without_gil(const link::Question& question, const std::string& obstacle = "");

/// Whether a question is about the GIL itself, so that taking it would spoil the answer.
bool is_for_sampler(const link::Question& question);
/// Takes half a second for a `GilQuery`, so it is not for the link's thread.
link::Reply answer_by_sampling(const link::Question& question);

/// The reply to a `StackDumpQuery` for native frames.
link::ListOf<link::ThreadStack> with_native_frames(const std::vector<snapshot::Thread>& threads,
                                                   const mixed_stack::Stacks& stacks);

}  // namespace dapdbg::cpython
