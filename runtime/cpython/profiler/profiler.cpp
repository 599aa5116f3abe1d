#include "runtime/cpython/profiler/profiler.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/cpython/profiler/descriptions.hpp"
#include "runtime/cpython/profiler/thread_tally.hpp"
#include "runtime/cpython/state/gil_tasks.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/engine/pace.hpp"
#include "runtime/engine/stage_tally.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/usage.hpp"

namespace dapdbg::cpython::profiler {
namespace {

using descriptions::SlowSample;
using engine::StageTally;
using link::journal::Entry;

constexpr std::int64_t kMillisecond = 1'000'000;
/// A quicker sample is not worth the GIL. One that is under way must also last until we have it.
constexpr std::int64_t kWorthDescribing = kMillisecond;
constexpr std::int64_t kWorthInterrupting = 15 * kMillisecond;
/// The first description in a process is slow, which a young one affords only for such a sample.
constexpr std::int64_t kWorthDescribingAtOnce = 50 * kMillisecond;
constexpr std::int64_t kYoungProcess = 500 * kMillisecond;
constexpr std::int64_t kBetweenDescriptions = 250 * kMillisecond;
constexpr std::int64_t kLongestWaitForName = 1000 * kMillisecond;
constexpr std::size_t kMostToDescribe = 8;

/// What is to be asked with the GIL.
struct Questions {
  std::vector<SlowSample> samples;
  bool process = false;
};

/// A forked worker inherits the answer, and so saves reading it.
std::int32_t usable_millicores() {
  static std::atomic<std::int32_t> known{0};
  if (known == 0) known = os::usable_millicores();
  return known;
}

/// One profile of this process, from its start to its stop. Each method takes the mutex, and none
/// takes the GIL or sends while it has it.
class Profile {
 public:
  /// The body of the thread.
  static void run(const std::shared_ptr<Profile>& self) {
    os::prefer_short_slices();
    // At random, or a loop with the same period would always be seen at the same line.
    std::minstd_rand random(static_cast<unsigned>(getpid()));
    std::int64_t cpu = 0;
    while (const std::int64_t mean = self->next_interval()) {
      std::uniform_int_distribution interval(mean / 2, mean + (mean / 2));
      std::this_thread::sleep_for(std::chrono::nanoseconds(interval(random)));
      self->look(true);
      if (std::optional<Questions> questions = self->take_questions(false)) {
        const auto ask = [self, asked = std::move(*questions)] { self->ask(asked); };
        if (gil_tasks::run(ask) != gil_tasks::Outcome::kStarted) self->is_asking_ = false;
      }
      self->send_chunk(false);
      const std::int64_t before = std::exchange(cpu, os::cpu_time_of(os::this_thread()));
      self->note_cost(cpu - before);
    }
  }

  void stop(bool has_gil) {
    look(false);
    if (const std::optional<Questions> last = has_gil ? take_questions(true) : std::nullopt) {
      ask(*last);
    }
    send_chunk(true);
  }

  /// For a link that is down. The caller may be in the middle of a send.
  void abandon() {
    const std::scoped_lock lock(mutex_);
    has_stopped_ = true;
  }

 private:
  /// 0 once the profile has stopped.
  std::int64_t next_interval() {
    const std::scoped_lock lock(mutex_);
    return has_stopped_ ? 0 : pace_.interval(last_look_ - start_);
  }

  void note_cost(std::int64_t cpu) {
    const std::scoped_lock lock(mutex_);
    own_cpu_ += cpu;
    pace_.note_cost(std::max<std::int64_t>(cpu - std::exchange(walk_cpu_, 0), 0));
  }

  void look(bool at_stacks) {
    const std::scoped_lock lock(mutex_);
    if (has_stopped_) return;
    const std::int64_t now = link::journal::now();
    const std::int64_t elapsed = now - std::exchange(last_look_, now);
    const link::journal::Journal* shared = journal::own();
    if (at_stacks) {
      threads_.sample(shared, elapsed);
    } else {
      threads_.repeat(elapsed);
    }
    if (shared == nullptr) return;

    summary_ = link::journal::summarize(*shared, 0);
    const std::size_t known_stages = stages_.stages().size();
    for (const Entry& entry : stages_.read(*shared)) {
      if (entry.duration() >= kWorthDescribing) ask_about(entry);
    }
    pace_.note_worker(summary_.worker.value_or(0));
    pace_.note_entries(stages_.last_read(), elapsed);
    // A loader's worker has told the journal its name, and its consumer has the settings.
    if (stages_.stages().size() != known_stages && !summary_.worker) questions_.process = true;
    for (const link::journal::ThreadSummary& thread : summary_.threads) notice_slow(thread, now);
  }

