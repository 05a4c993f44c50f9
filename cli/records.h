// The library that reads and writes records, whose names the program uses as its own.
#pragma once

#include <bloomline/records.h>

namespace bloomline::cli {

using namespace records;  // NOLINT(google-build-using-namespace)

}  // namespace bloomline::cli
