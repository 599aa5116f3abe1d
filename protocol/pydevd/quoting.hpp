// The IDE URL-decodes a payload, parses it as XML, and then URL-decodes each attribute. Both
// decodings turn `+` into a space and fail on a stray `%`. What the IDE itself sends is not
// percent-encoded: it spells line breaks and tabs with markers.
#pragma once

#include <string>
#include <string_view>

namespace dapdbg::pydevd {

/// The outer layer, which keeps a payload on one line of ASCII.
std::string quote_payload(std::string_view payload);

/// The inner layer. The result needs no XML escaping, whatever bytes went in.
std::string quote_value(std::string_view value);

/// For a frame's file, the one attribute that the IDE does not decode a second time.
std::string escape_xml(std::string_view value);

/// Restores the line breaks in code to evaluate.
std::string unescape_code(std::string_view field);

/// Restores the line breaks and tabs in a condition, a log expression or a variable's name.
std::string unescape_field(std::string_view field);

}  // namespace dapdbg::pydevd
