// The exceptions that Bloomline throws.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace bloomline {

/// The base of all of Bloomline's exceptions.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A parameter is out of range, or two filters differ in shape. Nothing was changed.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A string is not the UUID or the hex key that it should be. Nothing was changed.
class MalformedKeyError : public ArgumentError {
 public:
  MalformedKeyError(const std::string& message, size_t row) : ArgumentError(message), row_(row) {}

  /// The key's position in its batch.
  [[nodiscard]] size_t row() const { return row_; }

 private:
  size_t row_;
};

/// The keys could silently fail to match the ones that the filter holds. Nothing was changed.
class KeyKindError : public Error {
 public:
  using Error::Error;
};

/// The system refused the memory. Nothing was changed.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// The bytes are not a filter, are damaged, or come from a newer release.
class FormatError : public Error {
 public:
  using Error::Error;
};

/// The system failed to open, read or write a file.
class FileError : public Error {
 public:
  /// The message reads "cannot <action> <path>: <reason>".
  FileError(std::string_view action, const std::filesystem::path& path, int error_number)
      : Error("cannot " + std::string(action) + " " + path.string() + ": " +
              std::generic_category().message(error_number)),
        error_number_(error_number) {}

  /// The value of `errno`.
  [[nodiscard]] int error_number() const { return error_number_; }

 private:
  int error_number_;
};

/// The error rate is now over twice the one asked for. The call did finish, and kept every key.
class OverfillError : public Error {
 public:
  OverfillError(const std::string& message, uint64_t needed_capacity, bool saturated)
      : Error(message), needed_capacity_(needed_capacity), saturated_(saturated) {}

  /// A capacity that would hold the keys added so far; a lower bound if `saturated()`.
  [[nodiscard]] uint64_t needed_capacity() const { return needed_capacity_; }
  /// Whether too few bits are left clear to tell how many keys there are.
  [[nodiscard]] bool saturated() const { return saturated_; }

 private:
  uint64_t needed_capacity_;
  bool saturated_;
};

}  // namespace bloomline
