#pragma once

#include "tests/fuzz/parsers.hpp"

namespace dapdbg::fuzz {

/// A whole file.
Parser recording_zip();
/// What is behind the checksums, and all that is done with it once it has been read.
Parser recording_json();

}  // namespace dapdbg::fuzz
