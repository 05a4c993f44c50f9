// Not for users: building the text of an error.
#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace bloomline {

/// The parts, printed one after another.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

}  // namespace bloomline
