#pragma once

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython {

/// Whether the client has the filter on, and `exception` meets its condition: a list of type names
/// such as `ValueError, json.JSONDecodeError, !KeyError`. A name covers its subclasses, and `!`
/// leaves a type out. Control flow, such as StopIteration or a clean exit, matches only by name.
bool filter_matches(std::string_view filter, PyObject* exception);

/// Whether the job is recorded, and this is a failure, whatever filters the client has.
bool is_recorded(std::string_view filter, PyObject* exception);

/// Whether an exception that has just reached a frame comes from user code further in.
bool has_left_user_code_before(PyObject* exception);

}  // namespace dapdbg::cpython
