#pragma once

#include "runtime/cpython/state/code_info.hpp"

#include "protocol/link/messages.hpp"

namespace dapdbg::cpython {

enum class Exit : std::uint8_t { kReturn, kYield, kUnwind };

namespace stepping {

/// Whether this line event is only another turn of the one-line loop that is being stepped over.
bool is_repeating(const Step& step, PyFrameObject* at, int line, int offset);
bool ends_at(const Step& step, PyFrameObject* at, const CodeInfo& info);

void note_return(Step& step, PyCodeObject* code, PyObject* value);

enum class Next : std::uint8_t { kGoOn, kStopInCaller, kGiveUp };
/// Moves a step to the caller, if that is where it goes when its frame is left this way.
Next leave_frame(Step& step, Exit exit);

/// The calling thread's step, or null.
std::shared_ptr<Step> current();
/// Takes the calling thread's step out of the hook state. The caller rearms.
std::shared_ptr<Step> take();
/// The step that `resume` asks of a thread that is stopped in `frame`, or null for none.
std::shared_ptr<Step> make(const link::Resume& resume, PyFrameObject* frame);
/// Has `stop.thread` report `stop` at its next line of the user's code, unless it is stepping.
bool stop_soon(link::Stopped stop);

}  // namespace stepping
}  // namespace dapdbg::cpython
