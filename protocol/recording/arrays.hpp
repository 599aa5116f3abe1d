#pragma once

#include "protocol/recording/recording.hpp"

namespace dapdbg::recording {

/// How the elements of one dtype are stored.
struct ElementType {
  enum class Kind : std::uint8_t { kBool, kSigned, kUnsigned, kFloat, kBrainFloat };
  Kind kind = Kind::kBool;
  std::size_t bytes = 1;
};

/// Nothing for a dtype that holds no real numbers, or that this release does not know.
std::optional<ElementType> element_type(std::string_view dtype);

/// Whether `bytes` is exactly the size of the array. Any size fits a dtype that is not known.
bool has_size(const Array& array, std::size_t bytes);

}  // namespace dapdbg::recording
