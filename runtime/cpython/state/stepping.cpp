#include "runtime/cpython/state/stepping.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython {
namespace {

Ref code_of(PyFrameObject* frame) { return Ref(PyFrame_GetCode(frame)); }

/// Comprehensions have frames of their own before 3.12, and generator expressions always do.
bool is_comprehension(PyCodeObject* code) {
  return std::ranges::any_of(std::array{"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"},
                             [&](const char* name) { return is_named(code, name); });
}

bool runs_as_main(PyFrameObject* frame) {
  const Ref globals = attribute(reinterpret_cast<PyObject*>(frame), "f_globals");
  PyObject* name = globals ? PyDict_GetItemString(globals.get(), "__name__") : nullptr;
  return name != nullptr && PyUnicode_Check(name) &&
         PyUnicode_CompareWithASCIIString(name, "__main__") == 0;
}

/// For a module's code. A launcher such as pytest runs the user's under other names than
/// `__main__`.
bool is_entry(PyFrameObject* frame, const CodeInfo& info) {
  const link::Config& config = hook_state().config();
  const bool is_in_users_code = config.under_command && config.just_my_code;
  return is_in_users_code ? info.is_user() : runs_as_main(frame);
}

}  // namespace

bool stepping::is_repeating(const Step& step, PyFrameObject* at, int line, int offset) {
  if (line != step.line || (step.kind != Step::Kind::kOver && step.kind != Step::Kind::kIn))
    return false;
  const Ref code = code_of(at);
  if (at == step.frame.frame()) return is_loop_head(code.code(), offset);
  return is_comprehension(code.code()) && info_of(at).file == info_of(step.frame.frame()).file;
}

bool stepping::ends_at(const Step& step, PyFrameObject* at, const CodeInfo& info) {
  if (info.owner == engine::Owner::kDebugger) return false;
  switch (step.kind) {
    case Step::Kind::kEntry:
      return is_entry(at, info);
    case Step::Kind::kAdrift:
      return info.is_user();
    case Step::Kind::kOver:
      return at == step.frame.frame() || is_same_rewrite(info, step.frame.frame());
    case Step::Kind::kOut:
      return false;
    case Step::Kind::kIn:
      break;
  }
  if (at == step.frame.frame()) return true;
  const int call = offset_of(step.frame.frame());
  return info.is_user() &&
         (!step.target || (step.target->begin <= call && call < step.target->end));
}

void stepping::note_return(Step& step, PyCodeObject* code, PyObject* value) {
  if (value == nullptr || is_comprehension(code) || !info_of(code).is_user()) return;
  const SavedError saved;
  if (!step.returned) step.returned = Ref(PyDict_New());
  if (step.returned) PyDict_SetItem(step.returned.get(), code->co_name, value);
}

stepping::Next stepping::leave_frame(Step& step, Exit exit) {
  const Ref code = code_of(step.frame.frame());
  const bool awaits = (code.code()->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0;
  if (exit == Exit::kYield && step.kind != Step::Kind::kAdrift &&
      (awaits || step.kind == Step::Kind::kOver)) {
    return Next::kGoOn;  // The step ends when the frame is resumed and reaches its next line.
  }
  Ref caller(PyFrame_GetBack(step.frame.frame()));
  if (!caller) return Next::kGiveUp;

  // Someone who steps in a library on purpose expects to come out in its caller.
  const CodeInfo& info = info_of(caller.frame());
  const bool in_library = step.kind != Step::Kind::kAdrift && !info_of(code.code()).is_user();
  const bool is_visible = info.is_user() || (in_library && info.owner == engine::Owner::kLibrary);
  // AutoGraph calls a branch through its library, and the end of a branch is no return to the `if`.
  const bool ends_branch = step.kind == Step::Kind::kAdrift && !info.file->origins.empty();
  step.frame = std::move(caller);
  step.line = 0;
  step.target.reset();
  step.kind = is_visible ? Step::Kind::kOver : Step::Kind::kAdrift;
  const bool stops = is_visible && !ends_branch && exit != Exit::kUnwind &&
                     info.file->can_stop_at(PyFrame_GetLineNumber(step.frame.frame()));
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
