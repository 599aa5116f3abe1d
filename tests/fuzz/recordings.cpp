#include "tests/fuzz/recordings.hpp"

#include <algorithm>

#include "adapter/postmortem/recorded_process.hpp"
#include "adapter/postmortem/report.hpp"
#include "protocol/recording/file.hpp"
#include "protocol/recording/json.hpp"
#include "protocol/recording/zip.hpp"

namespace dapdbg::fuzz {
namespace {

/// Its notes are evaluated as expressions.
constexpr const char* kRecordedFailure = R"json({
"cause":{"kind":"kill","time":1e9,"summary":"E: m","pid":2,"thread":2,"fault_address":8,
"exception":{"type":"E","message":"m\nn","inner":[{"type":"F"}]}},
"folder":"w","command":["t.py"],"versions":[{"name":"python","version":"3"}],
"memory":{"oom_kills":1,"limit_bytes":9},"survived":[{"summary":"s","count":2,"path":"w/t.py"}],
"sources":[{"path":"w/t.py","blob":"s"}],"replay":{"a":[1]},
"notes":["d[\"x\"][0, -1][i]","(d['x']).shape","pipeline.sample","d['x']"],
"processes":[{"pid":1,"resident_bytes":5,"recent_batches":[{"epoch":1,"samples":["1"]}]},
{"pid":2,"threads":[{"id":2,"awaits":"a","pipeline":[{"name":"sample","value":"7","type":"int"}],
"frames":[{"name":"c","native":true,"library":"l.so","address":16},
{"name":"f","path":"w/t.py","line":2,"user_code":true,"scopes":[{"name":"Locals","variables":[
{"name":"i","value":"1","type":"int"},
{"name":"d","value":"{}","type":"dict","length":2,"truncated":true,"children":[
{"name":"'x'","type":"T","shape":"()","array":{"blob":"a","dtype":"float16","shape":[2,2,3]}}]}]}]},
{"name":"h","label":true},{"name":"g","path":"l.py","line":9,"code":"f()"}]}]}]})json";

void insist(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

std::string archive_around(std::string_view json) {
  recording::ZipWriter zip;
  zip.add("manifest.json", R"({"format":"dapdbg recording","version":1})");
  zip.add("recording.json", json);
  zip.add("blobs/s",
          "\xef\xbb\xbf"
          "def f():\r\n  caf\xe9\x1b\n");
  zip.add("blobs/a", std::string("\0\x7c\1\x7e\0\xfc\1\0", 8) + "0123456789abcdef");
  return std::move(zip).finish();
}

std::optional<recording::Recording> try_decode(std::string_view bytes) {
  try {
    return recording::decode(bytes);
  } catch (const recording::Error&) {
    return std::nullopt;
  }
}

void expand(postmortem::RecordedProcess& process, link::Handle handle, int depth) {
  if (handle == 0 || depth == 0) return;
  process.answer(link::kNoThread,
                 link::ExtensionQuery{.handle = handle, .name = "image", .arguments = "{}"});
  const link::Reply rows = process.answer(link::kNoThread, link::VariablesQuery{.handle = handle});
  for (const auto& row : std::get<link::ListOf<link::Variable>>(rows).items) {
    expand(process, row.handle, depth - 1);
  }
}

void ask_everything(const postmortem::Part& part, const recording::Process& recorded) {
  postmortem::Sources sources(part.recording, [](const std::string&) { return std::string(); });
  postmortem::RecordedProcess process(part, recorded, sources, "");
  for (const recording::Thread& thread : recorded.threads) {
    const auto ask = [&](const link::Query& query) { return process.answer(thread.id, query); };
    ask(link::StackQuery{});
    ask(link::ExceptionQuery{});
    for (const std::string& expression : part.recording.notes) {
      ask(link::EvaluateQuery{.source = expression, .context = "repl"});
      ask(link::CompletionsQuery{.text = expression});
    }
    for (std::int32_t depth = 0; depth < std::ssize(thread.frames); ++depth) {
      ask(link::SourceQuery{thread.frames[depth].path});
      const link::Reply scopes = ask(link::ScopesQuery{depth});
      for (const auto& scope : std::get<link::ListOf<link::Scope>>(scopes).items) {
        expand(process, scope.handle, 5);
      }
    }
  }
}

bool check_recording_json(std::string_view input) {
  std::optional<recording::Recording> read = try_decode(archive_around(input));
  if (!read) return false;
  const std::string bytes = encode(*read);
  insist(encode(recording::decode(bytes)) == bytes, "what was read is written and read back whole");

  // A report compares absolute paths with the disk, which is none of a fuzzer's business.
  for (recording::Source& source : read->sources) {
    if (source.path.starts_with('/')) source.path.insert(0, ".");
  }
  postmortem::RecordedJob job;
  const postmortem::Part& part = job.parts.emplace_back("a.dapdbg", std::move(*read));
  for (const std::string& text : {report(job), brief_report(job), report_as_json(job)}) {
    insist(recording::printable(text) == text, "a report has nothing that a terminal obeys");
  }
  for (const recording::Process& process : part.recording.processes) ask_everything(part, process);
  return true;
}

}  // namespace

Parser recording_zip() {
  const auto check = [](std::string_view input) { return try_decode(input).has_value(); };
  return {"recording_zip", check, {archive_around(kRecordedFailure), archive_around("{}")}};
}

Parser recording_json() { return {"recording_json", check_recording_json, {kRecordedFailure}}; }

}  // namespace dapdbg::fuzz
