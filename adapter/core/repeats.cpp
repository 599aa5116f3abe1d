#include "adapter/core/repeats.hpp"

namespace dapdbg::core {
namespace {

/// Several epochs of a thousand ranks' workers.
constexpr std::size_t kMostDigests = 100'000;

}  // namespace

bool Repeats::admit(link::Stopped& offer) {
  const std::size_t line_end = offer.text.find('\n');
  if (line_end == std::string::npos) return false;
  const std::string holder = offer.text.substr(line_end + 1);
  const auto [first, is_new] = holders_.try_emplace(offer.identity, holder);
  if (is_new) {
    digests_.push_back(offer.identity);
    if (digests_.size() > kMostDigests) {
      holders_.erase(digests_.front());
      digests_.pop_front();
    }
    return false;
  }
  if (first->second == holder) return false;
  if (!findings_.insert(offer.text.substr(0, line_end)).second) return false;
  offer.text += " repeats " + first->second + ".";
  return true;
}

}  // namespace dapdbg::core
