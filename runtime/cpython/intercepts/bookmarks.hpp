#pragma once

#include "runtime/cpython/capi/python.hpp"

/// Keeps a `link::Bookmark` for the batch or call in hand, with no Python code.
///
/// Asking three generators for their state takes 60 µs. But the state is only a few runs of bytes,
/// so it is copied from where it lies. Even that is done on a timer: work that begins sooner only
/// adds its input to the last bookmark, and a replay does that bookmark's earlier work again.
namespace dapdbg::cpython::bookmarks {

/// Adds `Bookmarker`, `bookmarking` and `read_memory`, which runtime/python/dapdbg/_runtime.pyi
/// describes. Sets an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::bookmarks
