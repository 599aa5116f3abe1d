#pragma once

#include "protocol/recording/arrays.hpp"

namespace dapdbg::postmortem {

/// A recorded array's data, or a part of it. The recording must outlive it.
class Tensor {
 public:
  /// Nothing if its dtype holds no real numbers, or is not known.
  static std::optional<Tensor> of(const recording::Array& array, const recording::Recording& in);

  [[nodiscard]] const recording::Array& whole() const { return *whole_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size() / type_.bytes; }
  /// An element, by its place in row-major order.
  [[nodiscard]] double at(std::size_t place) const;
  /// `index` must be within the first axis.
  [[nodiscard]] Tensor row(std::int64_t index) const;

  struct Statistics {
    std::size_t finite = 0;
    std::size_t nan = 0;
    std::size_t inf = 0;
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
  };
  [[nodiscard]] Statistics statistics() const;

  /// One line, as a live tensor has. With no axis, the number alone.
  [[nodiscard]] std::string summary() const;
  /// The elements, without the middle of a long axis.
  [[nodiscard]] std::string printout() const;

 private:
  [[nodiscard]] std::uint64_t bits_at(std::size_t place) const;
  [[nodiscard]] std::int64_t signed_at(std::size_t place) const;
  [[nodiscard]] std::string text_at(std::size_t place) const;
  void print(std::string& text, std::size_t indent, bool is_abridged) const;

  const recording::Array* whole_ = nullptr;
  recording::ElementType type_;
  std::vector<std::int64_t> shape_;
  std::string_view bytes_;
};

/// Such as `3, 32, 32`.
std::string axes_text(const std::vector<std::int64_t>& shape);

}  // namespace dapdbg::postmortem