  /// Most libraries can name a sample only from its frames, so it is asked about while it runs.
  void notice_slow(const link::journal::ThreadSummary& thread, std::int64_t now) {
    for (const link::journal::Work& work : thread.open) {
      const Entry& entry = work.entry;
      if (!StageTally::is_sample(work.kind) || entry.stage >= stages_.stages().size()) continue;
      const bool has_index = work.kind == StageTally::Kind::kSample && work.loader != 0;
      const std::int64_t least = has_index ? kWorthDescribingAtOnce : kWorthInterrupting;
      if (now - entry.begin < least || !stages_.is_slow(entry, now)) continue;
      if (entry.begin <= asked_about_[entry.stage]) continue;
      asked_about_[entry.stage] = entry.begin;
      ask_about(entry);
      next_questions_ = now;
    }
  }

  void ask_about(const Entry& entry) {
    std::vector<SlowSample>& samples = questions_.samples;
    const link::journal::Stage& stage = stages_.stages()[entry.stage];
    if (entry.outcome != link::journal::Outcome::kOpen && stage.kind != StageTally::Kind::kSample)
      return;
    samples.push_back({entry, stage.kind, stage.loader});
    if (samples.size() <= kMostToDescribe) return;
    samples.erase(std::ranges::min_element(samples, {}, [&](const SlowSample& each) {
      return (each.entry.end != 0 ? each.entry.end : last_look_) - each.entry.begin;
    }));
  }

  std::optional<Questions> take_questions(bool is_last) {
    const std::scoped_lock lock(mutex_);
    const bool is_young = last_look_ - start_ < kYoungProcess;
    const auto is_due = [&](const SlowSample& each) {
      const Entry& entry = each.entry;
      return !is_young || entry.end == 0 || entry.duration() >= kWorthDescribingAtOnce;
    };
    if (!questions_.process && std::ranges::none_of(questions_.samples, is_due))
      return std::nullopt;
    if (has_stopped_) return std::nullopt;
    if (!is_last && (last_look_ < next_questions_ || is_asking_.exchange(true)))
      return std::nullopt;
    next_questions_ = last_look_ + kBetweenDescriptions;
    return std::exchange(questions_, {});
  }

  /// Needs the GIL.
  void ask(const Questions& questions) {
    const Exclusive exclusive;
    const auto sources = descriptions::of_samples(questions.samples);
    auto process = questions.process ? descriptions::of_process() : descriptions::Process{};
    const WithoutGil unlocked;  // The mutex is held while files are read.
    const std::scoped_lock lock(mutex_);
    sources_.insert(sources_.end(), sources.begin(), sources.end());
    if (questions.process) process_ = std::move(process);
    is_described_ = true;
    is_asking_ = false;
  }

  void send_chunk(bool is_last) {
    // The process may end after the last, so one that is on its way must get out first.
    const std::scoped_lock in_order(sending_);
    std::unique_lock lock(mutex_);
    const std::int64_t length = pace_.chunk_length(chunk_start_ - start_);
    // A worker that is first seen without its name would count as two.
    const bool awaits_name = !is_described_ && (questions_.process || is_asking_);
    if (!is_last && awaits_name && last_look_ - chunk_start_ < kLongestWaitForName) return;
    if (has_stopped_ || (!is_last && last_look_ - chunk_start_ < length)) return;
    has_stopped_ = is_last;
    const link::ToAdapter message = make_chunk();
    lock.unlock();
    session::send(message);
  }

