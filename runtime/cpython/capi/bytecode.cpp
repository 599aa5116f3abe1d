#include "runtime/cpython/capi/bytecode.hpp"

#include <opcode.h>

namespace dapdbg::cpython {
namespace {

constexpr int kInstructionBytes = 2;
#if PY_VERSION_HEX >= 0x030B0000
constexpr int kLoopJump = JUMP_BACKWARD;
#else
constexpr int kLoopJump = JUMP_ABSOLUTE;
#endif

class Instructions {
 public:
  explicit Instructions(PyCodeObject* code) : bytes_(instructions_of(code)) {}

  [[nodiscard]] int opcode(int offset) const { return byte(skip_prefix(offset)); }
  [[nodiscard]] int argument(int offset) const { return byte(skip_prefix(offset) + 1); }

  /// The opcode of the instruction that ends at `offset`.
  [[nodiscard]] int opcode_before(int offset) const {
    do {
      offset -= kInstructionBytes;
    } while (byte(offset) == 0);
    return byte(offset);
  }

  /// The offset after the instructions that set a frame up, which report no line.
  [[nodiscard]] int body() const {
#ifdef RESUME
    for (int offset = 0; byte(offset) >= 0; offset += kInstructionBytes) {
      if (byte(offset) == RESUME) return skip_caches(offset + kInstructionBytes);
    }
#endif
    return 0;
  }

 private:
  [[nodiscard]] int byte(int offset) const {
    if (!bytes_ || offset < 0 || offset >= PyBytes_GET_SIZE(bytes_.get())) return -1;
    return static_cast<unsigned char>(PyBytes_AS_STRING(bytes_.get())[offset]);
  }
  [[nodiscard]] int skip_prefix(int offset) const {
    while (byte(offset) == EXTENDED_ARG) offset += kInstructionBytes;
    return offset;
  }
  [[nodiscard]] int skip_caches(int offset) const {
    while (byte(offset) == 0) offset += kInstructionBytes;
    return offset;
  }

  Ref bytes_;
};

void mark_passes(const Instructions& instructions, std::vector<engine::Run>& runs) {
  const int first = runs.front().begin;
  for (engine::Run& run : runs) {
    const bool is_copy = instructions.opcode(run.begin) == instructions.opcode(first) &&
                         instructions.argument(run.begin) == instructions.argument(first);
    const bool repeats_while_true =
        instructions.opcode(first) == NOP && instructions.opcode(run.begin) == kLoopJump;
    run.restarts = is_copy || repeats_while_true;
    const int last = instructions.opcode_before(run.end);
    // A jump to a later run of the same line makes no event, so that run may have been passed.
    // Before 3.12 such a run also holds the branch around that jump, so its end says nothing.
    const bool skips_ahead = DAPDBG_HAS_MONITORING && last == JUMP_FORWARD;
    run.finishes = last == kLoopJump || skips_ahead || last == RETURN_VALUE;
  }
}

}  // namespace

LineTable read_line_table(PyCodeObject* code) {
  const SuppressTracing untraced;  // The program may be at its recursion limit.
  LineTable table;
  const Instructions instructions(code);
  const int body = instructions.body();
  const Ref ranges(PyObject_CallMethod(reinterpret_cast<PyObject*>(code), "co_lines", nullptr));
  while (const Ref range = ranges ? Ref(PyIter_Next(ranges.get())) : Ref()) {
    int begin = 0;
    int end = 0;
    PyObject* number = nullptr;
    if (PyArg_ParseTuple(range.get(), "iiO", &begin, &end, &number) == 0) break;
    if (number == Py_None || end <= body) continue;
    const int line = static_cast<int>(PyLong_AsLong(number));
    if (table.first_line == 0) table.first_line = line;
    std::vector<engine::Run>& runs = table.runs[line];
    if (!runs.empty() && runs.back().end == begin) {
      runs.back().end = end;
    } else {
      runs.push_back({.begin = std::max(begin, body), .end = end});
    }
  }
  PyErr_Clear();
  for (auto& [line, runs] : table.runs) mark_passes(instructions, runs);
  return table;
}

bool is_loop_head(PyCodeObject* code, int offset) {
  const int opcode = Instructions(code).opcode(offset);
  return opcode == FOR_ITER || opcode == GET_ANEXT;
}

bool is_suspending(PyFrameObject* frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return Instructions(Ref(PyFrame_GetCode(frame)).code()).opcode(offset_of(frame)) == YIELD_VALUE;
#else
  return frame->f_state == FRAME_SUSPENDED;
#endif
}

}  // namespace dapdbg::cpython
