#pragma once

#include <filesystem>

#include "protocol/recording/limits.hpp"
#include "protocol/recording/recording.hpp"

/// The only writer and the only reader of recordings. Each function throws `Error`, and may be
/// called on any thread.
namespace dapdbg::recording {

/// The bytes of the file. Bytes of text that are not UTF-8 are spelled `\xNN`.
std::string encode(const Recording& recording);
/// In what this returns, each array and source has its blob, and an array's has the right size.
Recording decode(std::string_view bytes);

/// Writes beside `path`, with mode 0600, and renames into place. A failure leaves nothing behind.
void write(const Recording& recording, const std::filesystem::path& path);
Recording read(const std::filesystem::path& path);
/// Reads only the few bytes that this takes.
Manifest read_manifest(const std::filesystem::path& path);

}  // namespace dapdbg::recording
