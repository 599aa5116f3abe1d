#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <functional>

#include "runtime/engine/parking.hpp"

/// Puts the adapter's questions to the runtime's Python side.
namespace dapdbg::cpython {

/// Only these can take long, or need much stack. Any thread.
bool runs_program_code(const link::Query& query);

/// Answers on the calling thread, unless someone else has claimed the inquiry. Needs the GIL.
/// Returns what a signal handler raised meanwhile, if anything.
///
/// `prepare` runs after the claim. It may be slow, as when a collection runs the program's
/// finalizers, and an unclaimed inquiry would then be answered as if the GIL were stuck.
Ref answer(engine::Inquiry& inquiry, const std::function<void()>& prepare = {});

/// Raises an exception in the code that is answering one question, or any. Needs the GIL.
void interrupt_answer(std::optional<std::int32_t> question);

/// In a forked child, where the threads that were answering are gone.
void forget_answers();

}  // namespace dapdbg::cpython
