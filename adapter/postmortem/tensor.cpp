#include "adapter/postmortem/tensor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace dapdbg::postmortem {
namespace {

using Kind = recording::ElementType::Kind;

/// As many as NumPy allows.
constexpr std::size_t kMostAxes = 64;
/// Up to this many elements stand in a summary, in place of their statistics.
constexpr std::size_t kMostListed = 8;
constexpr std::int64_t kEdgeItems = 3;
constexpr std::size_t kMostUnabridged = 1000;
constexpr std::size_t kMostPrintoutBytes = 100'000;

double from_half(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1fU);
  const auto fraction = static_cast<double>(bits & 0x3ffU);
  double magnitude = std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0) magnitude = std::ldexp(fraction, -24);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

/// With no `format`, the fewest digits that read back as the same number.
template <typename Number, typename... Format>
std::string number_text(Number number, Format... format) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, format...).ptr};
}

}  // namespace

std::optional<Tensor> Tensor::of(const recording::Array& array, const recording::Recording& in) {
  const auto type = recording::element_type(array.dtype);
  if (!type || array.shape.size() > kMostAxes) return std::nullopt;
  Tensor tensor;
  tensor.whole_ = &array;
  tensor.type_ = *type;
  tensor.shape_ = array.shape;
  tensor.bytes_ = in.blobs.at(array.blob);
  return tensor;
}

std::uint64_t Tensor::bits_at(std::size_t place) const {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  bytes_.copy(reinterpret_cast<char*>(&bits), type_.bytes, place * type_.bytes);
  return bits;
}

std::int64_t Tensor::signed_at(std::size_t place) const {
  const std::size_t unused = 64 - 8 * type_.bytes;
  return static_cast<std::int64_t>(bits_at(place) << unused) >> unused;
}

double Tensor::at(std::size_t place) const {
  if (type_.kind == Kind::kSigned) return static_cast<double>(signed_at(place));
  const std::uint64_t bits = bits_at(place);
  if (type_.kind == Kind::kBool) return bits != 0 ? 1 : 0;
  if (type_.kind == Kind::kUnsigned) return static_cast<double>(bits);
  if (type_.kind == Kind::kBrainFloat) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
  }
  if (type_.bytes == 2) return from_half(bits);
  if (type_.bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::string Tensor::text_at(std::size_t place) const {
  if (type_.kind == Kind::kBool) return bits_at(place) != 0 ? "True" : "False";
  if (type_.kind == Kind::kSigned) return std::to_string(signed_at(place));
  if (type_.kind == Kind::kUnsigned) return std::to_string(bits_at(place));
  const double value = at(place);
  if (std::isnan(value)) return "nan";
  std::string text = type_.bytes == 8 ? number_text(value) : number_text(static_cast<float>(value));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

Tensor Tensor::row(std::int64_t index) const {
  Tensor part = *this;
  const std::size_t stride = bytes_.size() / shape_.front();
  part.shape_.erase(part.shape_.begin());
  part.bytes_ = bytes_.substr(index * stride, stride);
  return part;
}

Tensor::Statistics Tensor::statistics() const {
  Statistics found;
  long double sum = 0;
  for (std::size_t place = 0, end = size(); place < end; ++place) {
    const double value = at(place);
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? found.nan : found.inf);
      continue;
    }
    if (++found.finite == 1) found.minimum = found.maximum = value;
    found.minimum = std::min(found.minimum, value);
    found.maximum = std::max(found.maximum, value);
    sum += value;
  }
  if (found.finite > 0) found.mean = static_cast<double>(sum / found.finite);
  return found;
}

std::string Tensor::summary() const {
  if (shape_.empty()) return text_at(0);
  std::string text = whole_->dtype + "[" + axes_text(shape_) + "]  ";
  if (size() == 0) return text + "empty";
  if (shape_.size() == 1 && size() <= kMostListed) return text + printout();

  const bool is_float = type_.kind == Kind::kFloat || type_.kind == Kind::kBrainFloat;
  const auto rounded = [](double value, bool is_whole) {
    return number_text(value, std::chars_format::general, is_whole ? 15 : 4);
  };
  const Statistics found = statistics();
  if (found.finite > 0) {
    text += "min " + rounded(found.minimum, !is_float) + " max " +
            rounded(found.maximum, !is_float) + " mean " + rounded(found.mean, false) + "  ";
  }
  if (found.nan > 0) text += std::to_string(found.nan) + " NaN  ";
  if (found.inf > 0) text += std::to_string(found.inf) + " inf  ";
  return text.substr(0, text.size() - 2);
}

std::string Tensor::printout() const {
  std::string text;
  print(text, 1, size() > kMostUnabridged);
  return text;
}

void Tensor::print(std::string& text, std::size_t indent, bool is_abridged) const {
  if (shape_.empty()) {
    text += text_at(0);
    return;
  }
  const std::int64_t length = size() == 0 ? 0 : shape_.front();
  const std::string separator = shape_.size() == 1 ? ", " : ",\n" + std::string(indent, ' ');
  text += '[';
  for (std::int64_t index = 0; index < length; ++index) {
    if (index > 0) text += separator;
    if (text.size() > kMostPrintoutBytes) {
      text += "...";
      break;
    }
    if (is_abridged && index == kEdgeItems && length > 2 * kEdgeItems) {
      text += "..." + separator;
      index = length - kEdgeItems;
    }
    row(index).print(text, indent + 1, is_abridged);
  }
  text += ']';
}

std::string axes_text(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t axis : shape) text += (text.empty() ? "" : ", ") + std::to_string(axis);
  return text;
}

}  // namespace dapdbg::postmortem
