#pragma once

#include <string_view>

#include "protocol/link/journal.hpp"

/// Writes what protocol/link/journal.hpp lays out. A track belongs to its thread. All else has one
/// writer at a time, which is the caller's to ensure.
namespace dapdbg::engine::journal {

using namespace link::journal;  // NOLINT(*-using-namespace): this is the other half of it.

/// The number of the stage, which is added if it is new.
std::uint8_t find_stage(Journal& journal, Kind kind, std::int32_t loader, std::string_view name);

/// Null if none is free. Any thread.
Track* claim_track(Journal& journal, std::int32_t thread);
void release_track(Track& track);

/// Adds a call that has ended, and was timed, to its stage's totals and to its ring.
void add_timed(Journal& journal, const Entry& entry);

/// Cuts the text short between two characters, if it must be.
template <std::size_t Size>
void set_text(std::array<char, Size>& field, std::string_view text) {
  std::size_t length = std::min(text.size(), Size - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  field = {};
  text.copy(field.data(), length);
}

}  // namespace dapdbg::engine::journal
