// Keys in the notation of tests/data/vectors.txt, which that file explains.
#pragma once

#include <bloomline/bloomline.h>

#include <bit>
#include <list>
#include <memory>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

namespace bloomline::test {

inline uint64_t hex(const std::string& digits) { return std::stoull(digits, nullptr, 16); }
inline uint32_t decimal(const std::string& digits) { return std::stoul(digits); }
inline std::string after_colon(const std::string& field) {
  return field.substr(field.find(':') + 1);
}

using PlainKey = std::variant<int64_t, uint64_t, float, double, std::string>;

/// A number or a string.
inline PlainKey parse_key(const std::string& field) {
  std::string value = after_colon(field);
  if (field.starts_with("int:-")) return int64_t{std::stoll(value)};
  if (field.starts_with("int:")) return uint64_t{std::stoull(value)};
  if (field.starts_with("f32:")) return std::bit_cast<float>(static_cast<uint32_t>(hex(value)));
  if (field.starts_with("f64:")) return std::bit_cast<double>(hex(value));
  if (field.starts_with("bytes:")) {
    std::string bytes(decimal(value), '\0');
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
    return bytes;
  }
  for (size_t at = 0; field.starts_with("quoted:") && at < value.size(); ++at) {
    if (value[at] == '%') value.replace(at, 3, 1, static_cast<char>(hex(value.substr(at + 1, 2))));
  }
  return value;
}

/// A batch in which one key of any type is repeated.
class WrittenKeys {
 public:
  WrittenKeys(const std::string& key, size_t copies) : copies_(copies) {
    std::istringstream parts(key);
    for (std::string part; std::getline(parts, part, '|');) {
      columns_.push_back(column(part));
      key_type_.push_back(part.starts_with("hex:")    ? Family::kHex
                          : part.starts_with("uuid:") ? Family::kUuids
                                                      : Family::kNone);
    }
  }

  operator Keys() const { return Keys::compound(columns_); }

  /// Those of a filter for such keys, with the text options that the bits of `text` give.
  [[nodiscard]] KeyOptions options(unsigned text) const {
    return {(text & 1) != 0, (text & 2) != 0, key_type_};
  }

 private:
  template <class T>
  const std::vector<T>& repeated(const T& value) {
    const auto array = std::make_shared<std::vector<T>>(copies_, value);
    arrays_.push_back(array);
    return *array;
  }

  Keys column(const std::string& part) {
    const std::string value = after_colon(part);
    if (part == "null") return Keys::nulls(copies_);
    if (part.starts_with("time:")) {
      const std::string count = after_colon(value);
      return Keys::times(static_cast<Family>(decimal(value)), repeated<int64_t>(std::stoll(count)),
                         std::chrono::nanoseconds(std::stoll(after_colon(count))));
    }
    if (part.starts_with("decimal:")) {
      ColumnBuffer& buffer = buffers_.emplace_back();
      while (buffer.size() < copies_) {
        buffer.push({Family::kNumbers}, Value::parse_decimal(value, buffer.arena()));
      }
      return buffer.keys();
    }
    return std::visit([&](const auto& key) { return Keys(repeated(key)); }, parse_key(part));
  }

  size_t copies_;
  std::vector<std::shared_ptr<void>> arrays_;
  std::list<ColumnBuffer> buffers_;
  std::vector<Keys> columns_;
  std::vector<Family> key_type_;
};

}  // namespace bloomline::test
