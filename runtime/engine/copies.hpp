#pragma once

#include <cstdint>
#include <string>

/// A job often runs a copy of the file that the user has open: a project that is installed but not
/// editable, Hugging Face's remote code, or Ray's working folder.
namespace dapdbg::engine {

enum class Likeness : std::uint8_t {
  kUnrelated,
  kCopy,           ///< It lies where a tool would have copied the file to, and has the same bytes.
  kDifferentCopy,  ///< It lies there, but has other bytes.
  kTwin,           ///< It has the same bytes, but may be a file of the user's in its own right.
};

/// How a file that runs relates to another of the same name. Both are real paths.
Likeness compare_files(const std::string& running, const std::string& original);

}  // namespace dapdbg::engine
