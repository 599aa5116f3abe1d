#pragma once

#include "adapter/postmortem/recorded_job.hpp"

/// What `dapdbg show` prints. Both forms are safe to write to a terminal.
namespace dapdbg::postmortem {

std::string report(const RecordedJob& job);
/// docs/recordings.md lists the keys.
std::string report_as_json(const RecordedJob& job);

/// What failed, where and when, in a few lines for each host.
std::string brief_report(const RecordedJob& job);
/// The whole report of one host, for a thread with no source to show.
std::string report(const Part& part);

}  // namespace dapdbg::postmortem
