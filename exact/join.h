// `isin` and `duplicated` for more distinct keys than the caches hold, with no large table at all.
//
// All keys are sorted into slices. Each thread then has one small table, which it fills with the
// keys of a slice, asks for the queries of that slice, and empties for the next.
#pragma once

#include "exact/bitmap.h"
#include "exact/crew.h"
#include "exact/input.h"

namespace bloomline::exact {

/// Whether a sample suggests so many distinct keys that the calls below beat one large table.
bool has_many_distinct(const Selection& keys, Crew& crew);

/// Sets the bits of the queries that are among the keys.
void find_by_slices(const Selection& queries, const Selection& keys, Bitmap& hits, Crew& crew);

/// Sets the bits of the keys that equal an earlier one.
void find_repeats_by_slices(const Selection& keys, Bitmap& repeats, Crew& crew);

}  // namespace bloomline::exact
