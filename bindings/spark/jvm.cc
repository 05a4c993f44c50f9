#include "bindings/spark/jvm.h"

#include <exception>
#include <new>
#include <string_view>

namespace bloomline::spark {
namespace {

void check(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_TRUE) throw Error("Java has an exception pending");
}

// Null if the JVM has no memory, in which case it has an exception pending.
jbyteArray try_new_array(JNIEnv* env, std::span<const std::byte> bytes) {
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = env->NewByteArray(size);
  if (array != nullptr) {
    env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  }
  return array;
}

// If a step fails, the JVM's own exception for that is the one that Java sees.
void raise(JNIEnv* env, const char* kind, std::string_view message) {
  jclass library = env->FindClass("bloomline/spark/NativeLibrary");
  if (library == nullptr) return;
  jmethodID failure = env->GetStaticMethodID(library, "failure",
                                             "(Ljava/lang/String;[B)Ljava/lang/RuntimeException;");
  if (failure == nullptr) return;
  jstring name = env->NewStringUTF(kind);
  if (name == nullptr) return;
  jbyteArray text = try_new_array(env, std::as_bytes(std::span(message)));
  if (text == nullptr) return;
  jobject exception = env->CallStaticObjectMethod(library, failure, name, text);
  if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(exception));
}

}  // namespace

void raise_in_java(JNIEnv* env) noexcept {
  if (env->ExceptionCheck() == JNI_TRUE) return;
  try {
    throw;
  } catch (const KeyKindError& error) {
    raise(env, "KEY_KIND", error.what());
  } catch (const ArgumentError& error) {
    raise(env, "ARGUMENT", error.what());
  } catch (const FormatError& error) {
    raise(env, "FORMAT", error.what());
  } catch (const MemoryError& error) {
    raise(env, "MEMORY", error.what());
  } catch (const std::bad_alloc&) {
    raise(env, "MEMORY", "the system refused memory outside the JVM's heap");
  } catch (const std::exception& error) {
    raise(env, "ERROR", error.what());
  } catch (...) {
    raise(env, "ERROR", "an unknown C++ exception");
  }
}

std::string copy_bytes(JNIEnv* env, jbyteArray array, jsize count) {
  if (count == 0) return {};
  std::string bytes(static_cast<size_t>(count), '\0');
  env->GetByteArrayRegion(array, 0, count, reinterpret_cast<jbyte*>(bytes.data()));
  check(env);
  return bytes;
}

std::string copy_bytes(JNIEnv* env, jbyteArray array) {
  return copy_bytes(env, array, env->GetArrayLength(array));
}

std::vector<int32_t> copy_ints(JNIEnv* env, jintArray array) {
  const jsize count = env->GetArrayLength(array);
  std::vector<int32_t> ints(static_cast<size_t>(count));
  env->GetIntArrayRegion(array, 0, count, ints.data());
  check(env);
  return ints;
}

std::vector<int64_t> copy_longs(JNIEnv* env, jlongArray array, size_t count) {
  std::vector<int64_t> longs(count);
  env->GetLongArrayRegion(array, 0, static_cast<jsize>(count), longs.data());
  check(env);
  return longs;
}

jbyteArray new_array(JNIEnv* env, std::span<const std::byte> bytes) {
  jbyteArray array = try_new_array(env, bytes);
  check(env);
  return array;
}

}  // namespace bloomline::spark
