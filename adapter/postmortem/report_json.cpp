#include "adapter/postmortem/report.hpp"
#include "adapter/postmortem/sources.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::postmortem {
namespace {

using recording::Json;

/// With every key, so that a script need not know the defaults.
template <typename T>
Json in_full(const T& value) {
  return recording::as_json(value, recording::Defaults::kWritten);
}

Json without_scopes(const recording::Frame& frame) {
  Json described = Json::object();
  recording::for_each_member(frame, [&](const std::string& key, const auto& member) {
    if (key != "scopes") described[key] = in_full(member);
  });
  return described;
}

const char* status_name(OnDisk status) {
  if (status == OnDisk::kSame) return "same";
  return status == OnDisk::kChanged ? "changed" : "missing";
}

Json describe_part(const Part& part) {
  Json described = in_full(part.recording);
  described.update(in_full(part.recording.manifest));
  described["file"] = in_full(std::filesystem::absolute(part.file).lexically_normal().string());
  Sources sources(part.recording);
  for (Json& source : described["sources"]) {
    source["status"] = status_name(sources.on_disk(source["path"]));
  }
  return described;
}

}  // namespace

std::string report_as_json(const RecordedJob& job) {
  const Part& first = job.parts.front();
  Json whole = {{"cause", in_full(first.recording.cause)},
                {"host", first.recording.manifest.host},
                {"thread", nullptr},
                {"sample", nullptr},
                {"pipeline", Json::object()},
                {"frame", nullptr},
                {"locals", Json::array()},
                {"stack", Json::array()},
                {"warnings", job.warnings}};
  if (const recording::Thread* thread = first.failed_thread()) {
    whole["thread"] = thread->name;
    for (const recording::Variable& row : thread->pipeline) {
      whole["pipeline"][row.name] = row.value;
      if (row.name == "sample") whole["sample"] = row.value;
    }
    for (const auto& frame : thread->frames) whole["stack"].push_back(without_scopes(frame));
    if (const recording::Frame* frame = users_frame(*thread)) {
      whole["frame"] = without_scopes(*frame);
      if (const auto* scope = find_scope(*frame, "Locals"))
        whole["locals"] = in_full(scope->variables);
    }
  }
  for (const Part& part : job.parts) whole["recordings"].push_back(describe_part(part));
  return whole.dump(-1, ' ', /*ensure_ascii=*/true) + "\n";
}

}  // namespace dapdbg::postmortem