  link::ProfileChunk make_chunk() {
    const std::int64_t cpu = os::cpu_time_of_process() - own_cpu_;
    const auto rank = process_.rank >= 0 ? std::optional(process_.rank) : std::nullopt;
    link::ProfileChunk chunk{.begin = std::exchange(chunk_start_, last_look_),
                             .end = last_look_,
                             .clock_offset = os::clock_offset(),
                             .name = summary_.name.empty() ? process_.name : summary_.name,
                             .rank = summary_.rank ? summary_.rank : rank,
                             .millicores = usable_millicores(),
                             .cpu = cpu - std::exchange(reported_cpu_, cpu),
                             .anonymous_bytes = os::anonymous_bytes(),
                             .private_bytes = private_bytes_if_due(),
                             .sources = std::exchange(sources_, {}),
                             .settings = process_.settings};
    pace_.note_load(chunk.cpu, chunk.end - chunk.begin);
    threads_.fill(chunk);
    stages_.fill(chunk);
    for (const link::journal::ThreadSummary& thread : summary_.threads) {
      for (const link::journal::Work& work : thread.open) {
        chunk.open.push_back(stages_.span_of(work.entry));
        chunk.open.back().end = last_look_;
      }
    }
    return chunk;
  }

  std::int64_t private_bytes_if_due() {
    const auto waits = [](const auto& stage) { return stage.kind == StageTally::Kind::kWait; };
    const std::vector<link::journal::Stage>& stages = stages_.stages();
    const bool is_worker =
        !stages.empty() && (summary_.worker || std::ranges::none_of(stages, waits));
    if (!is_worker || !pace_.is_walk_due(last_look_ - start_)) return 0;
    const std::int64_t before = os::cpu_time_of(os::this_thread());
    const std::int64_t bytes = os::private_bytes();
    walk_cpu_ = os::cpu_time_of(os::this_thread()) - before;
    pace_.note_walk(last_look_ - start_, walk_cpu_, os::anonymous_bytes() - bytes);
    return bytes;
  }

  std::mutex sending_;
  std::mutex mutex_;
  bool has_stopped_ = false;
  const std::int64_t start_ = link::journal::now();
  std::int64_t last_look_ = start_;
  std::int64_t chunk_start_ = start_;
  std::int64_t reported_cpu_ = os::cpu_time_of_process();
  std::int64_t own_cpu_ = 0;
  std::int64_t walk_cpu_ = 0;  ///< In the last look.
  engine::Pace pace_;

  link::journal::Summary summary_;
  ThreadTally threads_;
  StageTally stages_{start_};

  Questions questions_;
  std::int64_t next_questions_ = 0;
  std::atomic<bool> is_asking_{false};
  std::map<int, std::int64_t> asked_about_;  ///< By stage: when the latest such call began.
  std::vector<link::ProfileSource> sources_;
  descriptions::Process process_;
  bool is_described_ = false;
};

/// Never freed: a forked child cannot tell who holds its parent's mutexes.
struct Slot {
  const pid_t process = getpid();
  std::mutex mutex;
  std::shared_ptr<Profile> profile;
  bool is_finished = false;
};
std::atomic<Slot*> latest_slot{nullptr};

Slot& own_slot() {
  Slot* slot = latest_slot;
  if (slot != nullptr && slot->process == getpid()) return *slot;
  auto fresh = std::make_unique<Slot>();
  return latest_slot.compare_exchange_strong(slot, fresh.get()) ? *fresh.release() : *slot;
}

}  // namespace

void follow_config() {
  Slot& slot = own_slot();
  std::unique_lock lock(slot.mutex);
  runtime::Connection* link = session::connection();
  const bool is_wanted = link != nullptr && link->config()->profiling && !slot.is_finished;
  if (is_wanted == (slot.profile != nullptr)) return;
  const std::shared_ptr<Profile> next = is_wanted ? std::make_shared<Profile>() : nullptr;
  const std::shared_ptr<Profile> ended = std::exchange(slot.profile, next);
  lock.unlock();  // A send that fails changes the config, which comes back here.
  if (ended && (link == nullptr || !link->is_up())) {
    ended->abandon();
  } else if (ended) {
    ended->stop(false);
  } else if (!os::start_thread("dapdbg profiler", os::Stack::kNoPython,
                               [next] { Profile::run(next); })) {
    session::warn(std::string("A process is not profiled: ") + os::kNoThreadReason + ".");
  }
}

void finish() {
  Slot& slot = own_slot();
  std::unique_lock lock(slot.mutex);
  slot.is_finished = true;
  const std::shared_ptr<Profile> ended = std::exchange(slot.profile, nullptr);
  lock.unlock();
  if (ended) ended->stop(true);
}

}  // namespace dapdbg::cpython::profiler
