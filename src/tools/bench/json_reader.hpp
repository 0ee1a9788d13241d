#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuio::bench {

// A parsed JSON value. Asking it for what it is not throws std::runtime_error.
class JsonValue {
 public:
  static JsonValue parse(std::string_view text);

  // Its key, or that of the array that holds it.
  const std::string& name() const { return name_; }

  const std::string& text() const;
  double number() const;
  const std::vector<JsonValue>& items() const;  // Of an array or an object.
  const JsonValue& at(const std::string& key) const;

 private:
  class Parser;
  enum class Kind { kLiteral, kNumber, kText, kArray, kObject };

  void require(bool is_right, const char* kind) const;

  Kind kind_ = Kind::kLiteral;
  std::string name_;
  std::string text_;
  double number_ = 0;
  std::vector<JsonValue> items_;
};

}  // namespace gpuio::bench
