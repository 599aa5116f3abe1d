#pragma once

#include <vector>

#include "protocol/link/journal.hpp"
#include "protocol/link/profile.hpp"

/// What a profile needs the GIL for. _pipeline/profiling.py gives the answers, and a failure of its
/// is told to the user.
namespace dapdbg::cpython::descriptions {

struct SlowSample {
  link::journal::Entry entry;
  link::journal::Kind kind;
  std::int32_t loader;
};

/// One that is under way is described from its thread's frames, unless it ends meanwhile.
std::vector<link::ProfileSource> of_samples(const std::vector<SlowSample>& samples);

struct Process {
  std::string name;
  std::int32_t rank = -1;
  std::vector<link::ProfileSetting> settings;  ///< Of its loaders.
  DAPDBG_FIELDS(name, rank, settings);
};
Process of_process();

}  // namespace dapdbg::cpython::descriptions
