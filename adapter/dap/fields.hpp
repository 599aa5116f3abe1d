#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace dapdbg::dap {

using Json = nlohmann::json;

/// Reads the members of a JSON object that a client sent. A member that is null counts as absent.
/// One that is missing or has the wrong type throws an error that names it.
class Fields {
 public:
  /// `object` must outlive this.
  explicit Fields(const Json& object, std::string prefix = "");

  [[nodiscard]] bool has(const char* name) const { return find(name) != nullptr; }
  [[nodiscard]] const Json* find(const char* name) const;
  [[nodiscard]] const Json& json() const { return *object_; }

  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] std::string text(const char* name, const std::string& fallback) const;
  [[nodiscard]] int integer(const char* name) const;
  [[nodiscard]] int integer(const char* name, int fallback) const;
  [[nodiscard]] bool flag(const char* name, bool fallback = false) const;
  /// A list of strings and numbers, or one string. Empty if absent.
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  /// An empty object if absent.
  [[nodiscard]] Fields object(const char* name) const;
  [[nodiscard]] std::vector<Fields> objects(const char* name) const;

  template <typename Id>
  [[nodiscard]] Id id(const char* name) const {
    return Id{integer(name)};
  }
  template <typename Id>
  [[nodiscard]] std::optional<Id> optional_id(const char* name) const {
    return has(name) ? std::optional(id<Id>(name)) : std::nullopt;
  }

 private:
  [[nodiscard]] const Json& require(const char* name) const;
  [[noreturn]] void reject(const char* name, const char* expected) const;

  const Json* object_;
  std::string prefix_;
};

}  // namespace dapdbg::dap
