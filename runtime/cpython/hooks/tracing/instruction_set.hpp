#pragma once

#include "runtime/engine/splice.hpp"

namespace dapdbg::cpython {

/// That of the interpreter that this is compiled for, 3.10 or 3.11.
engine::splice::InstructionSet instruction_set();

}  // namespace dapdbg::cpython
