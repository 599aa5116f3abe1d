#include "adapter/recorder/overview.hpp"

#include <ranges>

#include "adapter/core/broadcast.hpp"
#include "protocol/link/journal.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

namespace journal = link::journal;
using Ids = std::vector<core::ProcessId>;

constexpr std::size_t kMostFrames = 200;
constexpr std::size_t kMostBatches = 8;
constexpr std::chrono::seconds kLateJoinerTimeout{1};

/// See `_inspector/overview.py`.
struct ProcessOverview {
  recording::Process process;
  Inventory inventory;
  DAPDBG_FIELDS(process, inventory);
};

std::vector<recording::Variable> position_of(const journal::Summary& process,
                                             const journal::ThreadSummary& thread) {
  std::vector<recording::Variable> rows;
  const auto set = [&](const char* name, std::string value, const char* type) {
    std::erase_if(rows, [&](const recording::Variable& row) { return row.name == name; });
    rows.push_back({.name = name, .value = std::move(value), .type = type});
  };
  const auto set_number = [&](const char* name, std::optional<std::int64_t> number) {
    if (number && number != journal::kNone) set(name, std::to_string(*number), "int");
  };
  for (const journal::Work& work : thread.open) {
    const bool is_fetch = work.kind == journal::Kind::kSample || work.kind == journal::Kind::kItem;
    set("stage", "'" + std::string(is_fetch ? "fetch" : journal::name_of(work.kind)) + "'", "str");
    if (work.loader != 0) set("loader", "'" + work.name + "'", "str");
    if (work.entry.epoch >= 0) set_number("epoch", work.entry.epoch);
    set_number("batch", work.entry.batch);
    if (is_fetch || work.kind == journal::Kind::kTask)
      set_number(work.kind == journal::Kind::kTask ? "argument" : journal::name_of(work.kind),
                 work.entry.number);
  }
  if (value_of(rows, "sample").empty() && value_of(rows, "item").empty())
    set_number("last_sample", thread.last_sample);
  set_number("rank", process.rank);
  set_number("worker", process.worker);
  return rows;
}

std::vector<recording::Batch> batches_of(const journal::Summary& summary) {
  std::vector<recording::Batch> batches;
  for (const journal::Work& work : summary.recent) {
    if (work.kind != journal::Kind::kBatch) continue;
    recording::Batch& batch = batches.emplace_back(recording::Batch{.loader = work.name});
    if (work.entry.epoch >= 0) batch.epoch = work.entry.epoch;
    if (work.entry.batch != journal::kNone) batch.batch = work.entry.batch;
    if (summary.worker) batch.worker = std::to_string(*summary.worker);
    for (const std::int64_t index : work.indices) batch.samples.push_back(std::to_string(index));
  }
  return batches;
}

recording::Thread& thread_in(recording::Process& process, std::int32_t id) {
  const auto found = std::ranges::find(process.threads, id, &recording::Thread::id);
  return found != process.threads.end() ? *found
                                        : process.threads.emplace_back(recording::Thread{.id = id});
}

const char* name_of(link::ThreadState state) {
  switch (state) {
    case link::ThreadState::kHoldsGil:
      return "holds the GIL";
    case link::ThreadState::kAwaitsGil:
      return "awaits the GIL";
    case link::ThreadState::kRunsWithoutGil:
      return "runs without the GIL";
    case link::ThreadState::kBlocked:
      break;
  }
  return "blocked";
}

recording::Frame convert(const link::SampledFrame& frame, const std::string& folder) {
  const bool is_native = frame.kind == link::FrameKind::kNative;
  const bool is_file = !is_native && !frame.path.starts_with('<');
  return {.name = frame.function,
          .path = is_file ? (std::filesystem::path(folder) / frame.path).lexically_normal().string()
                          : frame.path,
          .line = frame.line,
          .user_code = is_file && looks_like_users(frame.path),
          .native = is_native,
          .library = frame.library,
          .address = static_cast<std::uint64_t>(frame.address)};
}

