#pragma once

#include <functional>
#include <optional>
#include <string>

/// Files, for a process that may have used up its descriptors.
namespace dapdbg::os {

/// A file's whole contents, or nothing, with `errno` set.
std::optional<std::string> read_file(const std::string& path);

/// Calls `work`, which opens one descriptor, closes it again, and returns false with `errno` set if
/// it fails. If no descriptor was free, `work` is called again where one is.
bool with_a_descriptor(const std::function<bool()>& work);

}  // namespace dapdbg::os
