// Case folding and white space, as Unicode 15.0 defines them.
#pragma once

#include <string_view>

#include "bloomline/values.h"

namespace bloomline::unicode {

/// The text without the white space at its ends. Bytes that are not UTF-8 stay as they are.
std::string_view trim(std::string_view text);

/// Replaces each string by its full case folding. Bytes that are not UTF-8 stay as they are.
void fold_case(Values& values);

/// Whether `trim` may change the text, by a look at its two end bytes.
inline bool may_need_trim(std::string_view text) {
  // As signed bytes, ASCII's white space and all that is not ASCII lie at or below the space.
  return !text.empty() && (static_cast<signed char>(text.front()) <= ' ' ||
                           static_cast<signed char>(text.back()) <= ' ');
}

}  // namespace bloomline::unicode
