// Saving and loading a filter. The file's body is its cache lines; docs/spec.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "bloomline/envelope.h"
#include "bloomline/storage.h"

namespace bloomline::format {

inline uint64_t saved_size(const Ledger& ledger) {
  return body_offset(ledger.key_type()) + size_in_bytes(ledger.shape());
}

/// Replaces the file at `path` atomically. Throws `FileError`.
void save(const Storage& storage, const std::filesystem::path& path);

/// Writes what `save` would to `bytes`, whose size must be `saved_size`.
void write(const Storage& storage, std::span<std::byte> bytes);

// These verify every byte, and throw `FormatError` with the cause. They allocate the filter only
// after checking the header, and the file's size against it.
Storage load(Reader reader);
Storage map(Reader reader);

}  // namespace bloomline::format
