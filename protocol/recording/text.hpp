#pragma once

#include <string>
#include <string_view>

namespace dapdbg::recording {

/// With each byte that is not part of a UTF-8 character spelled `\xNN`.
std::string as_utf8(std::string_view bytes);

/// The same, and with what a terminal would obey spelled out too: every control character but tab
/// and newline, the line separators, and those that reverse the direction of text.
std::string printable(std::string_view bytes);

}  // namespace dapdbg::recording
