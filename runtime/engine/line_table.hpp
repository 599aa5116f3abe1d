#pragma once

#include <string>
#include <string_view>

/// Where an instruction is in the source, from the raw bytes of `co_linetable`. The bytes may have
/// been torn by another thread, so any input is safe.
namespace dapdbg::engine {

struct Span {
  int line = 0;
  int end_line = 0;
  int column = -1;  ///< In bytes. Negative if unknown.
  int end_column = -1;
};

/// The format of 3.11 and later. `instruction` counts code units.
Span find_span(std::string_view table, int first_line, int instruction);
/// The format of 3.10, which has no columns.
Span find_line(std::string_view table, int first_line, int instruction);

/// If a span of a file is a call, what it calls, as the source spells it: `self.lock.acquire`.
std::string callee_at(const std::string& path, const Span& span);

}  // namespace dapdbg::engine
