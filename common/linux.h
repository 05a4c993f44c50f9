// The calls that only Linux has. On other systems each one does nothing, and says so.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>

#include "bloomline/file.h"

namespace bloomline {

/// The number of cores that this process may run on, or 0 if that is unknown.
unsigned allowed_cores();

/// The size of the cache at level 2 or 3, as the C library has it from the processor, or 0.
uint64_t reported_cache_bytes(unsigned level);

/// Asks for huge pages in a block that starts and ends at their borders.
void advise_huge_pages(void* start, size_t bytes);

/// Opens a new file in `folder` that has no name, and so leaves nothing behind if the process is
/// killed. `flags` are those of `open`, where `O_EXCL` means that the file will never get a name.
/// Returns -1 where the system cannot make such a file, or could not name it later.
int create_nameless(const std::filesystem::path& folder, int flags, mode_t mode);

/// Gives a name to a file from `create_nameless`. Returns what `linkat` does.
int name_nameless(int descriptor, const std::filesystem::path& name);

/// Copies the extended attributes of `from`, as far as this process may read and set them.
void copy_attributes(const std::filesystem::path& from, const File& to);

/// Gives `to` the access control list of `from`, and with it the mode. If the two files differ in
/// group, the list is narrowed so that nobody gains by that. Returns false if `from` has no list,
/// and then `to` loses any that it inherited from its folder.
bool copy_access_list(const std::filesystem::path& from, const File& to, bool same_group);

}  // namespace bloomline
