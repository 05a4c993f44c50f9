// Keys of any type as strings of bytes, which are equal if and only if the keys are.
//
// A key of one column of strings (bytes, text, UUIDs or hex) is that string. Any other key is its
// parts, each after a byte that tells its form. docs/exact.md has the layout, which saved sets use.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/batch.h"
#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline {

/// The longest encoded key. Tables refuse a longer one with an `ArgumentError`.
inline constexpr size_t kMostKeyBytes = 0xfffffffe;

/// Encodes runs of keys. It is large, so reuse one on each thread.
class KeyEncoder {
 public:
  /// Encodes up to `Values::kMost` rows. In the result, key i is `bytes[i]`, unless `forms[i]` is
  /// `Form::kNull`, and `hash_values` can hash it. It is good until the next call. The batch must
  /// not be keys that `lacks_values()`.
  const Values& encode(const Batch& batch, Rows rows);

  /// Whether the last result lies in the batch's own arrays, and so is good for as long as they
  /// are.
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }

  /// Sets `keys` to those of a whole batch, with a null as the empty string. Their bytes lie in the
  /// batch's own arrays or in `arena`.
  void encode_all(const Batch& batch, Arena& arena, std::span<std::string_view> keys);

 private:
  std::span<const std::unique_ptr<Values>> read_parts(const Batch& batch, Rows rows);

  Values keys_;
  Arena joined_bytes_;
  std::vector<std::unique_ptr<Values>> parts_;
  bool is_borrowed_ = false;
};

inline constexpr size_t kEncodedWordBytes = 1 + sizeof(uint64_t);

/// Encodes a key that is one integer or float, in `kEncodedWordBytes` bytes at `out`.
inline std::string_view encode_word(const Value& value, char* out) {
  out[0] = static_cast<char>(value.form);
  std::memcpy(out + 1, &value.word, sizeof value.word);
  return {out, kEncodedWordBytes};
}

/// Whether `key` has the layout of an encoded key of this type.
bool is_encoded_key(std::string_view key, const KeyType& type);

/// Whether keys that were encoded under type `from` need `reencode` before they are compared with
/// keys of type `to`, where `to` is `from` combined with a later type. That is needed only if a
/// column had nothing but NaN, and `to` makes it text, say, or part of a longer key. Its NaNs then
/// become nulls.
bool needs_reencoding(const KeyType& from, const KeyType& to);

/// The key under type `to`, or nothing if it is now null. Distinct keys may become equal.
std::optional<std::string> reencode(std::string_view key, const KeyType& from, const KeyType& to);

}  // namespace bloomline
