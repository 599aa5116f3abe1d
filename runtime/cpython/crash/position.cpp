#include "runtime/cpython/crash/position.hpp"

#include <algorithm>
#include <map>

#include "runtime/cpython/state/journal.hpp"

namespace dapdbg::cpython::crash {
namespace {

using link::journal::Kind;
using link::journal::kNone;
using link::journal::ThreadSummary;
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
  if (work.kind == Kind::kTask) set_number(rows, "argument", work.entry.number);
  if (work.indices.empty()) return;
  std::string list;
  for (const std::int64_t index : work.indices) {
    list += (list.empty() ? "" : ", ") + std::to_string(index);
  }
  rows["indices"] = {.name = "indices", .value = "[" + list + "]", .type = "list"};
}

/// A library's own thread is taken to work for the one that is in a stage, if there is just one.
const ThreadSummary* served_by(link::NativeThread thread, bool runs_python,
                               const std::vector<ThreadSummary>& threads) {
  const auto is_served = [&](const ThreadSummary& each) {
    return !each.open.empty() && (each.thread == thread || !runs_python);
  };
  if (std::ranges::count_if(threads, is_served) != 1) return nullptr;
  return &*std::ranges::find_if(threads, is_served);
}

}  // namespace

Position position_of(link::NativeThread thread, bool runs_python) {
  const link::journal::Journal* written = journal::own();
  if (written == nullptr) return {};
  const link::journal::Summary summary = link::journal::summarize(*written, 0);
  const ThreadSummary* served = served_by(thread, runs_python, summary.threads);
  if (served == nullptr) return {};
  Rows rows;
  for (const link::journal::Work& work : served->open) add_stage(rows, work);
  if (summary.rank) set_number(rows, "rank", *summary.rank);
  if (summary.worker) set_number(rows, "worker", *summary.worker);

  Position position;
  for (const char* name : {"stage", "loader", "epoch", "rank", "worker", "batch", "sample",
                           "indices", "item", "argument"}) {
    if (!rows.contains(name)) continue;
    position.rows.push_back(rows[name]);
    position.rows.back().read_only = true;
  }
  for (const char* name : {"batch", "item", "sample"}) {
    if (!rows.contains(name)) continue;
    position.sentence = std::string(runs_python ? "It" : "Its process") + " was loading " + name +
                        " " + rows[name].value + ".";
  }
  return position;
}

}  // namespace dapdbg::cpython::crash
