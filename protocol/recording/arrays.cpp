#include "protocol/recording/arrays.hpp"

#include <algorithm>

namespace dapdbg::recording {

std::optional<ElementType> element_type(std::string_view dtype) {
  using enum ElementType::Kind;
  static const std::map<std::string_view, ElementType> kTypes{
      {"bool", {kBool, 1}},          {"int8", {kSigned, 1}},     {"int16", {kSigned, 2}},
      {"int32", {kSigned, 4}},       {"int64", {kSigned, 8}},    {"uint8", {kUnsigned, 1}},
      {"uint16", {kUnsigned, 2}},    {"uint32", {kUnsigned, 4}}, {"uint64", {kUnsigned, 8}},
      {"float16", {kFloat, 2}},      {"float32", {kFloat, 4}},   {"float64", {kFloat, 8}},
      {"bfloat16", {kBrainFloat, 2}}};
  const auto found = kTypes.find(dtype);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

bool has_size(const Array& array, std::size_t bytes) {
  const std::optional<ElementType> type = element_type(array.dtype);
  if (!type) return true;
  if (std::ranges::any_of(array.shape, [](std::int64_t axis) { return axis < 0; })) return false;
  std::size_t needed = type->bytes;
  for (const std::int64_t axis : array.shape) {
    if (__builtin_mul_overflow(needed, axis, &needed)) return false;
  }
  return needed == bytes;
}

}  // namespace dapdbg::recording
