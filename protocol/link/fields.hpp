#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

/// Lists a struct's members once, for both the byte codec and the conversion to and from Python.
#define DAPDBG_FIELDS(...)                                            \
  auto fields() { return std::tie(__VA_ARGS__); }                     \
  [[nodiscard]] auto fields() const { return std::tie(__VA_ARGS__); } \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__

namespace dapdbg::link {

template <typename T>
concept Record = requires { T::kFieldNames; };

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <typename... Wanted, typename Variant>
constexpr bool holds_any(const Variant& variant) {
  return (std::holds_alternative<Wanted>(variant) || ...);
}

}  // namespace dapdbg::link
