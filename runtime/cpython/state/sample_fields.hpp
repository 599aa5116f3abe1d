#pragma once

#include "runtime/cpython/state/inert_value.hpp"

/// `pipeline.sample` and its like, from the journal, for a condition that asks on every sample.
///
/// dapdbg/_pipeline/positions.py defines them, by reading frames. Once it has found that the
/// journal says the same for a stage, that stage's later samples are read from the journal alone.
namespace dapdbg::cpython::sample_fields {

/// Its number for `read`, or -1 if only Python knows it.
int find(PyObject* name);

/// For the running frame. Unknown unless that is inside such a sample, and in no other stage.
inert::Value read(int field);

/// Adds `sample_field` and `settle_sample_fields`. Sets an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::sample_fields
