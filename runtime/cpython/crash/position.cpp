#include "runtime/cpython/crash/position.hpp"

#include <algorithm>
#include <map>

#include "protocol/link/journal.hpp"
// JOURNAL #include "runtime/cpython/state/journal.hpp"

namespace dapdbg::cpython::crash {
namespace {

using link::journal::Kind;
using link::journal::kNone;
using Rows = std::map<std::string_view, link::Variable>;

void set_number(Rows& rows, const char* name, std::int64_t number) {
  if (number != kNone) rows[name] = {.name = name, .value = std::to_string(number), .type = "int"};
}

void set_words(Rows& rows, const char* name, const std::string& words) {
  rows[name] = {.name = name, .value = "'" + words + "'", .type = "str"};
}

/// An inner stage says more than the one around it.
void add_stage(Rows& rows, const link::journal::Work& work) {
  const bool fetches =
      work.kind == Kind::kSample || work.kind == Kind::kItem || work.kind == Kind::kSamples;
  set_words(rows, "stage", fetches ? "fetch" : link::journal::name_of(work.kind));
  if (work.loader != 0) set_words(rows, "loader", work.name);
  if (work.entry.epoch >= 0) set_number(rows, "epoch", work.entry.epoch);
  set_number(rows, "batch", work.entry.batch);
  if (work.kind == Kind::kSample) set_number(rows, "sample", work.entry.number);
  if (work.kind == Kind::kItem) set_number(rows, "item", work.entry.number);
  if (work.indices.empty()) return;
  std::string list;
  for (const std::int64_t index : work.indices) {
    list += (list.empty() ? "" : ", ") + std::to_string(index);
  }
  rows["indices"] = {.name = "indices", .value = "[" + list + "]", .type = "list"};
}

}  // namespace

Position position_of(link::NativeThread thread) {
  const link::journal::Journal* written = nullptr;  // JOURNAL journal::own();
  if (written == nullptr) return {};
  const link::journal::Summary summary = link::journal::summarize(*written, 0);
  const auto own =
      std::ranges::find(summary.threads, thread, &link::journal::ThreadSummary::thread);
  if (own == summary.threads.end() || own->open.empty()) return {};
  Rows rows;
  for (const link::journal::Work& work : own->open) add_stage(rows, work);
  if (summary.rank) set_number(rows, "rank", *summary.rank);
  if (summary.worker) set_number(rows, "worker", *summary.worker);

  Position position;
  for (const char* name :
       {"stage", "loader", "epoch", "rank", "worker", "batch", "sample", "indices", "item"}) {
    if (!rows.contains(name)) continue;
    position.rows.push_back(rows[name]);
    position.rows.back().read_only = true;
  }
  for (const char* name : {"batch", "item", "sample"}) {
    if (!rows.contains(name)) continue;
    position.sentence = "It was on " + rows[name].name + " " + rows[name].value + ".";
  }
  return position;
}

}  // namespace dapdbg::cpython::crash
