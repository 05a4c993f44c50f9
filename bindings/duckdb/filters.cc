#include "bindings/duckdb/filters.h"

#include <algorithm>
#include <span>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"

namespace bloomline::duckdb {
namespace {

// A query may scan a whole table of filters and need each just once. So a thread keeps only this
// many bytes of filters that it has used once. One that is used again stays until the query ends.
constexpr size_t kMostUsedOnceBytes = size_t{64} << 20;

void write_identity(std::string& identity, std::string_view start, uint64_t size) {
  identity = start.substr(0, format::kHeaderBytes);
  identity.append(reinterpret_cast<const char*>(&size), sizeof size);
}

// A file read through DuckDB, which applies its own settings to the path.
class HostFile {
 public:
  HostFile(duckdb_file_system system, std::string_view path) : path_(path) {
    if (path.find('\0') != std::string_view::npos) {
      throw ArgumentError(message("the path ", excerpt_of(path),
                                  " has a zero byte; pass a filter's bytes as a BLOB"));
    }
    const auto options = own(duckdb_create_file_open_options(), duckdb_destroy_file_open_options);
    duckdb_file_open_options_set_flag(options.get(), DUCKDB_FILE_FLAG_READ, true);
    duckdb_file_handle handle = nullptr;
    if (duckdb_file_system_open(system, path_.c_str(), options.get(), &handle) == DuckDBError) {
      fail(duckdb_file_system_error_data(system));
    }
    handle_ = own(handle, duckdb_destroy_file_handle);
  }

  [[nodiscard]] uint64_t size() const { return checked(duckdb_file_handle_size(handle_.get())); }

  // Returns the number of bytes read, which is less than asked only at the end of the file.
  [[nodiscard]] size_t read(std::span<std::byte> bytes) const {
    size_t done = 0;
    while (done < bytes.size()) {
      const std::span rest = bytes.subspan(done);
      const size_t got = checked(duckdb_file_handle_read(handle_.get(), rest.data(), rest.size()));
      if (got == 0) break;
      done += got;
    }
    return done;
  }

  // A reader of the whole file, given the `header` that was read already. If the header were read
  // again, a file that was overwritten meanwhile could be shared under its old identity.
  [[nodiscard]] format::Reader reader(std::span<const std::byte> header) const {
    const auto source = [this, header](std::span<std::byte> bytes) mutable {
      const size_t count = std::min(header.size(), bytes.size());
      std::ranges::copy(header.first(count), bytes.begin());
      header = header.subspan(count);
      return count + read(bytes.subspan(count));
    };
    return {source, size(), path_};
  }

 private:
  [[nodiscard]] uint64_t checked(int64_t result) const {
    if (result < 0) fail(duckdb_file_handle_error_data(handle_.get()));
    return result;
  }

  [[noreturn]] void fail(duckdb_error_data data) const {
    const auto error = own(data, duckdb_destroy_error_data);
    const char* reason = duckdb_error_data_message(error.get());
    throw Error(message("cannot read ", path_, ": ", reason != nullptr ? reason : "unknown cause"));
  }

  std::string path_;
  Owned<duckdb_file_handle> handle_;
};

}  // namespace

std::shared_ptr<SharedFilters::Slot> SharedFilters::slot_for(const std::string& identity) {
  const std::lock_guard lock(mutex_);
  if (slots_.size() > 2 * size_after_sweep_) {
    std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep_ = slots_.size();
  }
  std::weak_ptr<Slot>& known = slots_[identity];
  std::shared_ptr slot = known.lock();
  if (!slot) known = slot = std::make_shared<Slot>();
  return slot;
}

std::shared_ptr<const AnyFilter> SharedFilters::get(const std::string& identity,
                                                    const std::function<AnyFilter()>& load) {
  const std::shared_ptr slot = slot_for(identity);
  const std::lock_guard lock(slot->loading);
  if (!slot->filter) slot->filter = load();
  return {slot, &*slot->filter};
}

QueryFilters::QueryFilters(Source source, std::shared_ptr<SharedFilters> shared,
                           duckdb_client_context context)
    : source_(source),
      shared_(std::move(shared)),
      file_system_(
          own(duckdb_client_context_get_file_system(context), duckdb_destroy_file_system)) {}

QueryFilters::Entry& QueryFilters::find(std::string_view argument) {
  if (source_ == Source::kPaths) {
    name_ = argument;
  } else {
    write_identity(name_, argument, argument.size());
  }
  return entries_[name_];
}

const AnyFilter& QueryFilters::use(Entry& entry, std::string_view argument) {
  if (!entry.filter) load(entry, argument);
  if (++entry.uses == 1) {
    drop_oldest_used_once();
    used_once_.push_back(&entry);
    used_once_bytes_ += entry.bytes;
  }
  return *entry.filter;
}

void QueryFilters::load(Entry& entry, std::string_view argument) {
  std::string identity;
  if (source_ == Source::kBlobs) {
    entry.bytes = argument.size();
    write_identity(identity, argument, entry.bytes);
    entry.filter = shared_->get(identity, [&] {
      return load_any_filter(format::Reader(std::as_bytes(std::span(argument)), "the BLOB"));
    });
    return;
  }
  const HostFile file(file_system_.get(), argument);
  std::string header(format::kHeaderBytes, '\0');
  header.resize(file.read(std::as_writable_bytes(std::span(header))));
  entry.bytes = file.size();
  write_identity(identity, header, entry.bytes);
  entry.filter = shared_->get(
      identity, [&] { return load_any_filter(file.reader(std::as_bytes(std::span(header)))); });
}

void QueryFilters::drop_oldest_used_once() {
  for (; used_once_bytes_ > kMostUsedOnceBytes; used_once_.pop_front()) {
    Entry& oldest = *used_once_.front();
    used_once_bytes_ -= oldest.bytes;
    if (oldest.uses == 1) oldest.filter.reset();
  }
}

}  // namespace bloomline::duckdb
