#pragma once

#include <memory>

#include "runtime/engine/parking.hpp"

/// Makes a fatal signal a stop. Any thread may call these, with or without the GIL.
namespace dapdbg::cpython::crash {

/// Installs the handlers while a client wants crashes or the job is recorded, and otherwise removes
/// them.
void follow_config();
/// Readies the calling thread for an overflow of its C stack, if the handlers are installed.
void prepare_thread();

bool has_happened();
/// For the link's thread, once it has. The stop ends when this is no longer called each second.
void note_link_is_alive();
/// What can still be said of the process and its other threads.
link::Reply answer_for_process(const link::Question& question);

}  // namespace dapdbg::cpython::crash
