// Where the answers to a batch of keys go.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <vector>

namespace bloomline {

template <class Range, class Element = std::ranges::range_reference_t<Range>>
concept FlagArray = std::ranges::contiguous_range<Range> &&
    (std::same_as<Element, bool&> || std::same_as<Element, uint8_t&>);

/// Room for one answer for each key: an array of `bool`, or of bytes that get 0 or 1.
class Flags {
 public:
  template <FlagArray Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): Flags itself is no FlagArray.
  Flags(Range&& flags)
      : bytes_(reinterpret_cast<uint8_t*>(std::ranges::data(flags)), std::ranges::size(flags)) {}

  [[nodiscard]] std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> bytes_;
};

/// The form in which a backend writes its answers. They are always counted.
struct Answers {
  enum class Form { kCountOnly, kFlags, kBitmap };

  Form form = Form::kCountOnly;
  uint8_t* bytes = nullptr;

  /// `bytes` as the room for the answers to `key_count` keys. Throws `ArgumentError` if too small.
  static Answers checked(Form form, std::span<uint8_t> bytes, size_t key_count) {
    const size_t needed = form == Form::kBitmap ? (key_count + 7) / 8 : key_count;
    if (bytes.size() < needed) throw_no_room(key_count, needed, bytes.size());
    return {form, bytes.data()};
  }

 private:
  [[noreturn]] static void throw_no_room(size_t key_count, size_t needed, size_t room);
};

/// The positions of the hits. `query` fills a bitmap of the answers, and returns their number.
std::vector<uint64_t> hit_indices(size_t key_count,
                                  const std::function<size_t(std::span<uint8_t>)>& query);

}  // namespace bloomline
