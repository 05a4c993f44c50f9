// Keys for tests, and the filter that the specification makes of them.
#pragma once

#include <bloomline/bloomline.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace bloomline::test {

/// Distinct and random-looking; the same for the same seed.
inline std::vector<uint64_t> random_keys(size_t count, uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> keys(count);
  for (uint64_t& key : keys) key = random();
  return keys;
}

/// The floats at which `spec::canonical` changes its mind, and their neighbours.
template <std::floating_point T>
std::vector<T> boundary_floats() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> floats;
  for (const T value : {T{0}, T{0.5}, T{1}, T{1.5}, T{0x1p23}, T{0x1p31}, T{0x1p32}, T{0x1p52},
                        T{0x1p53}, T{0x1p63}, T{0x1p64}, Limits::min(), Limits::max(),
                        Limits::infinity(), Limits::quiet_NaN(), Limits::signaling_NaN()}) {
    for (const T near :
         {value, std::nextafter(value, T{0}), std::nextafter(value, Limits::infinity())}) {
      floats.insert(floats.end(), {near, -near});
    }
  }
  return floats;
}

/// Numbers of every magnitude that the type has, or strings of up to 300 bytes.
template <class T>
std::vector<T> varied_keys(size_t count, uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<T> keys;
  if constexpr (std::floating_point<T>) keys = boundary_floats<T>();
  while (keys.size() < count) {
    const int64_t value = static_cast<int64_t>(random()) >> (random() % 64);
    if constexpr (std::same_as<T, std::string>) {
      std::string& text = keys.emplace_back(random() % (value % 4 == 0 ? 300 : 20), '\0');
      for (char& byte : text) byte = static_cast<char>(random());
    } else if constexpr (std::floating_point<T>) {
      keys.push_back(static_cast<T>(value) / static_cast<T>(1 << (random() % 3)));
    } else {
      keys.push_back(static_cast<T>(value));
    }
  }
  std::ranges::shuffle(keys, random);
  keys.resize(count);
  return keys;
}

/// Strings laid end to end.
template <class Offset>
struct Packed {
  explicit Packed(std::span<const std::string> strings) {
    for (const std::string& text : strings) {
      bytes += text;
      offsets.push_back(static_cast<Offset>(bytes.size()));
    }
  }

  [[nodiscard]] Keys keys() const { return Keys::packed(offsets, bytes); }

  std::vector<Offset> offsets{0};
  std::string bytes;
};

/// The keys `make(first_key)`, `make(first_key + 1)` and so on. They take no memory.
template <class Make>
struct Sequence : KeySource {
  Sequence(Make make_key, uint64_t first_key) : make(std::move(make_key)), start(first_key) {}
  [[nodiscard]] KeyKind kind() const override { return kind_of(make(0)); }
  void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const noexcept override {
    for (uint64_t& hash : hashes) hash = spec::hash(make(start + first++), seed);
  }
  Make make;
  uint64_t start;
};

/// A filter of exactly this shape, which never counts as overfilled.
inline Filter filter_of_shape(const Shape& shape) {
  return Filter::like(Parameters{.shape = shape, .capacity = UINT64_MAX, .fpr = 1 - 0x1p-53});
}

/// The specification's own functions, key by key.
class Reference {
 public:
  explicit Reference(const Shape& shape) : shape_(shape), lines_(shape.line_count) {}

  /// Returns whether the key was absent.
  template <Key T>
  bool add(const T& key) {
    const bool is_new = !contains(key);
    spec::add(lines_.data(), shape_, spec::hash(key, shape_.seed));
    return is_new;
  }

  template <Key T>
  [[nodiscard]] bool contains(const T& key) const {
    return spec::contains(lines_.data(), shape_, spec::hash(key, shape_.seed));
  }

  [[nodiscard]] bool has_lines(std::span<const Line> lines) const {
    return lines.size() == lines_.size() &&
           std::memcmp(lines.data(), lines_.data(), lines.size_bytes()) == 0;
  }

 private:
  Shape shape_;
  std::vector<Line> lines_;
};

inline bool bit_at(std::span<const uint8_t> bitmap, size_t i) {
  return (bitmap[i / 8] >> (i % 8) & 1) != 0;
}

}  // namespace bloomline::test
