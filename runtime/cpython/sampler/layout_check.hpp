#pragma once

#include <string>

namespace dapdbg::cpython {

/// Compares what is read through CPython's private layouts with what its public API says, since a
/// patch release may move a field. Sets `dapdbg_layouts`, and returns what is lost, if anything.
/// Needs the GIL, and comes before the link, whose threads read `dapdbg_layouts` without it.
std::string check_layouts();

}  // namespace dapdbg::cpython
