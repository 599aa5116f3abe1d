#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <map>
#include <vector>

#include "runtime/engine/line_visits.hpp"

namespace dapdbg::cpython {

/// Which instructions of a code object belong to which line.
struct LineTable {
  std::map<int, std::vector<engine::Run>> runs;
  int first_line = 0;  ///< Of the first instruction after the prologue.
};
LineTable read_line_table(PyCodeObject* code);

/// Whether the instruction at `offset` fetches the next item of a `for` loop or a comprehension.
bool is_loop_head(PyCodeObject* code, int offset);

/// Whether a frame that is being left, before 3.12, is only suspended.
bool is_suspending(PyFrameObject* frame);

}  // namespace dapdbg::cpython
