#pragma once

#include "runtime/cpython/state/hook_state.hpp"
#include "runtime/cpython/state/plan.hpp"

#include "runtime/engine/splice.hpp"

namespace dapdbg::cpython {

/// The verdict on one code object, kept in its `co_extra` and renewed when the epoch changes.
struct CodeInfo {
  std::uint32_t epoch = 0;
  engine::Owner owner = engine::Owner::kLibrary;
  bool stepped = false;           ///< A step or a pause may end at any of its lines.
  bool wanted = false;            ///< Its line events matter, for that or for a breakpoint.
  int events = 0;                 ///< What the monitoring backend has turned on for it.
  std::uint32_t swept_epoch = 0;  ///< When that backend last disabled its other lines.
  engine::SourceFile* file = nullptr;
  std::shared_ptr<Plan> plan;  ///< Its breakpoints, if it has any.
  /// For code that runs on after its file was edited.
  std::shared_ptr<const LineMoves> moves;
  /// Only for a copy with probes. See probes.hpp.
  std::shared_ptr<const engine::splice::Layout> probes;

  [[nodiscard]] bool is_user() const { return owner == engine::Owner::kUser; }
};

namespace detail {
inline Py_ssize_t extra_index = -1;
CodeInfo& renew(PyCodeObject* code);
}  // namespace detail

/// Judging code makes Python objects, and a failure there would pass for "no breakpoint". So this
/// comes first. It draws on the reserve of memory. False, and said once, if that has run out.
bool ensure_headroom();

/// Claims a slot in every code object. False if other tools have taken them all.
bool reserve_code_info();

/// The stored verdict, however stale, or null.
inline CodeInfo* stored_info(PyCodeObject* code) {
  // Read directly: the call that CPython offers is a measurable part of a frame evaluator's cost.
  struct Extras {
    Py_ssize_t size;
    void* slots[1];  // NOLINT(*-c-arrays): as CPython declares it.
  };
  const auto* extras = static_cast<const Extras*>(code->co_extra);
  if (extras == nullptr || extras->size <= detail::extra_index) return nullptr;
  return static_cast<CodeInfo*>(static_cast<void* const*>(extras->slots)[detail::extra_index]);
}

/// A hook lets code that it cannot judge run, and asks again at the next event.
inline bool can_judge(PyCodeObject* code) {
  const CodeInfo* info = stored_info(code);
  return (info != nullptr && info->epoch == summary.epoch) || ensure_headroom();
}

/// The current verdict. The caller is `Exclusive` and keeps `code` alive.
inline CodeInfo& info_of(PyCodeObject* code) {
  CodeInfo* info = stored_info(code);
  return info != nullptr && info->epoch == summary.epoch ? *info : detail::renew(code);
}

inline CodeInfo& info_of(PyFrameObject* frame) {
  return info_of(Ref(PyFrame_GetCode(frame)).code());
}

/// Whether code is from the same generated file as a frame. AutoGraph turns the body of an `if` or
/// a loop into a function, which a step must not pass over.
bool is_same_rewrite(const CodeInfo& info, PyFrameObject* frame);

engine::SourceFile& file_named(PyObject* name);
/// Works out whether a file that runs is a copy of one with breakpoints, once for each table.
void find_original(engine::SourceFile& file);

/// Takes effect at the next `rearm`.
void move_lines(PyCodeObject* code, LineMoves moves);

}  // namespace dapdbg::cpython
