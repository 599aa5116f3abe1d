#include "adapter/core/evaluate_all.hpp"
#include "adapter/core/replay.hpp"
#include "adapter/core/stack_dump.hpp"
#include "tests/unit/fake_job.hpp"

using namespace dapdbg;
using namespace std::chrono_literals;

namespace {

/// Each response's text or error, in order.
std::string spell_responses(const core::Responses<link::Text>& responses) {
  std::string all;
  for (const auto& each : responses) {
    all += each.reply() != nullptr ? each.reply()->text : std::get<1>(each.result).what();
    all += ';';
  }
  return all;
}

link::Reply one_stack(link::NativeThread thread) {
  return link::ListOf<link::ThreadStack>{{{.thread = thread}}};
}

}  // namespace

TEST_CASE_FIXTURE(fake::Job, "a broadcast ends once, with its last answer or at its deadline") {
  std::string outcome;
  core::broadcast(job, job.processes().places(), link::SourceQuery{}, 3s,
                  [&](const auto& responses) { outcome += spell_responses(responses); });
  three.answer<link::SourceQuery>(link::Text{"c"});
  one.answer<link::SourceQuery>(link::Failure{"no such file"});
  clock.advance(2999ms);
  CHECK(outcome.empty());

  SUBCASE("an answer") {
    two.answer<link::SourceQuery>(link::Text{"b"});
    clock.advance(1min);
    CHECK(outcome == "no such file;b;c;");
    CHECK(two.cancellations == 0);
  }
  SUBCASE("a death") {
    two.die();
    CHECK(outcome == "no such file;process 102 has ended;c;");
  }
  SUBCASE("the deadline, after which an answer is dropped") {
    clock.advance(1ms);
    two.answer<link::SourceQuery>(link::Text{"late"});
    CHECK(outcome == "no such file;no answer in 3 s;c;");
    CHECK(two.cancellations == 1);
    CHECK(three.cancellations == 0);
  }
}

TEST_CASE_FIXTURE(fake::Job, "a stack dump does not wait for the full names of a stuck process") {
  two.park(link::StopReason::kCall);
  core::StackDump dump;
  core::dump_stacks(job, [&](const core::StackDump& found) { dump = found; });
  one.answer<link::StackDumpQuery>(one_stack(101));
  two.answer<link::StackDumpQuery>(one_stack(102));
  three.answer<link::StackDumpQuery>(one_stack(103));
  one.answer<link::ActivityQuery>(link::Activity{{{101, "main", "awaits batch 2", 102}}, ""});
  two.answer<link::ActivityQuery>(link::Activity{{{102, "worker"}}, "on sample 5"});
  clock.advance(2s);

  const auto thread_of = [&](std::size_t process) { return dump.at(process).reply()->at(0); };
  CHECK(thread_of(0).awaits == "awaits batch 2, which is on sample 5");
  CHECK(!thread_of(0).is_parked);
  CHECK(thread_of(1).is_parked);
  CHECK(thread_of(1).name == "worker");
  CHECK(thread_of(2).name.ends_with("(pid 103)"));
}

TEST_CASE_FIXTURE(fake::Job, "a worker is known to be awaited even if its GIL is stuck") {
  core::Waits waits;
  core::find_waits(job, [&](const core::Waits& found) { waits = found; });
  one.answer<link::ActivityQuery>(link::Activity{{{101, "main", "awaits batch 2", 103}}, ""});
  clock.advance(2s);
  CHECK(waits.awaited.size() == 1);
  CHECK(waits.awaited.contains(job.threads().at(three.thread).place));
}

TEST_CASE_FIXTURE(fake::Job, "evaluating everywhere asks a parked thread in place of its process") {
  three.park(link::StopReason::kCall);
  std::string table;
  core::evaluate_all(job, "seed", [&](const auto& found) { table = core::tabulate(found); });
  using Query = link::EvaluateHereQuery;
  one.answer<Query>(link::Evaluation{.is_launcher = true});
  CHECK(three.answer<Query>(link::Evaluation{.name = "é", .value = "7", .digest = "d"}) == 103);

  SUBCASE("equal values are pointed out") {
    CHECK(two.answer<Query>(link::Evaluation{.name = "ab", .value = "7", .digest = "d"}) == 0);
    CHECK(table == "ab  7\né   7  (same as ab)");
  }
  SUBCASE("a silent process gets a row too") {
    clock.advance(30s);
    CHECK(table == "pid 102  no answer in 30 s\né        7");
  }
}

TEST_CASE_FIXTURE(fake::Job, "a replay begins when the other processes have taken the edits") {
  two.park(link::StopReason::kCall);
  core::FrameId frame{};
  job.inspection().stack(two.thread, [&](auto got) { frame = std::get<0>(got).at(0).id; });
  two.answer<link::StackQuery>(link::ListOf<link::Frame>{{{.name = "load"}}});
  std::string outcome;
  core::replay(job, frame, [&](const core::Result<core::Replayed>& result) {
    outcome = result.index() == 0 ? "began" : std::get<1>(result).what();
  });

  SUBCASE("or have run out of time") {
    two.answer<link::PrepareReplayQuery>(link::ReplayPlan{.stops = true});
    one.answer<link::ReloadEditsQuery>(link::Nothing{});
    CHECK(two.resumes.empty());
    clock.advance(30s);
    CHECK(outcome == "began");
    CHECK(two.resumes == std::vector{link::Motion::kStepIn});
    CHECK(client.console == "Process 103 has not taken any edits: no answer in 30 s\n");
  }
  SUBCASE("a refusal leaves the thread at its stop") {
    two.answer<link::PrepareReplayQuery>(link::Failure{"no stage"});
    CHECK(outcome == "no stage");
    CHECK(job.stops().parked() == std::vector{two.thread});
  }
  SUBCASE("its own process may die meanwhile") {
    two.answer<link::PrepareReplayQuery>(link::ReplayPlan{.stops = true});
    two.die();
    clock.advance(30s);
    CHECK(outcome == "there is no thread 2: it may have ended");
  }
}
