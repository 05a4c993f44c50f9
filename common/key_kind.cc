#include "bloomline/key_kind.h"

#include <array>

#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline {

std::string_view to_string(KeyKind kind) {
  constexpr std::array kNames{"none", "bytes", "integers", "floats", "large floats"};
  return kNames.at(static_cast<size_t>(kind));
}

KeyKind combine(KeyKind held, KeyKind given) {
  if (held == given || given == KeyKind::kNone) return held;
  if (held == KeyKind::kNone) return given;
  if (held == KeyKind::kBytes || given == KeyKind::kBytes) {
    const auto describe = [](KeyKind kind) {
      return kind == KeyKind::kBytes ? "bytes or text" : message("numbers (", to_string(kind), ")");
    };
    throw KeyKindError(message("the filter holds ", describe(held), ", but was given ",
                               describe(given),
                               "; the two never match, so convert one to the other"));
  }
  if (given == KeyKind::kFloats) return held;
  if (held == KeyKind::kFloats) return given;

  const auto describe = [](KeyKind kind) {
    return kind == KeyKind::kIntegers
               ? "integers"
               : "large floats (from 2^53, or 2^24 for 32-bit floats, up to 2^64)";
  };
  throw KeyKindError(message("the filter holds ", describe(held), ", but was given ",
                             describe(given),
                             "; such floats may be rounded integers, which would not match. Keep "
                             "ids as integers throughout (in pandas, as Int64), or make both "
                             "sides floats"));
}

}  // namespace bloomline
