#pragma once

namespace dapdbg::cpython {

/// Compares what is read through CPython's private layouts with what its public API says, since a
/// patch release may move a field. Sets `dapdbg_layouts`, and tells the user what is lost. Needs
/// the GIL.
void check_layouts();

}  // namespace dapdbg::cpython