void add_stacks(core::Job& job, const core::Response<link::ListOf<link::ThreadStack>>& response,
                recording::Process& process) {
  if (const auto* error = std::get_if<core::Error>(&response.result)) {
    process.problem = error->what();
    return;
  }
  for (const link::ThreadStack& stack : response.reply()->items) {
    recording::Thread& thread = thread_in(process, stack.thread);
    thread.state = name_of(stack.state);
    if (thread.name.empty() && job.processes().all().contains(response.place.process))
      thread.name =
          job.threads().name_without_gil({response.place.process, thread.id}, stack.names);
    for (const link::SampledFrame& frame : stack.frames | std::views::take(kMostFrames)) {
      if (frame.path.find("/dapdbg/_") == std::string::npos)
        thread.frames.push_back(convert(frame, response.process.folder));
    }
  }
}

void add_answer(ProcessOverview answer, recording::Process& process, Overview& overview) {
  process.rank = answer.process.rank;
  if (!answer.process.recent_batches.empty())
    process.recent_batches = std::move(answer.process.recent_batches);
  for (recording::Thread& said : answer.process.threads) {
    recording::Thread& thread = thread_in(process, said.id);
    said.state = std::move(thread.state);
    said.frames = std::move(thread.frames);
    if (said.pipeline.empty()) said.pipeline = thread.pipeline;
    copy_argument(thread.pipeline, said.pipeline);
    thread = std::move(said);
  }
  overview.inventory.add(answer.inventory);
}

/// A worker's own list of batches is needed only where its parent has none.
void drop_repeated_batches(Overview& overview) {
  for (recording::Process& process : overview.processes) {
    const auto parent =
        std::ranges::find(overview.processes, process.parent_pid, &recording::Process::pid);
    if (parent == overview.processes.end() || parent->recent_batches.empty()) continue;
    const auto is_repeat = [&](const recording::Batch& each) {
      return std::ranges::count(parent->recent_batches, each.loader, &recording::Batch::loader) > 0;
    };
    std::erase_if(process.recent_batches, is_repeat);
  }
}

/// Only the parent knows what it awaits, and only the worker knows which sample it is on.
void join_waits(Overview& overview) {
  for (recording::Process& process : overview.processes) {
    for (recording::Thread& thread : process.threads) {
      const auto* awaited =
          find_thread(overview.processes, {thread.awaited_pid, thread.awaited_pid});
      for (const char* name : {"sample", "item"}) {
        const std::string value = awaited != nullptr ? value_of(awaited->pipeline, name) : "";
        if (!value.empty()) thread.awaits += ", which is on " + std::string(name) + " " + value;
      }
    }
  }
}

/// Not one that has crashed or is exiting, where no Python code can run.
std::vector<core::Place> running(core::Job& job, const Members& members, const Ids& ids) {
  std::vector<core::Place> places;
  for (const core::ProcessId id : ids) {
    const auto member = members.all().find(id);
    if (member != members.all().end() && !member->second.has_said_why &&
        job.processes().all().contains(id)) {
      places.push_back({id});
    }
  }
  return places;
}

}  // namespace

bool looks_like_users(const std::string& path) {
  const auto has = [&](const char* part) { return path.find(part) != std::string::npos; };
  return path.ends_with(".py") && !has("-packages/") && !has("/lib/python3") && !has("/dapdbg/_");
}

recording::Process describe(core::Job& job, core::ProcessId id, const Member& member) {
  recording::Process process{.pid = member.hello.pid,
                             .parent_pid = member.hello.parent_pid,
                             .program = member.hello.program,
                             .resident_bytes = member.resident_bytes};
  process.threads.push_back({.id = process.pid});
  const core::Journals::Shared shared = job.journals().find(id);
  if (!shared) return process;
  const journal::Summary summary = journal::summarize(*shared, kMostBatches);
  process.rank = summary.rank;
  process.recent_batches = batches_of(summary);
  process.threads.front().name = summary.name;
  for (const journal::ThreadSummary& thread : summary.threads)
    thread_in(process, thread.thread).pipeline = position_of(summary, thread);
  return process;
}

