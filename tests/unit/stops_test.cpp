#include <csignal>

#include "tests/unit/fake_job.hpp"

using namespace dapdbg;
using namespace std::chrono_literals;
using link::Motion;
using link::StopReason;

TEST_CASE_FIXTURE(fake::Job, "one stop has the focus, and the others get it in order") {
  const auto id = break_on({{.function = "load"}});
  two.hit(id);
  three.hit(id);
  one.hit(id);
  CHECK(client.heard() == "stopped 2, wait 3, wait 1");

  CHECK(!job.stops().resume(two.thread));
  CHECK(client.heard().empty());  // The response to `continue` goes out first.
  clock.advance(0ms);
  CHECK(client.heard() == "stopped 3");
  CHECK(three.resumes.empty());

  job.stops().resume(three.thread);
  clock.advance(0ms);
  CHECK(client.heard() == "stopped 1");
  CHECK(job.stops().resume(one.thread));
  CHECK_THROWS_WITH(job.stops().resume(one.thread), "thread 1 is not stopped");
}

TEST_CASE_FIXTURE(fake::Job, "a step keeps the focus for two seconds") {
  const auto id = break_on({{.function = "load"}});
  one.hit(id);
  two.hit(id);
  three.hit(id);
  client.heard();
  job.stops().step(one.thread, Motion::kStepOver);
  clock.advance(1999ms);
  CHECK(client.heard().empty());

  SUBCASE("one that ends by then is reported ahead of the queue") {
    one.park(StopReason::kStep);
    clock.advance(10s);
    CHECK(client.heard() == "stopped 1");
  }
  SUBCASE("a longer one gives way, and its end is next in the queue") {
    clock.advance(1ms);
    CHECK(client.heard() == "stopped 2");
    one.park(StopReason::kStep);
    job.stops().resume(two.thread);
    clock.advance(0ms);
    CHECK(client.heard() == "wait 1, stopped 1");
  }
}

TEST_CASE_FIXTURE(fake::Job, "removing a breakpoint releases only the threads that queue at it") {
  const auto id = break_on({{.function = "load"}});
  one.hit(id);
  two.hit(id);
  three.park(StopReason::kCall);
  client.heard();
  break_on({});
  CHECK(client.heard() == "wait 2");
  CHECK(one.resumes.empty());
  CHECK(two.resumes == std::vector{Motion::kCarryOn});
  CHECK(three.resumes.empty());

  two.hit(id);  // It crossed with the new config.
  CHECK(two.resumes.size() == 2);
  CHECK(client.heard().empty());
}

TEST_CASE_FIXTURE(fake::Job, "hits are counted across processes") {
  const auto id = break_on({{.function = "load", .hit_condition = "2"}});
  one.hit(id);
  two.hit(id);
  three.hit(id);
  CHECK(client.heard() == "stopped 2");
  CHECK(one.resumes == std::vector{Motion::kCarryOn});
  CHECK(three.resumes == std::vector{Motion::kCarryOn});
}

TEST_CASE_FIXTURE(fake::Job, "a process that dies passes the focus on") {
  two.park(StopReason::kCall);
  three.park(StopReason::kCall);
  client.heard();
  SUBCASE("at its stop, which is said to be over") {
    two.die();
    clock.advance(0ms);
    CHECK(client.heard() == "continued 2, exited 2, stopped 3");
  }
  SUBCASE("in its step, without the two seconds") {
    job.stops().step(two.thread, Motion::kStepOver);
    two.die();
    clock.advance(0ms);
    CHECK(client.heard() == "exited 2, stopped 3");
  }
  SUBCASE("unless the whole job is being killed") {
    job.kill(SIGKILL);
    two.die();
    clock.advance(0ms);
    three.die();
    CHECK(client.heard() == "continued 2, exited 2, exited 3");
  }
}

