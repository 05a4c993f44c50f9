// Values in the one form in which they are hashed and compared, whatever type they came as.
//
// The integer 3, the float 3.0 and the decimal 3.00 all become the same `Value`. Two values of one
// family are equal if and only if they are both strings with equal bytes, or have equal forms,
// words and bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/key_type.h"
#include "bloomline/spec.h"

namespace bloomline {

/// Room for the bytes of values that do not lie in the caller's arrays. It is given out piece by
/// piece, and no piece moves until `clear`.
class Arena {
 public:
  Arena() {}  // NOLINT(modernize-use-equals-default): `Arena{}` must not zero `first_block_`.
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  /// Throws `std::bad_alloc`.
  char* take(size_t bytes) {
    if (bytes > free_.size()) [[unlikely]] {
      grow(bytes);
    }
    char* piece = free_.data();
    free_ = free_.subspan(bytes);
    return piece;
  }

  std::string_view copy(std::string_view bytes) {
    char* piece = take(bytes.size());
    return {piece, bytes.copy(piece, bytes.size())};
  }

  /// Takes back all pieces, and keeps the largest block for the next ones.
  void clear();

 private:
  void grow(size_t bytes);

  std::array<char, 16 << 10> first_block_;  // Enough for a run of everyday keys.
  std::vector<std::unique_ptr<char[]>> more_blocks_;
  std::span<char> last_block_ = first_block_;
  std::span<char> free_ = first_block_;
};

/// Which fields of a `Value` tell it from the others of its family.
enum class Form : uint8_t {
  kNull,
  kSigned,    ///< The word, as an `int64_t`, is the integer or the number of nanoseconds.
  kUnsigned,  ///< The word is the integer, which is 2^63 or more.
  kFloat,     ///< The word is `spec::canonical` of a float that equals no 64-bit integer.
  kWide,      ///< The bytes are a decimal or a time that needs over 64 bits. The word is a digest.
  // Strings, which are their bytes. The three differ only in how they are read as UUIDs or hex.
  kBytes,   ///< Of no stated type, as a `std::string` is.
  kText,    ///< Known to be text.
  kBinary,  ///< Known to be binary.
};

constexpr bool is_string(Form form) { return form >= Form::kBytes; }

/// One cell of a column. By default, a null.
struct Value {
  Form form = Form::kNull;
  /// What the value's own type says of it. The traits of strings come from their column.
  Traits traits = 0;
  uint64_t word = 0;
  std::string_view bytes = {};

  template <std::integral T>
  static Value number(T integer) {
    const uint64_t word = spec::canonical(integer);
    const bool is_huge = std::is_unsigned_v<T> && word >= spec::kSignBit;
    return {is_huge ? Form::kUnsigned : Form::kSigned, trait::kIntegers, word};
  }

  template <std::floating_point T>
  static Value number(T real) {
    const uint64_t bits = spec::bits_of(real);
    if ((bits & ~spec::kSignBit) > spec::kInfinityBits) return nan();
    const Traits traits = trait::kFloats | (spec::is_large_float(real) ? trait::kLargeFloats : 0);
    uint64_t word = 0;
    if (!spec::to_integer(real, word)) return {Form::kFloat, traits, bits ^ spec::kFloatTag};
    const bool is_huge = word >= spec::kSignBit && bits < spec::kSignBit;
    return {is_huge ? Form::kUnsigned : Form::kSigned, traits, word};
  }

  static Value nan() { return {Form::kFloat, 0, spec::kCanonicalNan}; }

  static Value string(Form form, std::string_view bytes) { return {form, 0, 0, bytes}; }

  /// A timestamp since 1970, a duration, or a time since midnight.
  static Value time(__int128_t nanoseconds, Arena& arena) {
    const auto word = static_cast<uint64_t>(nanoseconds);
    if (nanoseconds == static_cast<int64_t>(word)) return {Form::kSigned, 0, word};
    return {Form::kWide, 0, word,
            arena.copy({reinterpret_cast<const char*>(&nanoseconds), sizeof nanoseconds})};
  }

  /// The decimal `unscaled / 10^scale`, where `unscaled` is a little-endian integer in two's
  /// complement, of 1 to 32 bytes, as Arrow stores it.
  static Value decimal(std::string_view unscaled, int32_t scale, Arena& arena);

  /// A decimal from text such as "-1.50" or "15E+3". Throws `ArgumentError` for any other text, and
  /// for over 76 significant digits.
  static Value parse_decimal(std::string_view text, Arena& arena);

