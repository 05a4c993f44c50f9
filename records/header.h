// Finding the header of CSV or TSV.
//
// The header is the first row that is neither blank nor a title. A title is a row of one field, or
// one padded with empty fields, above a fuller row. Where that leaves doubt, the user is asked.
#pragma once

#include <string>

#include "records/layout.h"

namespace bloomline::records {

/// Takes the titles and the header off a stream that is not blank, unless its keys are whole rows
/// or it has no header. Throws if the header lacks a column or is in doubt.
Opening open_table(Stream& stream, const InputOptions& options, Format format,
                   const std::string& name);

/// Throws if the first lines of a list of keys hold a separator or a column's name, or if one of
/// them is in double quotes.
void check_is_list(Stream& stream, const InputOptions& options, const std::string& name);

}  // namespace bloomline::records
