// Taking all the keys of a pass through a table, by whichever way is fastest.
#pragma once

#include "exact/bitmap.h"
#include "exact/pass.h"
#include "exact/round.h"
#include "exact/store.h"
#include "exact/table.h"

namespace bloomline::exact {

/// Marks the keys by whether the table has them.
void find_all(Pass& pass, const Table& table, Marks marks);

/// Inserts the keys, and grows the table as it goes. If it throws, some of the keys are in.
void insert_in_rounds(Pass& pass, Table& table, Store& store, StringStorage storage, Marks marks);

}  // namespace bloomline::exact
