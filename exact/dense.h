// Exact answers for integers that lie close together, as ids do: one bit for each possible key.
#pragma once

#include "exact/bitmap.h"
#include "exact/crew.h"
#include "exact/input.h"

namespace bloomline::exact {

/// If the keys are such integers, sets the bits of the queries that are among them, and returns
/// true. Otherwise it returns false, usually after reading a few keys.
bool find_if_dense(const Input& queries, const Input& keys, Bitmap& hits, Crew& crew);

}  // namespace bloomline::exact
