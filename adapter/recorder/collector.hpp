#pragma once

#include <list>

#include "adapter/recorder/overview.hpp"
#include "adapter/recorder/settings.hpp"

namespace dapdbg::recorder {

/// Gathers what a recording needs of each failure, while its thread waits.
///
/// Any failure may turn out to be fatal, yet a job may survive a million. So a repeat of a known
/// kind is paid for from an allowance that grows by a hundredth of the job's time. When that is
/// spent, only the innermost frame's variables are taken, and after that nothing.
class Collector {
 public:
  using Entry = std::shared_ptr<Failure>;
  using Done = std::function<void()>;

  Collector(core::Job& job, const Members& members, const Settings& settings)
      : job_(job), members_(members), settings_(settings) {}

  /// For an exception, a crash or a kill. One that `is_vital` is taken in full, whatever it costs.
  void collect(const Entry& failure, bool is_vital, Done done);
  /// For a stall or a snapshot, which have no thread of their own: it picks one. `all_processes`
  /// adds the variables of the other main threads.
  void look_around(const Entry& failure, std::optional<ThreadRef> suspect, bool all_processes,
                   Done done);
  /// Calls back when nothing is being collected, which may be at once.
  void when_idle(Done done);

 private:
  struct Order {
    Entry failure;
    bool is_vital = false;
    Done done;
  };

  void start_next();
  void start(Order order);
  void join_overview(const Entry& failure, bool must_be_new, Done done);
  void add_capture(const Entry& failure, ThreadRef thread, link::CaptureQuery query, Done done);
  [[nodiscard]] link::CaptureQuery query(std::size_t shares) const;
  [[nodiscard]] std::chrono::milliseconds time_left(const Failure& failure) const;
  /// Counts as busy until the result is called.
  Done keep_busy(Done done);

  core::Job& job_;
  const Members& members_;
  const Settings& settings_;
  std::list<Order> queue_;
  int under_way_ = 0;
  int busy_ = 0;
  std::vector<Done> on_idle_;
  double allowance_ = 0;
  double allowance_time_ = 0;
  std::shared_ptr<const Overview> overview_;
  double overview_time_ = 0;
  std::optional<std::vector<Done>> awaiting_overview_;  ///< While one is under way.
};

}  // namespace dapdbg::recorder
