#pragma once

#include "adapter/core/job.hpp"

/// Evaluates one expression in the whole job at once.
namespace dapdbg::core {

struct ProcessEvaluation {
  link::Hello process;
  link::Evaluation evaluation;  ///< It has an `error` too if the process did not answer.
};
using Evaluations = std::vector<ProcessEvaluation>;

/// Each parked thread answers for itself, and each process that has none answers once. Launchers
/// are left out, and the rest come in order of name.
void evaluate_all(Job& job, const std::string& expression,
                  std::function<void(const Evaluations&)> done);

/// A line for each, which says if its value is the same as an earlier one.
std::string tabulate(const Evaluations& evaluations);

}  // namespace dapdbg::core
