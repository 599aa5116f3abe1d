#include "runtime/cpython/state/stepping.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython {
namespace {

Ref code_of(PyFrameObject* frame) { return Ref(PyFrame_GetCode(frame)); }

bool is_named(PyCodeObject* code, const char* name) {
  return PyUnicode_CompareWithASCIIString(code->co_name, name) == 0;
}

/// Comprehensions have frames of their own before 3.12, and generator expressions always do.
bool is_comprehension(PyCodeObject* code) {
  return std::ranges::any_of(std::array{"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"},
                             [&](const char* name) { return is_named(code, name); });
}

/// AutoGraph turns the body of an `if` or a loop into a function, which a step must not pass over.
bool is_same_rewrite(const CodeInfo& info, PyFrameObject* frame) {
  const CodeInfo* stepped = stored_info(code_of(frame).code());
  return !info.file->origins.empty() && stepped != nullptr && stepped->file == info.file;
}

bool runs_as_main(PyFrameObject* frame) {
  const Ref globals = attribute(reinterpret_cast<PyObject*>(frame), "f_globals");
  PyObject* name = globals ? PyDict_GetItemString(globals.get(), "__name__") : nullptr;
  return name != nullptr && PyUnicode_Check(name) &&
         PyUnicode_CompareWithASCIIString(name, "__main__") == 0;
}

}  // namespace

bool Step::watches(PyCodeObject* code, const CodeInfo& info) const {
  if (kind == Kind::kEntry) return is_named(code, "<module>");
  if (frame && code == code_of(frame.frame()).code()) return true;
  if (kind == Kind::kOver) return is_same_rewrite(info, frame.frame());
  return info.is_user() && (kind == Kind::kIn || kind == Kind::kAdrift);
}

bool Step::is_repeating(PyFrameObject* at, int at_line, int offset) const {
  if (at_line != line || (kind != Kind::kOver && kind != Kind::kIn)) return false;
  const Ref code = code_of(at);
  if (at == frame.frame()) return is_loop_head(code.code(), offset);
  return is_comprehension(code.code()) && info_of(at).file == info_of(frame.frame()).file;
}

bool Step::ends_at(PyFrameObject* at, const CodeInfo& info) const {
  if (info.owner == engine::Owner::kDebugger) return false;
  switch (kind) {
    case Kind::kEntry:
      return runs_as_main(at);
    case Kind::kAdrift:
      return info.is_user();
    case Kind::kOver:
      return at == frame.frame() || is_same_rewrite(info, frame.frame());
    case Kind::kOut:
      return false;
    case Kind::kIn:
      break;
  }
  if (at == frame.frame()) return true;
  const int call = offset_of(frame.frame());
  return info.is_user() && (!target || (target->begin <= call && call < target->end));
}

void Step::note_return(PyCodeObject* code, PyObject* value) {
  if (value == nullptr || is_comprehension(code) || !info_of(code).is_user()) return;
  const SavedError saved;
  if (!returned) returned = Ref(PyDict_New());
  if (returned) PyDict_SetItem(returned.get(), code->co_name, value);
}

Step::Next Step::leave_frame(Exit exit) {
  const Ref code = code_of(frame.frame());
  const bool awaits = (code.code()->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0;
  if (exit == Exit::kYield && kind != Kind::kAdrift && (awaits || kind == Kind::kOver)) {
    return Next::kGoOn;  // The step ends when the frame is resumed and reaches its next line.
  }
  Ref caller(PyFrame_GetBack(frame.frame()));
  if (!caller) return Next::kGiveUp;

  // Someone who steps in a library on purpose expects to come out in its caller.
  const CodeInfo& info = info_of(caller.frame());
  const bool in_library = kind != Kind::kAdrift && !info_of(code.code()).is_user();
  const bool is_visible = info.is_user() || (in_library && info.owner == engine::Owner::kLibrary);
  // AutoGraph calls a branch through its library, and the end of a branch is no return to the `if`.
  const bool ends_branch = kind == Kind::kAdrift && !info.file->origins.empty();
  frame = std::move(caller);
  line = 0;
  target.reset();
  kind = is_visible ? Kind::kOver : Kind::kAdrift;
  const bool stops = is_visible && !ends_branch && exit != Exit::kUnwind &&
                     info.file->can_stop_at(PyFrame_GetLineNumber(frame.frame()));
  return stops ? Next::kStopInCaller : Next::kGoOn;
}

std::shared_ptr<Step> stepping::current() {
  const link::NativeThread thread = os::this_thread();
  for (const auto& step : hook_state().steps) {
    if (step->thread == thread) return step;
  }
  return nullptr;
}

std::shared_ptr<Step> stepping::take() {
  std::shared_ptr<Step> step = current();
  std::erase(hook_state().steps, step);
  return step;
}

std::shared_ptr<Step> stepping::make(const link::Resume& resume, PyFrameObject* frame) {
  if (frame == nullptr) return nullptr;
  auto step = std::make_shared<Step>();
  switch (resume.motion) {
    case link::Motion::kStepOver:
      step->kind = Step::Kind::kOver;
      break;
    case link::Motion::kStepIn:
      step->kind = Step::Kind::kIn;
      break;
    case link::Motion::kStepOut:
      step->kind = Step::Kind::kOut;
      break;
    default:
      return nullptr;
  }
  if (info_of(frame).owner == engine::Owner::kDebugger) step->kind = Step::Kind::kAdrift;
  step->thread = os::this_thread();
  step->frame = Ref::borrow(frame);
  step->line = PyFrame_GetLineNumber(frame);
  step->target = resume.target;
  step->ignores_pause = hook_state().config().pausing;
  return step;
}

bool stepping::stop_soon(link::Stopped stop) {
  const auto is_its_own = [&](const auto& step) { return step->thread == stop.thread; };
  if (!hook_state().config().client || std::ranges::any_of(hook_state().steps, is_its_own))
    return false;
  auto step = std::make_shared<Step>();
  step->kind = Step::Kind::kAdrift;
  step->thread = stop.thread;
  step->purpose = std::move(stop);
  hook_state().steps.push_back(std::move(step));
  rearm();
  return true;
}

}  // namespace dapdbg::cpython
