#include "tools/bench/json_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

namespace gpuio::bench {
namespace {

constexpr int kDeepest = 32;

void append_utf8(std::string& text, unsigned code) {
  constexpr std::string_view kLeads{"\x00\xc0\xe0\xf0", 4};
  const int rest = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(static_cast<unsigned char>(kLeads[rest]) | code >> 6 * rest);
  for (int i = rest - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace

class JsonValue::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  JsonValue document() {
    JsonValue root = value("the document", 0);
    skip_space();
    if (at_ != text_.size()) fail("the end");
    return root;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw std::runtime_error("expected " + expected + " at byte " + std::to_string(at_));
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take_here(std::string_view word) {
    if (text_.substr(at_, word.size()) != word) return false;
    at_ += word.size();
    return true;
  }

  bool take(std::string_view word) {
    skip_space();
    return take_here(word);
  }

  void expect(const std::string& word) {
    if (!take(word)) fail("'" + word + "'");
  }

  JsonValue value(const std::string& name, int depth) {
    if (depth > kDeepest) fail("less nesting");
    JsonValue found;
    found.name_ = name;
    if (take("{")) {
      found.kind_ = Kind::kObject;
      read_items(found, "}", depth);
    } else if (take("[")) {
      found.kind_ = Kind::kArray;
      read_items(found, "]", depth);
    } else if (take("\"")) {
      found.kind_ = Kind::kText;
      found.text_ = rest_of_string();
    } else if (!take("null") && !take("true") && !take("false")) {
      found.kind_ = Kind::kNumber;
      found.number_ = number();
    }
    return found;
  }

  void read_items(JsonValue& into, const std::string& end, int depth) {
    if (take(end)) return;
    do {
      std::string name = into.name_;
      if (into.kind_ == Kind::kObject) {
        expect("\"");
        name = rest_of_string();
        expect(":");
      }
      into.items_.push_back(value(name, depth + 1));
    } while (take(","));
    expect(end);
  }

  double number() {
    const std::string digits(
        text_.substr(at_, text_.find_first_not_of("+-.0123456789eE", at_) - at_));
    char* end = nullptr;
    const double found = std::strtod(digits.c_str(), &end);
    if (digits.empty() || *end != '\0' || !std::isfinite(found)) fail("a value");
    at_ += digits.size();
    return found;
  }

  std::string rest_of_string() {
    std::string found;
    while (!take_here("\"")) {
      if (at_ == text_.size()) fail("'\"'");
      if (take_here("\\")) {
        append_utf8(found, escape());
      } else {
        found += text_[at_++];
      }
    }
    return found;
  }

  unsigned escape() {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    for (std::size_t i = 0; i < kLetters.size(); ++i) {
      if (take_here(kLetters.substr(i, 1))) return kMeanings[i];
    }
    if (!take_here("u")) fail("an escape");
    const unsigned first = code_unit();
    if (first >> 11 != 0xd800 >> 11) return first;
    const unsigned second = first < 0xdc00 && take_here("\\u") ? code_unit() : 0;
    if (second >> 10 != 0xdc00 >> 10) fail("a surrogate pair");
    return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
  }

  unsigned code_unit() {
    const std::string_view digits = text_.substr(at_, 4);
    unsigned code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
    if (end - digits.data() != 4) fail("four hexadecimal digits");
    at_ += digits.size();
    return code;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

JsonValue JsonValue::parse(std::string_view text) { return Parser(text).document(); }

void JsonValue::require(bool is_right, const char* kind) const {
  if (!is_right) throw std::runtime_error("'" + name_ + "' is not " + kind);
}

const std::string& JsonValue::text() const {
  require(kind_ == Kind::kText, "a string");
  return text_;
}

double JsonValue::number() const {
  require(kind_ == Kind::kNumber, "a number");
  return number_;
}

const std::vector<JsonValue>& JsonValue::items() const {
  require(kind_ == Kind::kArray || kind_ == Kind::kObject, "an array or an object");
  return items_;
}

const JsonValue& JsonValue::at(const std::string& key) const {
  require(kind_ == Kind::kObject, "an object");
  for (const JsonValue& member : items_) {
    if (member.name_ == key) return member;
  }
  throw std::runtime_error("'" + key + "' is missing");
}

}  // namespace gpuio::bench
