// What every native method needs: arrays, handles, and a way for errors to reach Java.
//
// Arrays are copied and not pinned, since a pinned one holds up the garbage collector for all
// tasks.
#pragma once

#include <jni.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bloomline/errors.h"

namespace bloomline::spark {

/// Raises in Java the C++ exception that is being handled, unless Java has one pending.
void raise_in_java(JNIEnv* env) noexcept;

/// Runs the body of a native method. A C++ exception that left one would end the JVM.
template <class Body>
auto guarded(JNIEnv* env, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    raise_in_java(env);
    return decltype(body())();
  }
}

// These throw if the JVM fails them, as it does for a `count` past the array's end.
std::string copy_bytes(JNIEnv* env, jbyteArray array, jsize count);
std::string copy_bytes(JNIEnv* env, jbyteArray array);
std::vector<int32_t> copy_ints(JNIEnv* env, jintArray array);
std::vector<int64_t> copy_longs(JNIEnv* env, jlongArray array, size_t count);
jbyteArray new_array(JNIEnv* env, std::span<const std::byte> bytes);

/// Hands an object to Java, which must pass the handle to `destroy` in the end.
template <class T>
jlong to_handle(std::unique_ptr<T> object) {
  return reinterpret_cast<jlong>(object.release());
}

/// Java sets a handle to 0 when it destroys the object. That throws `Error`.
template <class T>
T& from_handle(jlong handle) {
  if (handle == 0) throw Error("the filter was used after its task ended");
  return *reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr): Java has no pointers.
}

template <class T>
void destroy(jlong handle) {
  if (handle != 0) delete &from_handle<T>(handle);
}

}  // namespace bloomline::spark
