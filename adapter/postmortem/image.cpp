#include "adapter/postmortem/image.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "protocol/recording/json.hpp"

namespace dapdbg::postmortem {
namespace {

constexpr std::int64_t kMostTiles = 64;
constexpr std::int64_t kMostPixelValues = 1 << 20;
constexpr std::int64_t kLongestSide = 2048;
constexpr std::size_t kMostFlaggedTiles = 1000;

bool is_colour(std::int64_t channels) { return channels == 1 || channels == 3 || channels == 4; }

std::int64_t divide_up(std::int64_t number, std::int64_t by) { return (number + by - 1) / by; }

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - start);
    std::uint32_t group = 0;
    for (std::size_t byte = 0; byte < count; ++byte) {
      group |= std::uint32_t{static_cast<unsigned char>(bytes[start + byte])} << (16 - 8 * byte);
    }
    for (std::size_t digit = 0; digit < 4; ++digit) {
      text += digit <= count ? kDigits[(group >> (18 - 6 * digit)) & 0x3fU] : '=';
    }
  }
  return text;
}

/// The ways to read the last four axes or fewer, the likeliest first.
std::vector<std::string> layouts_of(const Tensor& tensor) {
  const std::vector<std::int64_t>& shape = tensor.shape();
  const std::size_t axes = shape.size();
  const std::string name = "shape [" + axes_text(shape) + "]";
  const auto is_one = [](std::int64_t axis) { return axis == 1; };
  if (axes < 2 || (axes > 4 && !std::all_of(shape.begin(), shape.end() - 4, is_one))) {
    throw recording::Error(name + " is not an image, which has 2 to 4 axes");
  }
  if (tensor.size() == 0) throw recording::Error(name + " is empty");
  if (axes == 2) return {"HW"};

  bool channels_first = tensor.whole().layout == "CHW";
  if (is_colour(shape[axes - 3]) != is_colour(shape.back())) {
    channels_first = is_colour(shape[axes - 3]);
  } else if (axes == 3 && !is_colour(shape.back())) {
    return {"NHW", "HWC"};
  }
  const std::string likelier = channels_first ? "CHW" : "HWC";
  const std::string other = channels_first ? "HWC" : "CHW";
  if (axes == 3) return {likelier, other, "NHW"};
  return {"N" + likelier, "N" + other};
}

/// A tensor seen as tiles. Channels that are not colours, as in a feature map, get one each.
class Tiles {
 public:
  Tiles(const Tensor& tensor, std::string_view layout) : tensor_(tensor) {
    std::int64_t stride = 1;
    auto length = tensor.shape().rbegin();
    for (auto name = layout.rbegin(); name != layout.rend(); ++name, stride *= *length++) {
      Axis& axis = *name == 'N' ? items_ : *name == 'C' ? planes_ : *name == 'H' ? rows_ : columns_;
      axis = {*length, stride};
    }
  }

  [[nodiscard]] std::int64_t channels() const {
    return is_colour(planes_.length) ? planes_.length : 1;
  }
  [[nodiscard]] std::int64_t total() const { return items_.length * per_item(); }
  [[nodiscard]] std::int64_t height(std::int64_t step) const {
    return divide_up(rows_.length, step);
  }
  [[nodiscard]] std::int64_t width(std::int64_t step) const {
    return divide_up(columns_.length, step);
  }

  /// The smallest stride at which `count` tiles are within the limits.
  [[nodiscard]] std::int64_t step_for(std::int64_t count) const {
    std::int64_t step = divide_up(std::max(rows_.length, columns_.length), kLongestSide);
    while (count * height(step) * width(step) * channels() > kMostPixelValues) ++step;
    return step;
  }

  /// Appends every `step`th row and column, with each NaN and inf kept in its cell.
  void sample(std::int64_t tile, std::int64_t step, std::vector<float>& pixels) const {
    const std::size_t start = pixels.size();
    pixels.resize(start + height(step) * width(step) * channels());
    for_each_in(tile, [&](std::int64_t y, std::int64_t x, std::int64_t channel, double value) {
      float& cell = pixels[start + ((y / step) * width(step) + x / step) * channels() + channel];
      if (y % step == 0 && x % step == 0) {
        // Clamped, or a large float64 would turn into an infinity that the data does not hold.
        cell = static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
      }
      if (std::isnan(value)) cell = NAN;
      if (std::isinf(value) && !std::isnan(cell)) cell = std::copysign(INFINITY, cell);
    });
  }

  /// The first that hold a NaN or an infinity.
  [[nodiscard]] std::vector<std::int64_t> flagged() const {
    std::vector<std::int64_t> tiles;
    for (std::int64_t tile = 0; tile < total() && tiles.size() < kMostFlaggedTiles; ++tile) {
      bool is_finite = true;
      for_each_in(tile, [&](auto, auto, auto, double value) { is_finite &= std::isfinite(value); });
      if (!is_finite) tiles.push_back(tile);
    }
    return tiles;
  }

 private:
  struct Axis {
    std::int64_t length = 1;
    std::int64_t stride = 0;
  };

  [[nodiscard]] std::int64_t per_item() const { return planes_.length / channels(); }

  template <typename Visit>
  void for_each_in(std::int64_t tile, const Visit& visit) const {
    const std::int64_t origin =
        tile / per_item() * items_.stride + tile % per_item() * planes_.stride;
    for (std::int64_t y = 0; y < rows_.length; ++y) {
      for (std::int64_t x = 0; x < columns_.length; ++x) {
        const std::int64_t pixel = origin + y * rows_.stride + x * columns_.stride;
        for (std::int64_t channel = 0; channel < channels(); ++channel) {
          visit(y, x, channel, tensor_.at(pixel + channel * planes_.stride));
        }
      }
    }
  }

  const Tensor& tensor_;
  Axis items_;
  Axis planes_;
  Axis rows_;
  Axis columns_;
};

}  // namespace

std::string image_of(const Tensor& tensor, std::string layout, std::int64_t first) {
  using recording::Json;
  const std::vector<std::string> layouts = layouts_of(tensor);
  if (std::ranges::count(layouts, layout) == 0) layout = layouts.front();
  const Tiles tiles(tensor, layout);
  if (first >= tiles.total()) first = (tiles.total() - 1) / kMostTiles * kMostTiles;
  const std::int64_t count = std::min(kMostTiles, tiles.total() - first);
  const std::int64_t step = tiles.step_for(count);

  std::vector<float> pixels;
  for (std::int64_t tile = first; tile < first + count; ++tile) tiles.sample(tile, step, pixels);
  const std::string_view bytes(reinterpret_cast<const char*>(pixels.data()),
                               pixels.size() * sizeof(float));
  const Tensor::Statistics found = tensor.statistics();
  return Json{{"dtype", tensor.whole().dtype},
              {"shape", tensor.shape()},
              {"layout", layout},
              {"layouts", layouts},
              {"total", tiles.total()},
              {"count", count},
              {"height", tiles.height(step)},
              {"width", tiles.width(step)},
              {"channels", tiles.channels()},
              {"step", step},
              {"first", first},
              {"pageSize", kMostTiles},
              {"minimum", found.finite > 0 ? Json(found.minimum) : Json()},
              {"maximum", found.finite > 0 ? Json(found.maximum) : Json()},
              {"nan", found.nan},
              {"inf", found.inf},
              {"flagged", found.nan + found.inf > 0 ? Json(tiles.flagged()) : Json::array()},
              {"scanned", 1},
              {"pixels", base64(bytes)}}
      .dump();
}

}  // namespace dapdbg::postmortem
