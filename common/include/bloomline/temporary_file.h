// Not for users: a file for data that does not fit in memory.
#pragma once

#include <filesystem>

namespace bloomline {

/// Makes a private file in `folder`, open for reading and writing. It has no name, so it vanishes
/// however the process ends. Returns its descriptor, or -1 with the reason in `errno`.
int create_temporary_file(const std::filesystem::path& folder);

}  // namespace bloomline
