// DuckDB's C extension API, with ownership and errors as C++ has them.
#pragma once

#include <duckdb_extension.h>

#include <exception>
#include <memory>
#include <string>
#include <type_traits>

// Each duckdb_* name is a macro for an entry of this table, which DuckDB fills when it loads us.
DUCKDB_EXTENSION_EXTERN

namespace bloomline::duckdb {

template <class Handle>
struct Destroy {
  void (*destroy)(Handle*);
  void operator()(Handle handle) const { destroy(&handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

/// Takes over a handle, given the function of DuckDB's that destroys it.
template <class Handle>
Owned<Handle> own(Handle handle, void (*destroy)(Handle*)) {
  return {handle, {destroy}};
}

using Type = Owned<duckdb_logical_type>;

inline Type own(duckdb_logical_type type) { return own(type, duckdb_destroy_logical_type); }
inline Type make_type(duckdb_type id) { return own(duckdb_create_logical_type(id)); }

/// Takes over a string that DuckDB allocated.
inline auto own(char* text) { return std::unique_ptr<char, void (*)(void*)>(text, duckdb_free); }

/// For comparing names, since SQL ignores their case.
inline std::string lower_case(std::string name) {
  for (char& letter : name) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return name;
}

/// For DuckDB to call on an object that it was given from `new`.
template <class T>
void destroy(void* object) {
  delete static_cast<T*>(object);
}

/// The body of every callback runs in this, since no exception may reach DuckDB. It becomes the
/// query's error instead.
template <class Info, class Body>
void guarded(Info info, void (*set_error)(Info, const char*), const Body& body) noexcept {
  try {
    body();
  } catch (const std::exception& error) {
    set_error(info, error.what());
  } catch (...) {
    set_error(info, "Bloomline met an exception of an unknown type");
  }
}

}  // namespace bloomline::duckdb
