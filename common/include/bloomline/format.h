// The saved form of a filter: a 64-byte header, then the lines. docs/spec.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "bloomline/storage.h"

namespace bloomline::format {

inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kHeaderBytes = 64;

constexpr uint64_t saved_size(const Shape& shape) { return kHeaderBytes + size_in_bytes(shape); }

/// Replaces the file at `path` atomically. Throws `FileError`.
void save(const Storage& storage, const std::filesystem::path& path);

/// Writes what `save` would to `bytes`, whose size must be `saved_size`.
void write(const Storage& storage, std::span<std::byte> bytes);

// These verify every byte, and throw `FormatError` with the cause. Nothing is allocated for the
// lines until the header is found sound and the size matches it.
Storage load(const std::filesystem::path& path);
Storage map(const std::filesystem::path& path);
Storage read(std::span<const std::byte> bytes);

}  // namespace bloomline::format
