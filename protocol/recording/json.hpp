#pragma once

#include <nlohmann/json.hpp>
#include <utility>

#include "protocol/framing/text.hpp"
#include "protocol/recording/limits.hpp"
#include "protocol/recording/recording.hpp"
#include "protocol/recording/text.hpp"

/// The structs of recording.hpp as JSON, and back.
namespace dapdbg::recording {

using Json = nlohmann::json;

/// Throws if `text` passes a limit on JSON. `name` says what it is.
void check_json_limits(std::string_view text, const std::string& name);
/// Throws for that too, and if it is not JSON.
Json parse_json(std::string_view text, const std::string& name);

/// A file leaves out each member that is empty, zero, false or not known.
enum class Defaults : std::uint8_t { kLeftOut, kWritten };

/// A value of the wrong type. `path` grows as this passes up through the values around it.
struct Mismatch : std::exception {
  explicit Mismatch(const char* wanted) : expected(wanted) {}
  const char* expected;
  std::string path;
};

/// Calls `visit(key, member)` for each member.
template <typename Struct, typename Visit>
void for_each_member(Struct& value, const Visit& visit) {
  static const std::vector<std::string> kKeys = [] {
    std::vector<std::string> keys;
    for (const auto name : framing::split(Struct::kFieldNames, ','))
      keys.emplace_back(framing::trim(name));
    return keys;
  }();
  auto key = kKeys.begin();
  std::apply([&](auto&... member) { (visit(*key++, member), ...); }, value.fields());
}

template <typename T>
bool is_default(const T& value) {
  if constexpr (link::Record<T>) {
    return false;
  } else if constexpr (std::is_same_v<T, RawJson>) {
    return value.text.empty();
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return !value;
  }
}

template <typename T>
Json as_json(const T& value, Defaults defaults) {
  if constexpr (link::Record<T>) {
    Json object = Json::object();
    for_each_member(value, [&](const std::string& key, const auto& member) {
      if (defaults == Defaults::kWritten || !is_default(member))
        object[key] = as_json(member, defaults);
    });
    return object;
  } else if constexpr (link::kIsA<T, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(as_json(item, defaults));
    return list;
  } else if constexpr (link::kIsA<T, std::optional>) {
    return value ? as_json(*value, defaults) : Json();
  } else if constexpr (std::is_same_v<T, RawJson>) {
    return value.text.empty() ? Json() : parse_json(value.text, "the data for replay");
  } else if constexpr (std::is_same_v<T, std::string>) {
    return as_utf8(value);
  } else {
    return value;
  }
}

/// Ignores unknown keys. Null, like a missing key, leaves the default. Throws `Mismatch`.
template <typename T>
void fill_from_json(const Json& json, T& value) {
  const auto expect = [](bool is_right, const char* wanted) {
    if (!is_right) throw Mismatch(wanted);
  };
  if (json.is_null()) return;
  if constexpr (link::Record<T>) {
    expect(json.is_object(), "an object");
    for_each_member(value, [&](const std::string& key, auto& member) {
      try {
        if (const auto found = json.find(key); found != json.end()) fill_from_json(*found, member);
      } catch (Mismatch& mismatch) {
        mismatch.path.insert(0, "." + key);
        throw;
      }
    });
  } else if constexpr (link::kIsA<T, std::vector>) {
    expect(json.is_array(), "a list");
    try {
      for (const Json& item : json) {
        auto& added = value.emplace_back();
        // Unlike objects, nulls are not counted, and each would cost a whole struct.
        expect(!item.is_null(), "a value");
        fill_from_json(item, added);
      }
    } catch (Mismatch& mismatch) {
      mismatch.path.insert(0, "[" + std::to_string(value.size() - 1) + "]");
      throw;
    }
  } else if constexpr (link::kIsA<T, std::optional>) {
    fill_from_json(json, value.emplace());
  } else if constexpr (std::is_same_v<T, RawJson>) {
    value.text = json.dump();
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(json.is_string(), "text");
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    expect(json.is_boolean(), "true or false");
    json.get_to(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(json.is_number(), "a number");
    json.get_to(value);
  } else {
    expect(json.is_number_unsigned()
               ? std::in_range<T>(json.get<std::uint64_t>())
               : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
           "a whole number in range");
    json.get_to(value);
  }
}

}  // namespace dapdbg::recording
