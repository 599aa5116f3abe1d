#include "adapter/recorder/ledger.hpp"

#include <cmath>
#include <ranges>

namespace dapdbg::recorder {
namespace {

namespace kind = recording::kind;

constexpr std::size_t kMostRecent = 512;
constexpr std::size_t kMostKinds = 256;
/// A launcher gives the other ranks half a minute to end before it reports the one that died.
constexpr double kNewsSeconds = 60;
/// Failures that are closer than this are taken to be one event.
constexpr double kMomentSeconds = 2;
/// A program that has caught a failure takes about this long to clean up and exit.
constexpr double kExitSeconds = 10;

std::string key_of(const Failure& failure) {
  const recording::Frame& frame = failure.facts.frame;
  return failure.cause.kind + " " + failure.facts.type + " " + frame.path + ":" +
         std::to_string(frame.line);
}

recording::Survived in_brief(const Failure& failure) {
  return {.summary = failure.cause.summary,
          .time = failure.cause.time,
          .path = failure.facts.frame.path,
          .line = failure.facts.frame.line,
          .sample = value_of(failure.facts.pipeline, "sample")};
}

bool descends_from(const Failure& failure, core::ProcessId process) {
  return std::ranges::count(failure.ancestors, process) > 0;
}

bool is_rank(const Failure& failure) { return !value_of(failure.facts.pipeline, "rank").empty(); }

/// Whether the end of a process may be due to the end of another, which it did not start.
bool follows_peer(const Failure& failure, const Failure& peer) {
  if (!peer.facts.ends_process || descends_from(peer, failure.process)) return false;
  if (peer.cause.time < failure.joined) return false;
  const double gap = failure.cause.time - peer.cause.time;
  if (failure.ancestors.empty()) {
    // An exit that was caught, or a prompt, lets one process fail many times.
    return peer.ancestors.empty() &&
           (peer.process != failure.process || !failure.is(kind::kException));
  }
  if (peer.process == failure.process) return true;
  const bool is_news = failure.facts.blames_others || !failure.is_certain;
  if (!is_news && !peer.is_certain) return false;
  // A rank's own workers die on purpose, whenever its loader ends.
  if (!peer.is_certain && peer.ancestors != failure.ancestors) return false;
  return gap < (is_news || (is_rank(failure) && is_rank(peer)) ? kNewsSeconds : kMomentSeconds);
}

/// A loader's workers run ahead, so one may fail on a batch that the job never gets to.
bool comes_after(const Failure& failure, const Failure& cause) {
  const auto is_same = [&](const char* name) {
    return value_of(failure.facts.pipeline, name) == value_of(cause.facts.pipeline, name);
  };
  // Of the workers that fail together, the first to be heard of need not be the first to raise.
  const bool is_alongside =
      failure.process != cause.process && key_of(failure) == key_of(cause) &&
      (failure.released == 0 || cause.cause.time < failure.released + kMomentSeconds);
  return failure.cause.time >= cause.cause.time || is_alongside ||
         (batch_of(cause) && batch_of(failure) > batch_of(cause) && is_same("loader") &&
          is_same("epoch") && failure.ancestors == cause.ancestors &&
          failure.joined < cause.cause.time && cause.joined < failure.cause.time + kMomentSeconds);
}

}  // namespace

template <typename Test>
Ledger::Entry Ledger::latest_before(double time, Test test) const {
  for (const Entry& each : std::views::reverse(recent_)) {
    if (each->cause.time < time && test(*each)) return each;
  }
  return nullptr;
}

bool Ledger::add(const Entry& failure) {
  if (recent_.size() == kMostRecent) recent_.pop_front();
  recent_.push_back(failure);
  if (failure->facts.ends_process && failure->ancestors.empty())
    earlier_ending_ = std::exchange(ending_, trace(failure));
  return failure->is_certain && count(failure);
}

void Ledger::confirm(const Entry& death) {
  if (!death->is_deliberate && !std::exchange(death->is_certain, true)) count(death);
}

bool Ledger::count(const Entry& failure) {
  ++count_;
  if (!first_) first_ = failure;
  const std::string key = key_of(*failure);
  auto known = std::ranges::find(kinds_, key, &Kind::key);
  const bool is_new = known == kinds_.end();
  if (is_new && kinds_.size() == kMostKinds) return false;
  if (is_new) known = kinds_.insert(known, {key, in_brief(*failure)});
  ++known->first.count;
  return is_new;
}

void Ledger::trim() {
  std::size_t bytes = 0;
  for (const Entry& each : std::views::reverse(recent_)) {
    const bool is_full = bytes > most_bytes_;
    for (const Capture& capture : each->captures) bytes += capture.bytes;
    for (const BookmarkCopy& bookmark : each->bookmarks) bytes += bookmark.bytes.size();
    if (!is_full || each == first_ || std::ranges::count(ending_, each) > 0) continue;
    each->captures.clear();
    each->bookmarks.clear();
  }
}

bool Ledger::exited(core::ProcessId process, int status, double time) {
  const bool has_failed = !ending_.empty() && ending_.front()->process == process;
  if (status == 0 && has_failed) ending_ = std::exchange(earlier_ending_, {});
  constexpr int kInterrupted = 130;
  Entry last = open_stall();
  if (status == 0 && last) last->released = time;
  if (status == 0) return has_failed || last;
  if (has_failed) return false;
  if (!last && status != kInterrupted) {
    last = latest_before(time, [&](const Failure& each) {
      return each.is_certain && time - each.cause.time < kExitSeconds &&
             each.cause.time + kMomentSeconds > progress_ &&
             (each.process == process || descends_from(each, process));
    });
  }
  if (last) earlier_ending_ = std::exchange(ending_, trace(last));
  return last != nullptr;
}

Ledger::Entry Ledger::death_of(std::int32_t pid) const {
  return latest_before(std::numeric_limits<double>::max(), [&](const Failure& each) {
    return each.cause.pid == pid && (each.is(kind::kKill) || each.is(kind::kCrash));
  });
}

Ledger::Entry Ledger::open_stall() const {
  return latest_before(std::numeric_limits<double>::max(), [](const Failure& each) {
    return each.is(kind::kStall) && each.released == 0;
  });
}

/// Each step goes back in time, so this ends.
std::vector<Ledger::Entry> Ledger::trace(const Entry& failure) const {
  std::vector<Entry> chain{failure};
  while (Entry reason = reason_for(*chain.back())) chain.push_back(std::move(reason));
  return chain;
}

Ledger::Entry Ledger::reason_for(const Failure& failure) const {
  const double time = failure.cause.time;
  if (failure.is(kind::kStall)) {
    // A pool waits for ever for a task whose worker has died, or has exited.
    const double began = time - failure.cause.stalled_seconds.value_or(0) - kMomentSeconds;
    return latest_before(time, [&](const Failure& each) {
      const bool is_loss = each.facts.ends_process || each.facts.type == "SystemExit";
      return each.is_certain && is_loss && each.cause.time > began;
    });
  }
  if (failure.facts.ends_process) {
    const auto is_peer = [&](const Failure& each) { return follows_peer(failure, each); };
    if (Entry peer = latest_before(time, is_peer)) return peer;
  }
  for (const Original& original : failure.facts.originals) {
    if (Entry found = original_of(failure, original)) return found;
  }
  const bool is_ended_by_others = failure.is(kind::kKill) && failure.ancestors.empty();
  if (!failure.facts.blames_others && !is_ended_by_others) return nullptr;

  const auto is_childs_death = [&](const Failure& each) {
    if (!each.facts.ends_process || !descends_from(each, failure.process)) return false;
    if (!is_ended_by_others) return time - each.cause.time < kNewsSeconds;
    // Whoever ends a job that has hung since a death is not the cause.
    return each.is_certain && failure.cause.signal != "SIGKILL" && progress_ > 0 &&
           each.cause.time + kMomentSeconds > progress_;
  };
  // A loader that finds a worker dead ends the others, so a death that is certain comes first.
  Entry death = latest_before(time, is_childs_death);
  if (death && !death->is_certain) {
    const Entry certain = latest_before(time, [&](const Failure& each) {
      return each.is_certain && is_childs_death(each) && each.joined < death->cause.time &&
             death->joined < each.cause.time;
    });
    if (certain) death = certain;
  }
  if (death && death->is_certain) return death;
  const Entry stall = open_stall();
  return stall && stall->cause.time < time ? stall : death;
}

/// Many may have the same type and message. The likeliest went on last before the copy came.
Ledger::Entry Ledger::original_of(const Failure& copy, const Original& original) const {
  const auto fits = [&](const Failure& each) {
    return !each.identity.empty() && original.text.find(each.identity) != std::string::npos;
  };
  const auto rank = [&](const Failure& each) {
    const bool is_same = original.key == each.facts.key && each.process == copy.process;
    const bool is_near = each.process == copy.process || descends_from(each, copy.process);
    const bool is_in_time =
        each.released > 0 && each.released <= original.arrived.value_or(copy.cause.time);
    return std::tuple(is_same, is_near, original.batch && original.batch == batch_of(each),
                      is_in_time, each.released);
  };
  // The first is no longer among the recent if thousands failed before anybody asked for a result.
  Entry best = first_ && first_->cause.time < copy.cause.time && fits(*first_) ? first_ : nullptr;
  for (const Entry& each : recent_) {
    if (each->cause.time < copy.cause.time && fits(*each) && (!best || rank(*each) > rank(*best)))
      best = each;
  }
  return best;
}

std::optional<Ledger::Verdict> Ledger::verdict() const {
  Verdict verdict{.chain = ending_, .survived_count = count_};
  if (const Entry stall = open_stall(); stall && ending_.empty()) verdict.chain = trace(stall);
  verdict.is_survived = verdict.chain.empty();
  if (verdict.is_survived && !first_) return std::nullopt;

  std::vector<Kind> survived = kinds_;
  std::vector<Kind> later;
  for (const Entry& each : verdict.chain.empty() ? std::deque<Entry>() : recent_) {
    const bool is_in_chain = std::ranges::count(verdict.chain, each) > 0;
    if (!each->is_certain || !(is_in_chain || comes_after(*each, *verdict.chain.back()))) continue;
    const std::string key = key_of(*each);
    --verdict.survived_count;
    if (auto known = std::ranges::find(survived, key, &Kind::key); known != survived.end())
      --known->first.count;
    if (each == verdict.chain.back()) continue;
    auto known = std::ranges::find(later, key, &Kind::key);
    if (known == later.end()) known = later.insert(known, {key, in_brief(*each)});
    ++known->first.count;
  }
  const auto list = [](const std::vector<Kind>& kinds, std::vector<recording::Survived>& into) {
    for (const Kind& each : kinds) {
      if (each.first.count > 0 && into.size() < kKindsKept) into.push_back(each.first);
    }
  };
  list(survived, verdict.survived);
  list(later, verdict.later);
  if (verdict.chain.empty()) verdict.chain = {first_};
  std::ranges::copy_if(recent_, std::back_inserter(verdict.dead), [&](const Entry& each) {
    return each->is(kind::kKill) &&
           std::abs(each->cause.time - verdict.chain.back()->cause.time) < kMomentSeconds;
  });
  return verdict;
}

}  // namespace dapdbg::recorder
