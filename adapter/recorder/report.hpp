#pragma once

#include "adapter/recorder/output.hpp"

namespace dapdbg::recorder {

/// A name that no other job has, such as `train-20260131-023000-node7-4242.dapdbg`.
std::string file_name(const std::string& program, pid_t pid, double time);

/// The lines for the job's standard error.
std::string report(const Ledger::Verdict& verdict, const Output::Written& written,
                   const std::filesystem::path& path);

}  // namespace dapdbg::recorder