  [[nodiscard]] bool is_nan() const { return form == Form::kFloat && word == spec::kCanonicalNan; }
};

/// Which rows of a column to read: `count` rows from `first` on, or those that `picks` lists.
struct Rows {
  size_t first = 0;
  size_t count = 0;
  const uint64_t* picks = nullptr;

  size_t operator[](size_t i) const { return picks != nullptr ? picks[i] : first + i; }
};

/// A short run of one column's values, field by field. It is large, so reuse one on each thread.
struct Values {
  static constexpr size_t kMost = 256;

  Values() {}  // NOLINT(modernize-use-equals-default): `Values{}` must not zero the arrays.

  /// Replaces the content by `value_at(row)` for each of the rows. That may use `arena`.
  template <class ValueAt>
  void fill(Rows rows, const ValueAt& value_at) {
    arena.clear();
    unsigned found_forms = 0;
    Traits found_traits = 0;
    const auto put = [&](size_t i, const Value& value) {
      set(i, value);
      found_forms |= bit_of(value.form);
      found_traits |= value.traits;
    };
    if (rows.picks == nullptr) {
      for (size_t i = 0; i < rows.count; ++i) put(i, value_at(rows.first + i));
    } else {
      for (size_t i = 0; i < rows.count; ++i) put(i, value_at(rows.picks[i]));
    }
    size = rows.count;
    form_bits = found_forms;
    traits = found_traits;
    packed = {};
  }

  Value operator[](size_t i) const { return {forms[i], 0, words[i], bytes[i]}; }

  [[nodiscard]] bool has(Form form) const { return (form_bits & bit_of(form)) != 0; }
  [[nodiscard]] bool has_strings() const { return form_bits >= bit_of(Form::kBytes); }

  /// Leaves `form_bits` and `traits` to the caller.
  void set(size_t i, const Value& value) {
    forms[i] = value.form;
    words[i] = value.word;
    bytes[i] = value.bytes;
  }

  static constexpr unsigned bit_of(Form form) { return 1U << static_cast<unsigned>(form); }

  size_t size = 0;
  unsigned form_bits = 0;  ///< The forms that occur, each by its `bit_of`.
  Traits traits = 0;       ///< Those of all the values.
  /// If it is not empty, this is all the strings, which lie end to end.
  std::string_view packed;
  alignas(64) uint64_t words[kMost];
  // A union, since `std::string_view` would otherwise be zeroed for each run.
  union {
    std::string_view bytes[kMost];
  };
  Form forms[kMost];
  Arena arena;
};

/// What a column's type tells of its values before any is read.
struct Declaration {
  Family family = Family::kNone;
  Traits certain = 0;
  /// Traits that depend on the values, such as whether a float is large.
  Traits possible = 0;

  friend bool operator==(const Declaration&, const Declaration&) = default;
};

inline constexpr Declaration kDeclaredBytes{Family::kBytes};
inline constexpr Declaration kDeclaredText{Family::kBytes, trait::kTypedText};
inline constexpr Declaration kDeclaredBinary{Family::kBytes, 0,
                                             trait::kNonText | trait::kEndsInZero};
inline constexpr Declaration kDeclaredUuids{Family::kUuids};
inline constexpr Declaration kDeclaredIntegers{Family::kNumbers, trait::kIntegers};
inline constexpr Declaration kDeclaredFloats{Family::kNumbers, 0,
                                             trait::kFloats | trait::kLargeFloats};
inline constexpr Declaration kDeclaredDecimals{Family::kNumbers, trait::kIntegers,
                                               trait::kFractions};

/// Values in a layout that `Keys` does not know. See columns.h for ready-made ones.
class Column {
 public:
  virtual ~Column() = default;

  [[nodiscard]] virtual Declaration declaration() const = 0;

  /// Calls `values.fill` for the rows, which are at most `Values::kMost` and never null. It is
  /// called from several threads at once, in any order, and may be called twice for a row.
  virtual void read(Rows rows, Values& values) const = 0;

  /// An optional shortcut for a column whose `read` has to copy. It writes `spec::hash` of the rows
  /// from `first` on, which may include nulls, and returns true.
  [[nodiscard]] virtual bool hash_in_place(size_t /*first*/, uint64_t /*seed*/,
                                           std::span<uint64_t> /*hashes*/) const {
    return false;
  }
};

}  // namespace bloomline