std::shared_ptr<const Overview> take_overview(core::Job& job, const Members& members,
                                              std::chrono::seconds timeout,
                                              std::function<void()> done) {
  const auto whole = std::make_shared<Overview>(Overview{.memory = host::memory()});
  const auto ids = std::make_shared<Ids>();
  const auto process_at = [whole, ids](core::Place place) -> recording::Process& {
    return *(whole->processes.begin() + (std::ranges::find(*ids, place.process) - ids->begin()));
  };
  const auto add_unlisted = [=, &job, &members](std::chrono::seconds limit,
                                                std::function<void()> next) {
    std::vector<core::Place> places;
    for (const auto& [id, member] : members.all()) {
      if (std::ranges::find(*ids, id) != ids->end()) continue;
      ids->push_back(id);
      if (job.processes().all().contains(id)) places.push_back({id});
      whole->processes.push_back(describe(job, id, member));
    }
    core::broadcast(job, places, link::StackDumpQuery{}, limit,
                    [&job, process_at, next = std::move(next)](const auto& stacks) {
                      for (const auto& each : stacks) add_stacks(job, each, process_at(each.place));
                      next();
                    });
  };
  const auto finish = [=, done = std::move(done)](const auto& answers) {
    for (const core::Response<link::Document>& each : answers) {
      try {
        if (const auto* error = std::get_if<core::Error>(&each.result)) throw *error;
        ProcessOverview answer;
        recording::fill_from_json(recording::parse_json(each.reply()->json, "its answer"), answer);
        add_answer(std::move(answer), process_at(each.place), *whole);
      } catch (const std::exception& error) {
        if (!process_at(each.place).problem.empty()) continue;
        whole->notes.push_back("Process " + std::to_string(each.process.pid) +
                               " did not say what its threads wait for: " + error.what() + ".");
      }
    }
    // A worker that has just started may have been running before its hello was read.
    add_unlisted(kLateJoinerTimeout, [whole, done] {
      join_waits(*whole);
      drop_repeated_batches(*whole);
      done();
    });
  };
  // The stacks come first, since the other question takes the GIL and so changes them.
  add_unlisted(timeout, [=, &job, &members] {
    core::broadcast(job, running(job, members, *ids), link::OverviewQuery{}, timeout, finish);
  });
  return whole;
}

const recording::Thread* find_thread(std::span<const recording::Process> processes, ThreadRef ref) {
  const auto process = std::ranges::find(processes, ref.pid, &recording::Process::pid);
  if (process == processes.end()) return nullptr;
  const auto thread = std::ranges::find(process->threads, ref.thread, &recording::Thread::id);
  return thread != process->threads.end() ? &*thread : nullptr;
}

ThreadRef pick_thread(const Overview& overview, std::optional<ThreadRef> suspect) {
  std::map<std::pair<std::string, std::int32_t>, std::vector<std::int32_t>> pids_at;
  for (const recording::Process& process : overview.processes) {
    for (const recording::Thread& thread : process.threads) {
      const ThreadRef awaited{thread.awaited_pid, thread.awaited_pid};
      if (find_thread(overview.processes, awaited) != nullptr) return awaited;
      const auto frame = std::ranges::find_if(thread.frames, &recording::Frame::user_code);
      if (thread.id == process.pid && frame != thread.frames.end())
        pids_at[{frame->path, frame->line}].push_back(process.pid);
    }
  }
  if (suspect) return *suspect;
  std::int32_t pid = overview.processes.empty() ? 0 : overview.processes.front().pid;
  if (!pids_at.empty()) {
    const auto rarity = [](const auto& each) { return std::pair(each.second.size(), each.second); };
    pid = std::ranges::min_element(pids_at, {}, rarity)->second.front();
  }
  return {pid, pid};
}

}  // namespace dapdbg::recorder
