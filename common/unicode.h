// White space, as Unicode defines it.
#pragma once

#include <string_view>

namespace bloomline::unicode {

/// The text without the white space at its ends. Bytes that are not UTF-8 stay as they are.
std::string_view trim(std::string_view text);

}  // namespace bloomline::unicode
