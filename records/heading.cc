#include "bloomline/records/heading.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

using Kind = Heading::Kind;

// Whether a record is one value, with no header above it and no columns to mix up.
bool is_list(const Heading& heading) {
  return heading.kind == Kind::kLines || (heading.kind > Kind::kTable && !heading.separator);
}

bool agree(const Heading& first, const Heading& second) {
  if (is_list(first) && is_list(second)) return true;
  if (first.kind != second.kind || first.separator != second.separator) return false;
  // A header that is a record is dropped as a repeat only if it is the very same.
  if (first.kind == Kind::kWholeRows) return first.names == second.names;
  return first.kind != Kind::kTable ||
         std::ranges::equal(first.names, second.names, equal_ignoring_case);
}

}  // namespace

std::string describe(const Heading& heading) {
  if (!heading.is_table())
    return heading.kind == Kind::kLines ? "has plain lines" : "is JSON Lines";
  return fmt::format(
      "{} {}{}", heading.kind == Kind::kTable ? "has the columns" : "starts with",
      list_of(heading.names),
      heading.separator ? fmt::format(" (separated by {:?})", *heading.separator) : "");
}

void check_agreement(const Heading& first, std::string_view first_name, const Heading& second,
                     std::string_view second_name) {
  if (first.kind == Kind::kNothing || second.kind == Kind::kNothing || agree(first, second)) return;
  const bool may_lack_headers = first.is_header_assumed || second.is_header_assumed;
  throw Error(fmt::format(
      "{} {}, but {} {}, so their records cannot go into one output; --output-dir gives each file "
      "its own{}",
      first_name, describe(first), second_name, describe(second),
      may_lack_headers ? ". If they have no headers, give --no-header or --format lines" : ""));
}

}  // namespace bloomline::records
