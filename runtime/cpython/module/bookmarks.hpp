#pragma once

#include "runtime/cpython/capi/python.hpp"

/// Writes a `link::Bookmark` as each batch or call begins, with no Python code.
///
/// Asking three generators for their state takes longer than a quick batch may be delayed. But the
/// state is only a few runs of bytes, so it is copied from where it lies.
namespace dapdbg::cpython::bookmarks {

/// Adds `Bookmarker` and `read_memory`, which runtime/python/dapdbg/_runtime.pyi describes. Sets
/// an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::bookmarks
