#include "cli/key_arguments.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bloomline::cli {
namespace {

struct Choice {
  std::string_view name;
  Notation notation;
  ColumnType type;  // As far as it is known before a value is read.
};

constexpr std::array kChoices{
    Choice{"text", Notation::kText, {Family::kBytes}},
    Choice{"int", Notation::kInteger, {Family::kNumbers, trait::kIntegers}},
    Choice{"decimal", Notation::kDecimal, {Family::kNumbers, trait::kIntegers}},
    Choice{"hex", Notation::kHex, {Family::kHex}},
    Choice{"uuid", Notation::kUuid, {Family::kUuids}},
    Choice{"date", Notation::kTime, {}},
    Choice{"time", Notation::kTime, {}},
};

ColumnType type_of(Notation notation) {
  const auto* choice = std::ranges::find(kChoices, notation, &Choice::notation);
  return choice != kChoices.end() ? choice->type : ColumnType{};
}

Notation notation_for(ColumnType held) {
  if (held.is_undecided() || held.family == Family::kBytes) return Notation::kText;
  if (held.parses_text()) return held.family == Family::kHex ? Notation::kHex : Notation::kUuid;
  if (held.family == Family::kDurations) {
    throw KeyKindError(
        "the saved keys are durations, which the program cannot read; use Python or C++");
  }
  if (held.family != Family::kNumbers) return Notation::kTime;
  if ((held.traits & trait::kFractions) != 0) return Notation::kDecimal;
  if ((held.traits & trait::kIntegers) == 0) return Notation::kFloat;
  return (held.traits & trait::kFloats) != 0 ? Notation::kIntegerOrFloat : Notation::kInteger;
}

}  // namespace

void KeyArguments::declare(Arguments& arguments, const Argument& raw) {
  const auto set_notations = [&](std::string_view list) {
    for (size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
      comma = list.find(',');
      const auto* choice = std::ranges::find(kChoices, list.substr(0, comma), &Choice::name);
      if (choice == kChoices.end()) return false;
      notations_.push_back(choice->notation);
    }
    return true;
  };
  arguments.parsed(
      "--keys", "TYPE,...", "text, int, decimal, hex, uuid, date or time, one for each column",
      set_notations,
      "Each column's type: text, int, decimal, hex, uuid, date or time (default: as saved)");
  arguments.flag("-i,--ignore-case", text_.ignore_case, "Text keys match in any letter case")
      .excludes(raw);
  arguments.flag("--trim", text_.trim, "White space around a text key does not count")
      .excludes(raw);
}

void KeyArguments::apply(const KeyType* filter, InputOptions& options) const {
  const KeyType held = filter != nullptr ? *filter : KeyType(ColumnType{}, text_);
  if ((text_.ignore_case && !held.text().ignore_case) || (text_.trim && !held.text().trim)) {
    throw KeyKindError(
        "the keys were saved without this --ignore-case or --trim, so some could be missed; leave "
        "the option out, or save the keys anew with it");
  }
  const size_t count = std::max<size_t>(1, options.columns.size());
  if (!notations_.empty() && notations_.size() != count) {
    throw ArgumentError(fmt::format(
        "--keys takes one type for each column, as in int,text, and the key has {}", count));
  }
  if (options.raw && !notations_.empty() && notations_[0] != Notation::kInteger) {
    throw ArgumentError("--raw keys are integers, so no other --keys can go with it");
  }

  std::vector<ColumnType> given;
  for (size_t i = 0; i < count; ++i) {
    const Notation notation = options.raw          ? Notation::kInteger
                              : notations_.empty() ? notation_for(held.column(i))
                                                   : notations_[i];
    options.notations.push_back(notation);
    given.push_back(type_of(notation));
  }
  options.key_type = combine(held, KeyType(given, held.text()));
}

}  // namespace bloomline::cli