TEST_CASE_FIXTURE(fake::Job, "a pause shows a thread in native code, and ends as a whole") {
  job.stops().pause(two.thread);
  CHECK(three.config.pausing);
  three.park(StopReason::kPause);
  clock.advance(249ms);
  CHECK(client.heard().empty());
  clock.advance(1ms);
  CHECK(client.heard() == "stopped 2");
  CHECK(client.last_stop.all_threads);

  SUBCASE("on continue") {
    CHECK(job.stops().resume(two.thread));
    CHECK(client.heard() == "wait 1");
    CHECK(!three.config.pausing);
    CHECK(three.resumes == std::vector{Motion::kCarryOn});
    CHECK(two.resumes.empty());
  }
  SUBCASE("and is never left with no stop to continue from") {
    two.die();
    clock.advance(250ms);
    CHECK(client.heard() == "continued 2, exited 2, stopped 1");
  }
}

TEST_CASE_FIXTURE(fake::Job, "every process learns which are stopped, until the client leaves") {
  two.park(StopReason::kCall);
  clock.advance(100ms);
  CHECK(one.config.stopped == std::vector<link::StoppedProcess>{{102, "here"}});
  SUBCASE("continue") {
    job.stops().resume(two.thread);
    clock.advance(100ms);
  }
  SUBCASE("detach") { job.detach(); }
  CHECK(one.config.stopped.empty());
}

TEST_CASE_FIXTURE(fake::Job, "a later failure names the first") {
  one.raise("raised", "KeyError: 'caught'");
  CHECK(client.last_stop.failure == core::FailureOrder::kNoFailure);
  job.stops().resume(one.thread);

  two.raise("worker", "ValueError: bad sample\nand more");
  one.raise("uncaught", "RuntimeError: worker died");
  CHECK(client.last_stop.failure == core::FailureOrder::kFirst);
  job.stops().resume(two.thread);
  clock.advance(0ms);
  CHECK(client.last_stop.failure == core::FailureOrder::kLater);
  CHECK(client.console ==
        "dapdbg: this failure comes after the job's first: ValueError: bad sample\n");

  job.detach();
  job.attach(client, {});
  three.raise("worker", "OSError");
  CHECK(client.last_stop.failure == core::FailureOrder::kFirst);
}

TEST_CASE_FIXTURE(fake::Job, "breakpoints are confirmed without a process whose GIL is stuck") {
  std::vector<core::Breakpoint> confirmed;
  job.set_breakpoints("", {{.function = "load"}}, [&](auto set) { confirmed = std::move(set); });
  one.say(link::BreakpointRefused{one.config.breakpoints.at(0).id, "it is compiled"});
  one.apply_config();
  two.apply_config();
  clock.advance(4999ms);
  CHECK(confirmed.empty());
  clock.advance(1ms);
  CHECK(confirmed.at(0).refusal == "it is compiled");
}

TEST_CASE_FIXTURE(fake::Job, "a refusal is told once, and lasts until a hit or a new run") {
  const auto id = break_on({{.function = "load"}});
  const link::BreakpointRefused refusal{core::number(id), "it is compiled"};
  one.say(refusal);
  two.say(refusal);
  two.say(link::BreakpointRefused{99, "it has been removed"});
  CHECK(client.heard() == "refused 1");
  CHECK(client.console == "dapdbg: the breakpoint on load cannot fire: it is compiled\n");
  SUBCASE("a hit") {
    three.hit(id);
    one.say(refusal);
    CHECK(client.heard() == "armed 1, stopped 3");
  }
  SUBCASE("a new run") {
    job.begin_again();
    one.say(refusal);
    CHECK(client.heard() == "armed 1, refused 1");
  }
}

TEST_CASE_FIXTURE(fake::Job, "an offer of data stops only if another has offered it, and once") {
  const auto offer = [](auto& process, link::NativeThread thread, const char* text) {
    process.say(link::Stopped{.thread = thread,
                              .reason = StopReason::kException,
                              .filter = "duplicateData",
                              .text = text,
                              .identity = "digest"});
  };
  offer(one, 101, "rng repeats\nworker 0");
  offer(one, 101, "rng repeats\nworker 0");
  CHECK(client.heard().empty());
  CHECK(one.resumes.size() == 2);

  offer(two, 102, "rng repeats\nworker 1");
  CHECK(job.stops().stop_of(two.thread).text == "rng repeats\nworker 1 repeats worker 0.");
  offer(three, 103, "rng repeats\nworker 2");
  CHECK(three.resumes.size() == 1);
}
