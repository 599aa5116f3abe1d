#pragma once

#include "runtime/cpython/python.hpp"

#include "runtime/engine/parking.hpp"

/// Puts the adapter's questions to the runtime's Python side.
namespace dapdbg::cpython {

/// Answers on the calling thread, unless someone else has claimed the inquiry. Needs the GIL.
/// Returns what a signal handler raised meanwhile, if anything.
Ref answer(engine::Inquiry& inquiry);

/// Raises an exception in the code that is answering one question, or any. Needs the GIL.
void interrupt_answer(std::optional<std::int32_t> question);

/// In a forked child, where the threads that were answering are gone.
void forget_answers();

}  // namespace dapdbg::cpython
