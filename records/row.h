// No CSV library is used, since those give decoded fields, in one stream. The program prints each
// record's own bytes, and parses blocks on several threads, so it must know where records end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "bloomline/records/options.h"

namespace bloomline::records {

struct Dialect {
  char separator = ',';
  Quoting quoting = Quoting::kAlways;
  /// Whether spaces after a separator belong to it, as in "a, b".
  bool is_spaced = false;
};

/// A field as it stands in the text, less the quotes around it.
struct Field {
  std::string_view text;
  bool is_quoted = false;
  bool has_doubled_quotes = false;

  /// Writes the value to `out`, which has room for `text`, and returns it.
  std::string_view unescape(char* out) const {
    size_t size = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      out[size++] = text[i];
      if (has_doubled_quotes && text[i] == '"') ++i;
    }
    return {out, size};
  }
};

/// Walks the fields of the row at the start of a text. As in RFC 4180, a field in quotes may hold
/// separators, line ends and doubled quotes. A quote anywhere but at a field's start is plain text.
class Row {
 public:
  enum class State {
    kMoreFields,
    kComplete,
    kIncomplete,      ///< The text ends first.
    kTextAfterQuote,  ///< A closing quote is followed by neither a separator nor a line end.
  };

  Row(std::string_view text, Dialect dialect)
      : next_(text.data()), end_(text.data() + text.size()), dialect_(dialect) {
    find_line_end();
  }

  /// For a caller that knows where the first line ends, or where the whole row does.
  Row(std::string_view text, Dialect dialect, const char* line_feed)
      : next_(text.data()),
        end_(text.data() + text.size()),
        line_end_(line_feed),
        dialect_(dialect) {}

  [[nodiscard]] State state() const { return state_; }
  /// Where the row ends, once it is complete; if it is malformed, where its last line does.
  [[nodiscard]] const char* end() const { return line_end_ + 1; }

  /// Call while there are more fields.
  Field next() {
    if (*next_ == '"' && dialect_.quoting != Quoting::kNever) return quoted();
    const char* start = next_;
    const char* stop = find(start, line_end_, dialect_.separator);
    if (stop == line_end_ && stop > start && stop[-1] == '\r') --stop;
    end_field(stop);
    return {{start, stop}};
  }

 private:
  static const char* find(const char* from, const char* to, char wanted) {
    const void* found = std::memchr(from, wanted, to - from);
    return found != nullptr ? static_cast<const char*>(found) : to;
  }

  void find_line_end() {
    line_end_ = find(next_, end_, '\n');
    if (line_end_ == end_) state_ = State::kIncomplete;
  }

  Field quoted() {
    const char* start = next_ + 1;
    bool has_doubled_quotes = false;
    const char* quote = find(start, end_, '"');
    for (; end_ - quote > 1 && quote[1] == '"'; quote = find(quote + 2, end_, '"')) {
      has_doubled_quotes = true;
    }
    next_ = quote;
    if (quote > line_end_) find_line_end();
    if (state_ != State::kIncomplete) end_field(quote + 1);
    return {{start, quote}, true, has_doubled_quotes};
  }

  void end_field(const char* stop) {
    next_ = stop + 1;
    if (*stop == dialect_.separator) {
      while (dialect_.is_spaced && *next_ == ' ') ++next_;
      return;
    }
    const bool ends_line = stop == line_end_ || (*stop == '\r' && stop + 1 == line_end_);
    state_ = ends_line ? State::kComplete : State::kTextAfterQuote;
  }

  const char* next_;
  const char* end_;
  const char* line_end_ = nullptr;  // The first line feed from `next_` on.
  Dialect dialect_;
  State state_ = State::kMoreFields;
};

}  // namespace bloomline::records
