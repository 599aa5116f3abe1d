#include "runtime/engine/parking.hpp"

#include <utility>

namespace dapdbg::engine {

void Parking::set_open(bool open) {
  const std::scoped_lock lock(mutex_);
  open_ = open && !has_ended_;
  if (open_) return;
  for (const auto& [thread, spot] : spots_) {
    spot->resume_ = link::Resume{.thread = thread, .motion = link::Motion::kContinue, .target = {}};
    spot->bell.ring();
  }
  if (has_ended_) spots_.clear();
}

void Parking::end() {
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  set_open(false);
}

bool Parking::enter(Spot& spot) {
  const std::scoped_lock lock(mutex_);
  return open_ && spots_.try_emplace(spot.thread_, &spot).second;
}

std::optional<std::int32_t> Parking::enter_at_crash(Spot& spot) {
  const std::scoped_lock lock(mutex_);
  has_ended_ = false;
  open_ = true;
  const Spot* earlier = spots_[spot.thread_];
  spots_ = {{spot.thread_, &spot}};
  return earlier != nullptr ? earlier->answering_ : std::nullopt;
}

Inquiries Parking::leave(Spot& spot) {
  const std::scoped_lock lock(mutex_);
  spots_.erase(spot.thread_);
  return std::exchange(spot.inquiries_, {});
}

Parking::Order Parking::next_order(Spot& spot) {
  const std::scoped_lock lock(mutex_);
  spot.answering_.reset();
  spot.stuck_ = false;
  if (!spot.inquiries_.empty() && open_) {
    std::shared_ptr<Inquiry> inquiry = std::move(spot.inquiries_.front());
    spot.inquiries_.pop_front();
    spot.answering_ = inquiry->question.id;
    return inquiry;
  }
  if (spot.resume_) return *spot.resume_;
  return {};
}

Parking::Delivery Parking::deliver(const std::shared_ptr<Inquiry>& inquiry) {
  const std::scoped_lock lock(mutex_);
  const auto found = spots_.find(inquiry->question.thread);
  if (found == spots_.end() || found->second->stuck_) return Delivery::kRefused;
  Spot& spot = *found->second;
  const bool busy = spot.answering_ || !spot.inquiries_.empty();
  spot.inquiries_.push_back(inquiry);
  spot.bell.ring();
  return busy ? Delivery::kQueued : Delivery::kTaken;
}

void Parking::resume(const link::Resume& resume) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = spots_.find(resume.thread); found != spots_.end()) {
    found->second->resume_ = resume;
    found->second->bell.ring();
  }
}

Inquiries Parking::give_up_on(std::int32_t question) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [thread, spot] : spots_) {
    if (spot->answering_ != question) continue;
    spot->stuck_ = true;
    return std::exchange(spot->inquiries_, {});
  }
  return {};
}

}  // namespace dapdbg::engine
