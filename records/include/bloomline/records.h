// Files to columns of values, and back: compression, encodings, lines, CSV, TSV and JSON Lines.
//
// A record is a line, a table's row or a JSON object. Its key is some of its fields, or all of it.
//
//   Input    The files, and how to find the keys in them (`InputOptions`).
//   Block    Some consecutive records of one file, with their keys' columns and hashes.
//   scan     One pass over an input on all cores, which takes each block through some `Step`s.
//   Printer  A scan that ends by writing the records that its steps flagged to an `Output`,
//            or to an `OutputFolder` that has one file for each input.
//
// This prints the rows of a table whose e-mail address may be in a filter:
//
//   const Input input({"people.csv.gz"}, {.columns = {"email"}}, Limits());
//   Output output("members.csv");
//   const Step ask = in_parallel([&](Block& block) { filter.contains(block.keys(), block.flags);
//   }); Printer(&output, Printer::Select::kFlagged).scan(input, {.seed = filter.shape().seed},
//   {ask}); output.commit();
//
// Bad input throws an `Error` that names the file, the line and a remedy. Nothing is printed but
// the records: an `Observer` hears of progress.
#pragma once

#include "bloomline/records/block.h"
#include "bloomline/records/buffer.h"
#include "bloomline/records/input.h"
#include "bloomline/records/limits.h"
#include "bloomline/records/observer.h"
#include "bloomline/records/output.h"
#include "bloomline/records/printer.h"
#include "bloomline/records/scan.h"
#include "bloomline/records/sizes.h"
#include "bloomline/records/spool.h"
#include "bloomline/records/text.h"
