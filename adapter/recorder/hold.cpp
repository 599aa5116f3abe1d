#include "adapter/recorder/hold.hpp"

#include <sstream>

#include "adapter/recorder/host.hpp"

namespace dapdbg::recorder {
namespace {

/// What fails this soon after a hold has run out is the job meeting its fate.
constexpr double kAftermathSeconds = 60;

}  // namespace

void Hold::offer(std::shared_ptr<const Failure> failure, double minutes, PassOn pass_on) {
  const bool is_wanted = minutes > 0 && host::now() - last_ran_out_ > kAftermathSeconds;
  const bool is_alive = job_.processes().all().contains(failure->process);
  if (held_.empty() && (!is_wanted || !is_alive || job_.has_client())) {
    pass_on(is_wanted);
    return;
  }
  if (held_.empty()) begin(*failure, minutes);
  held_.push_back({std::move(failure), std::move(pass_on)});
}

void Hold::begin(const Failure& failure, double minutes) {
  const std::chrono::duration<double, std::ratio<60>> length(minutes);
  deadline_ =
      job_.after(std::chrono::ceil<std::chrono::milliseconds>(length), [this] { run_out(); });

  std::ostringstream text;
  text << "dapdbg: " << failure.cause.summary;
  for (const char* name : {"sample", "item"}) {
    const std::string value = value_of(failure.facts.pipeline, name);
    if (!value.empty()) text << " (" << name << " " << value << ")";
  }
  text << "\ndapdbg: holding the job for " << minutes << (minutes == 1 ? " minute" : " minutes")
       << ". On " << job_.processes().at(failure.process).hello.host
       << ", debug it with: dapdbg attach --pid " << failure.cause.pid << "\n";
  say_(failure.process, text.str());
}

void Hold::run_out() {
  last_ran_out_ = host::now();
  say_(held_.front().failure->process, "dapdbg: nobody has attached, so the job goes on.\n");
  release_all(false);
}

void Hold::hand_over() { release_all(true); }

void Hold::release_all(bool must_show) {
  const core::Timer ended = std::exchange(deadline_, nullptr);
  for (const Held& each : std::exchange(held_, {})) each.pass_on(must_show);
}

void Hold::process_leaving(core::ProcessId process) {
  for (Held& each : std::exchange(held_, {})) {
    const Failure& failure = *each.failure;
    if (failure.process == process || std::ranges::count(failure.ancestors, process) > 0) {
      each.pass_on(false);
    } else {
      held_.push_back(std::move(each));
    }
  }
  if (held_.empty()) deadline_ = nullptr;
}

}  // namespace dapdbg::recorder
