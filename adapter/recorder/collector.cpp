#include "adapter/recorder/collector.hpp"

#include "adapter/recorder/capture.hpp"

namespace dapdbg::recorder {
namespace {

using namespace std::chrono_literals;

/// If all of 64 workers looked at their variables at once, none would be done in time.
constexpr int kMostAtOnce = 4;
constexpr std::size_t kMostInSnapshot = 8;

// In seconds that failed threads have waited.
constexpr double kMostAllowance = 1;
constexpr double kAllowancePerSecond = 0.01;
constexpr double kMostOverdraft = 4;
/// For this long, an overview does for the failures that follow.
constexpr double kOverviewLifetime = 1;

// Shares of the time limit. The rest is for writing.
constexpr double kCollectingShare = 0.7;
constexpr double kOverviewStepShare = 0.3;

/// Calls `done` when the result has been called `count` times.
Collector::Done after_all(std::size_t count, Collector::Done done) {
  return [left = std::make_shared<std::size_t>(count), done = std::move(done)] {
    if (--*left == 0) done();
  };
}

}  // namespace

void Collector::collect(const Entry& failure, bool is_vital, Done done) {
  queue_.push_back({failure, is_vital, keep_busy(std::move(done))});
  start_next();
}

void Collector::start_next() {
  while (under_way_ < kMostAtOnce && !queue_.empty()) {
    // A loader reports the failure of its earliest batch.
    const auto next = std::ranges::min_element(queue_, {}, [](const Order& each) {
      return std::pair(!each.is_vital, batch_of(*each.failure));
    });
    Order order = std::move(*next);
    queue_.erase(next);
    start(std::move(order));
  }
}

void Collector::start(Order order) {
  const double began = host::now();
  const double earned = kAllowancePerSecond * (began - std::exchange(allowance_time_, began));
  allowance_ = std::min(allowance_ + std::max(earned, 0.0), kMostAllowance);
  const Entry failure = order.failure;
  const bool is_full = order.is_vital || allowance_ > 0;
  if (!is_full && allowance_ < -kMostOverdraft) {
    order.done();
    return;
  }

  // The thread waits for the overview too, or the others would have moved on.
  const Done part_done = after_all(2, std::move(order.done));
  if (is_full) {
    join_overview(failure, order.is_vital || failure->joined > overview_time_, part_done);
  } else {
    part_done();
  }
  ++under_way_;
  link::CaptureQuery wanted = query(1);
  wanted.is_brief = !is_full;
  add_capture(failure, {failure->cause.pid, failure->cause.thread}, wanted,
              [this, began, part_done] {
                allowance_ = std::max(allowance_ - (host::now() - began), -2 * kMostOverdraft);
                --under_way_;
                part_done();
                start_next();
              });
}

void Collector::look_around(const Entry& failure, std::optional<ThreadRef> suspect,
                            bool all_processes, Done done) {
  join_overview(failure, true, [=, this, finish = keep_busy(std::move(done))] {
    std::vector<ThreadRef> threads{pick_thread(*failure->overview, suspect)};
    failure->cause.pid = threads.front().pid;
    failure->cause.thread = threads.front().thread;
    for (const recording::Process& each : failure->overview->processes) {
      if (all_processes && each.pid != failure->cause.pid && threads.size() < kMostInSnapshot)
        threads.push_back({each.pid, each.pid});
    }
    const Done one_done = after_all(threads.size(), finish);
    for (const ThreadRef thread : threads)
      add_capture(failure, thread, query(threads.size()), one_done);
  });
}

void Collector::join_overview(const Entry& failure, bool must_be_new, Done done) {
  if (awaiting_overview_) {
    failure->overview = overview_;
    awaiting_overview_->push_back(std::move(done));
    return;
  }
  if (must_be_new || host::now() - overview_time_ > kOverviewLifetime) {
    const auto timeout = std::chrono::seconds(std::max<std::int64_t>(
        1, static_cast<std::int64_t>(settings_.seconds * kOverviewStepShare)));
    awaiting_overview_.emplace();
    overview_ = take_overview(job_, members_, timeout, [this] {
      overview_time_ = host::now();
      const std::vector<Done> awaiting = std::exchange(awaiting_overview_, std::nullopt).value();
      for (const Done& each : awaiting) each();
    });
    if (awaiting_overview_) awaiting_overview_->push_back(std::exchange(done, nullptr));
  }
  failure->overview = overview_;
  if (done) done();
}

void Collector::add_capture(const Entry& failure, ThreadRef thread, link::CaptureQuery query,
                            Done done) {
  const auto is_it = [&](const auto& each) {
    const bool has_own_process = failure->process != core::ProcessId{};
    return has_own_process ? each.first == failure->process : each.second.hello.pid == thread.pid;
  };
  const auto process = std::ranges::find_if(job_.processes().all(), is_it);
  const std::chrono::milliseconds timeout = time_left(*failure);
  if (process == job_.processes().all().end() || timeout <= 0ms ||
      failure->is(recording::kind::kKill)) {
    done();
    return;
  }
  const auto keep = [failure, done = std::move(done)](Capture capture) {
    auto& all = failure->captures;
    all.insert(capture.pid == failure->cause.pid ? all.begin() : all.end(), std::move(capture));
    done();
  };
  query.target = thread.thread;
  if (failure->is(recording::kind::kCrash)) {
    capture_crash(job_, {process->first, thread.thread}, query.is_brief ? 0 : query.depth, timeout,
                  keep);
  } else {
    capture_thread(job_, process->first, query, timeout, keep);
  }
}

link::CaptureQuery Collector::query(std::size_t shares) const {
  return {.depth = settings_.depth,
          .most_bytes = static_cast<std::int32_t>(settings_.most_bytes() / shares)};
}

std::chrono::milliseconds Collector::time_left(const Failure& failure) const {
  const std::chrono::duration<double> left(failure.cause.time +
                                           settings_.seconds * kCollectingShare - host::now());
  return std::chrono::floor<std::chrono::milliseconds>(left);
}

Collector::Done Collector::keep_busy(Done done) {
  ++busy_;
  return [this, done = std::move(done)] {
    done();
    if (--busy_ > 0) return;
    for (const Done& each : std::exchange(on_idle_, {})) each();
  };
}

void Collector::when_idle(Done done) {
  if (busy_ == 0) {
    done();
  } else {
    on_idle_.push_back(std::move(done));
  }
}

}  // namespace dapdbg::recorder
