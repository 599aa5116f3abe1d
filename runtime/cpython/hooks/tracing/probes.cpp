#include "runtime/cpython/hooks/tracing/probes.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/cpython/hooks/tracing/instruction_set.hpp"
#include "runtime/cpython/hooks/tracing/trace_slot.hpp"
#include "runtime/cpython/state/plan.hpp"

namespace dapdbg::cpython::probes {
namespace {

namespace splice = engine::splice;

/// A frame of the copy differs in its `f_code`. That is not worth it for a function that is cold.
constexpr int kCallsUntilHot = 50;

struct Probe {
  PyObject_HEAD int line;
};

/// A probe has no line, so the instruction after it starts one, and is reported once this returns.
int pass_probe(PyObject* probe) {
  PyThreadState* state = PyThreadState_Get();
  PyCodeObject* code = dapdbg_running_code(state);
  if (code == nullptr) return 0;
  const std::shared_ptr<Plan>& plan = info_of(code).plan;
  const Site* site = plan ? plan->at(reinterpret_cast<Probe*>(probe)->line) : nullptr;
  if (site != nullptr && !site->is_plainly_idle()) trace_slot::set_traced(state, true);
  return 0;
}

Ref make_probe(int line) {
  static PyNumberMethods methods{.nb_bool = pass_probe};
  static PyTypeObject type = [] {
    PyTypeObject blank = blank_type("dapdbg.Probe", sizeof(Probe));
    blank.tp_as_number = &methods;
    return blank;
  }();
  Probe* probe = PyType_Ready(&type) == 0 ? PyObject_New(Probe, &type) : nullptr;
  if (probe != nullptr) probe->line = line;
  return Ref(probe);
}

bool looks_at_frames(PyCodeObject* code) {
  return std::ranges::any_of(std::array{"_getframe", "currentframe", "f_code"}, [&](auto name) {
    return PySequence_Contains(code->co_names, from_text(name).get()) != 0;
  });
}

Ref with_body(PyCodeObject* code, const splice::Body& body, PyObject* constants, int stack_size) {
  const auto bytes = [](const std::string& text) {
    return PyBytes_FromStringAndSize(text.data(), std::ssize(text));
  };
  const Ref changes(Py_BuildValue("{sNsNsNsi}", "co_code", bytes(body.instructions), "co_linetable",
                                  bytes(body.locations), "co_consts", PyList_AsTuple(constants),
                                  "co_stacksize", stack_size));
  if (changes && !body.handlers.empty()) {
    const Ref handlers(bytes(body.handlers));
    if (!handlers ||
        PyDict_SetItemString(changes.get(), "co_exceptiontable", handlers.get()) != 0) {
      return {};
    }
  }
  const Ref replace = changes ? attribute(reinterpret_cast<PyObject*>(code), "replace") : Ref();
  if (!replace) return {};
  return Ref(PyObject_VectorcallDict(replace.get(), nullptr, 0, changes.get()));
}

/// Null if probes cannot stand in for tracing.
[[gnu::noinline]] Ref copy_with_probes(PyCodeObject* code, const Plan& plan) {
  if (plan.watches_entry()) return {};

  const SavedError saved;
  const SuppressTracing untraced;
  if (looks_at_frames(code)) return {};
  const Ref instructions = instructions_of(code);
  const Ref constants(PySequence_List(code->co_consts));
  if (!instructions || !constants) return {};
  LineTable table = read_line_table(code);
  std::vector<splice::Line> lines;
  for (const Site& site : plan.sites()) {
    const int index = static_cast<int>(PyList_GET_SIZE(constants.get()));
    const Ref probe = make_probe(site.line);
    if (!probe || !table.runs.contains(site.line)) return {};
    if (PyList_Append(constants.get(), probe.get()) != 0) return {};
    lines.push_back({.runs = table.runs[site.line], .constant = index});
  }
  splice::Body original{bytes_in(instructions.get()), bytes_in(code->co_linetable), {}};
#if PY_VERSION_HEX >= 0x030B0000
  original.handlers = bytes_in(code->co_exceptiontable);
#endif
  const splice::InstructionSet set = instruction_set();
  const std::optional<splice::Spliced> spliced = splice::with_probes(set, original, lines);
  const bool grows = !is_generator(code);
  if (!spliced || !(grows || splice::suits_generator(set, original, lines, code->co_stacksize))) {
    return {};
  }
  Ref copy = with_body(code, spliced->body, constants.get(), code->co_stacksize + (grows ? 1 : 0));
  if (copy) info_of(copy.code()).probes = std::make_shared<splice::Layout>(spliced->layout);
  return copy;
}

int in_copy(const void* layout, int offset) {
  return static_cast<const splice::Layout*>(layout)->in_copy(offset);
}

int in_original(const void* layout, int offset) {
  return static_cast<const splice::Layout*>(layout)->in_original(offset);
}

bool move_generator(DAPDBG_EVAL_FRAME* frame, PyCodeObject* code, PyCodeObject* copy) {
  if (dapdbg_movable_generator(frame) != code) return false;
  dapdbg_move_generator(frame, copy, in_copy, stored_info(copy)->probes.get());
  return true;
}

}  // namespace

bool take_over(PyThreadState* state, DAPDBG_EVAL_FRAME* frame, PyCodeObject* code,
               const CodeInfo& info) {
  // Other tracers and profilers must see the code that they know.
  if (!info.plan || info.probes || info.stepped || info.moves || summary.on_raise ||
      summary.has_greenlets || state->c_profilefunc != nullptr ||
      trace_slot::has_own_tracer(state)) {
    return false;
  }
  if (PyCodeObject* copy = info.plan->probed.code()) {
    if (is_generator(code)) return move_generator(frame, code, copy);
    return dapdbg_swap_code(state, frame, copy) != 0;
  }
  if (++info.plan->traced_calls == kCallsUntilHot) {
    const std::shared_ptr<Plan> plan = info.plan;  // A collection can let a new config in.
    plan->probed = copy_with_probes(code, *plan);
  }
  return false;
}

void hand_back(DAPDBG_EVAL_FRAME* frame, PyCodeObject* copy) {
  const CodeInfo* info = stored_info(copy);
  if (info == nullptr || !info->probes) return;
  if (PyCodeObject* own = dapdbg_movable_generator(frame)) {
    dapdbg_move_generator(frame, own, in_original, info->probes.get());
  }
}

}  // namespace dapdbg::cpython::probes
