#include "runtime/cpython/profiler/descriptions.hpp"

#include "runtime/cpython/capi/convert.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/cpython/state/session.hpp"

#include <algorithm>

namespace dapdbg::cpython::descriptions {
namespace {

using link::journal::Entry;

/// False if the function returns None.
template <typename Answer, typename... Arguments>
bool ask(Answer& answer, const char* name, const char* format, Arguments... arguments) {
  const SavedError saved;
  const SuppressTracing untraced;
  const Ref function = import_from("dapdbg._pipeline.profiling", name);
  const Ref result(function ? PyObject_CallFunction(function.get(), format, arguments...)
                            : nullptr);
  if (!result) session::warn("The profile lacks some details: " + describe_error(take_error()));
  return result && from_python(result.get(), answer);
}

bool is_under_way(const Entry& entry) {
  const link::journal::Journal* shared = journal::own();
  if (shared == nullptr) return false;
  for (const link::journal::ThreadSummary& thread : link::journal::summarize(*shared, 0).threads) {
    const auto is_it = [&](const auto& work) { return work.entry.begin == entry.begin; };
    if (thread.thread == entry.thread) return std::ranges::any_of(thread.open, is_it);
  }
  return false;
}

}  // namespace

std::vector<link::ProfileSource> of_samples(const std::vector<SlowSample>& samples) {
  std::vector<link::ProfileSource> sources;
  for (const auto& [entry, kind, loader] : samples) {
    link::ProfileSource source{.thread = entry.thread, .begin = entry.begin};
    const bool is_described =
        entry.outcome == link::journal::Outcome::kOpen
            ? is_under_way(entry) && ask(source, "describe_running", "i", entry.thread) &&
                  is_under_way(entry)
            : kind == link::journal::Kind::kSample && entry.number != link::journal::kNone &&
                  ask(source, "describe_index", "iL", loader, static_cast<long long>(entry.number));
    if (is_described) sources.push_back(std::move(source));
  }
  return sources;
}

Process of_process() {
  Process process;
  ask(process, "describe_process", "()");
  return process;
}

}  // namespace dapdbg::cpython::descriptions
