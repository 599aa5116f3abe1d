#include "runtime/cpython/hooks/tracing/instruction_set.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <opcode.h>

#include <algorithm>
#include <array>

namespace dapdbg::cpython {
namespace {

using engine::splice::Effect;
using engine::splice::Jump;
using engine::splice::Tables;

#if PY_VERSION_HEX >= 0x030B0000

constexpr Tables kTables = Tables::kOf311;
constexpr std::array kPlainJumps{JUMP_FORWARD, JUMP_BACKWARD, JUMP_BACKWARD_NO_INTERRUPT};
constexpr std::array kYields{YIELD_VALUE};

std::string probe_of(int constant) {
  return {LOAD_CONST, static_cast<char>(constant), POP_JUMP_FORWARD_IF_FALSE, 0};
}

Jump jump_of(int opcode) {
  switch (opcode) {
    case FOR_ITER:
    case JUMP_FORWARD:
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_TRUE_OR_POP:
    case POP_JUMP_FORWARD_IF_FALSE:
    case POP_JUMP_FORWARD_IF_NONE:
    case POP_JUMP_FORWARD_IF_NOT_NONE:
    case POP_JUMP_FORWARD_IF_TRUE:
    case SEND:
      return Jump::kForward;
    case JUMP_BACKWARD_NO_INTERRUPT:
      return Jump::kResend;
    case JUMP_BACKWARD:
    case POP_JUMP_BACKWARD_IF_FALSE:
    case POP_JUMP_BACKWARD_IF_NONE:
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
    case POP_JUMP_BACKWARD_IF_TRUE:
      return Jump::kBackward;
    default:
      return Jump::kNone;
  }
}

#else

constexpr Tables kTables = Tables::kOf310;
constexpr std::array kPlainJumps{JUMP_FORWARD, JUMP_ABSOLUTE};
constexpr std::array kYields{YIELD_VALUE, YIELD_FROM};

std::string probe_of(int constant) {
  return {LOAD_CONST, static_cast<char>(constant), UNARY_NOT, 0, POP_TOP, 0};
}

Jump jump_of(int opcode) {
  switch (opcode) {
    case FOR_ITER:
    case JUMP_FORWARD:
      return Jump::kForward;
    case JUMP_ABSOLUTE:
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_NOT_EXC_MATCH:
    case JUMP_IF_TRUE_OR_POP:
    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_TRUE:
      return Jump::kAbsolute;
    case SETUP_ASYNC_WITH:
    case SETUP_FINALLY:
    case SETUP_WITH:
      return Jump::kHandler;
    default:
      return Jump::kNone;
  }
}

#endif

Effect effect_of(int opcode, int argument) {
  const auto is_among = [&](const auto& opcodes) {
    return std::ranges::count(opcodes, opcode) > 0;
  };
  Effect effect{.if_next = PyCompile_OpcodeStackEffectWithJump(opcode, argument, 0),
                .if_jump = PyCompile_OpcodeStackEffectWithJump(opcode, argument, 1),
                .suspends = is_among(kYields)};
  if (is_among(kPlainJumps) || is_among(std::array{RETURN_VALUE, RAISE_VARARGS, RERAISE})) {
    effect.if_next.reset();
  }
  return effect;
}

}  // namespace

engine::splice::InstructionSet instruction_set() {
  return {.tables = kTables,
          .extended_arg = EXTENDED_ARG,
          .jump_of = jump_of,
          .probe_of = probe_of,
          .effect_of = effect_of};
}

}  // namespace dapdbg::cpython
