#include "runtime/cpython/state/code_info.hpp"

#include <algorithm>

#include "runtime/cpython/state/session.hpp"
#include "runtime/os/reserve.hpp"

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

namespace dapdbg::cpython {
namespace {

bool needs_events_of(const Step& step, PyCodeObject* code, const CodeInfo& info) {
  using enum Step::Kind;
  if (step.kind == kEntry) return is_named(code, "<module>");
  if (step.frame && code == Ref(PyFrame_GetCode(step.frame.frame())).code()) return true;
  if (step.kind == kOver) return is_same_rewrite(info, step.frame.frame());
  return info.is_user() && (step.kind == kIn || step.kind == kAdrift);
}

void replan(PyCodeObject* code, CodeInfo& info) {
  const std::shared_ptr<Plan> previous = info.plan;
  info.plan = Plan::make(code, *info.file, info.moves.get(), hook_state().table, previous);
}

/// A relative name may mean another file, or none, by the time that a module's functions run. So
/// they are given their file together with the module.
CodeInfo* attach_info(PyCodeObject* code, engine::SourceFile& file) {
  auto* info = new CodeInfo{.file = &file};
  PyUnstable_Code_SetExtra(reinterpret_cast<PyObject*>(code), detail::extra_index, info);
  for (Py_ssize_t each = 0; file.is_relative() && each < PyTuple_GET_SIZE(code->co_consts);
       ++each) {
    PyObject* constant = PyTuple_GET_ITEM(code->co_consts, each);
    auto* inner = PyCode_Check(constant) ? reinterpret_cast<PyCodeObject*>(constant) : nullptr;
    if (inner != nullptr && stored_info(inner) == nullptr) attach_info(inner, file);
  }
  return info;
}

}  // namespace

bool ensure_headroom() {
  if (os::reserve::make_headroom()) return true;
  if (static bool has_warned = false; !std::exchange(has_warned, true)) {
    session::warn("Breakpoints may be missed: a process has used up its memory.");
  }
  return false;
}

bool reserve_code_info() {
  if (detail::extra_index < 0) {
    detail::extra_index = PyUnstable_Eval_RequestCodeExtraIndex(
        [](void* info) { delete static_cast<CodeInfo*>(info); });
  }
  return detail::extra_index >= 0;
}

bool is_same_rewrite(const CodeInfo& info, PyFrameObject* frame) {
  const CodeInfo* stepped = stored_info(Ref(PyFrame_GetCode(frame)).code());
  return !info.file->origins.empty() && stepped != nullptr && stepped->file == info.file;
}

engine::SourceFile& file_named(PyObject* name) {
  // A module's code objects tend to start one after another. The name is known by its text, since
  // a reference to it would cost a forked worker a copy of its page.
  static engine::SourceFile* last = nullptr;
  const bool is_last =
      last != nullptr && !last->is_relative() && PyUnicode_IS_ASCII(name) &&
      last->name == std::string_view(static_cast<const char*>(PyUnicode_DATA(name)),
                                     PyUnicode_GET_LENGTH(name));
  if (!is_last) last = &hook_state().files.named(to_path(name));
  return *last;
}

void find_original(engine::SourceFile& file) {
  HookState& state = hook_state();
  if (file.compared_with == state.table->serial()) return;
  for (const auto& refusal : state.files.find_original(file, *state.table)) session::send(refusal);
}

void move_lines(PyCodeObject* code, LineMoves moves) {
  CodeInfo& info = info_of(code);
  info.moves = std::make_shared<const LineMoves>(std::move(moves));
  replan(code, info);
}

CodeInfo& detail::renew(PyCodeObject* code) {
  const SavedError saved;
  ensure_headroom();
  CodeInfo* info = stored_info(code);
  if (info == nullptr) info = attach_info(code, file_named(code->co_filename));
  // Making or dropping a plan can run a collection, during which the epoch can move on.
  for (std::uint32_t epoch = 0; epoch != summary.epoch;) {
    epoch = summary.epoch;
    const HookState& state = hook_state();
    find_original(info->file->origins.empty() ? *info->file
                                              : *info->file->origins.begin()->second.file);
    info->owner = state.files.owner(*info->file, state.config());
    const bool is_ours = info->owner == engine::Owner::kDebugger;
    if (!is_ours && !(info->plan && info->plan->follows(*state.table))) replan(code, *info);
    info->stepped =
        std::ranges::any_of(
            state.steps, [&](const auto& step) { return needs_events_of(*step, code, *info); }) ||
        (!is_ours && state.config().pausing);
    info->wanted = info->stepped || info->plan != nullptr;
  }
  info->epoch = summary.epoch;
  return *info;
}

}  // namespace dapdbg::cpython
