// The native methods of PartialFilter.java and FilterWriter.java.

#include <fcntl.h>

#include <utility>

#include "bindings/spark/jvm.h"
#include "bindings/spark/key_batch.h"
#include "bloomline/envelope.h"
#include "bloomline/filter.h"
#include "bloomline_spark_FilterWriter.h"
#include "bloomline_spark_PartialFilter.h"

using namespace bloomline;
using namespace bloomline::spark;

namespace {

// A filter's description is a saved file without a body.
jbyteArray to_description(JNIEnv* env, const Parameters& parameters, const KeyType& key_type) {
  std::vector<std::byte> bytes(format::body_offset(key_type));
  format::write({format::Content::kFilter, key_type, parameters}, {}, bytes);
  return new_array(env, bytes);
}

// Of a description, or of a whole saved filter.
format::Header header_of(JNIEnv* env, jbyteArray saved) {
  const std::string bytes = copy_bytes(env, saved);
  return format::Reader(std::as_bytes(std::span(bytes))).header();
}

struct PartialFilter {
  Filter filter;
  Layout layout;
};

struct FilterWriter {
  FilterWriter(const std::string& path, format::Header described)
      : header(std::move(described)),
        file(File::open(path, O_WRONLY | O_TRUNC)),
        writer(file, header.key_type) {}

  format::Header header;
  File file;
  format::Writer writer;
};

std::span<const std::byte> bits_of(jlong handle) {
  return std::as_bytes(from_handle<PartialFilter>(handle).filter.lines());
}

}  // namespace

void Java_bloomline_spark_PartialFilter_checkLayout(JNIEnv* env, jclass /*unused*/,
                                                    jbyteArray model, jintArray layout) {
  guarded(env, [&] {
    check_layout(parse_layout(copy_ints(env, layout)), header_of(env, model).key_type);
  });
}

jbyteArray Java_bloomline_spark_PartialFilter_resize(JNIEnv* env, jclass /*unused*/,
                                                     jbyteArray model, jlong capacity) {
  return guarded(env, [&] {
    const format::Header header = header_of(env, model);
    const Sizing sizing{.capacity = static_cast<uint64_t>(capacity),
                        .fpr = header.parameters.fpr,
                        .seed = header.parameters.shape.seed};
    return to_description(env, choose_parameters(sizing), header.key_type);
  });
}

jbyteArray Java_bloomline_spark_PartialFilter_combine(JNIEnv* env, jclass /*unused*/,
                                                      jbyteArray description, jbyteArray other) {
  return guarded(env, [&] {
    const format::Header header = header_of(env, description);
    const KeyType both = combine(header.key_type, header_of(env, other).key_type);
    return to_description(env, header.parameters, both);
  });
}

jlong Java_bloomline_spark_PartialFilter_size(JNIEnv* env, jclass /*unused*/,
                                              jbyteArray description) {
  return guarded(env, [&] {
    return static_cast<jlong>(size_in_bytes(header_of(env, description).parameters.shape));
  });
}

jlong Java_bloomline_spark_PartialFilter_open(JNIEnv* env, jclass /*unused*/,
                                              jbyteArray description, jintArray layout) {
  return guarded(env, [&] {
    const format::Header header = header_of(env, description);
    return to_handle(std::make_unique<PartialFilter>(PartialFilter{
        Filter::like(header.parameters, header.key_type), parse_layout(copy_ints(env, layout))}));
  });
}

void Java_bloomline_spark_PartialFilter_add(JNIEnv* env, jclass /*unused*/, jlong handle,
                                            jlongArray words, jint capacity, jint size,
                                            jbyteArray bytes, jint byte_count) {
  guarded(env, [&] {
    auto& [filter, layout] = from_handle<PartialFilter>(handle);
    const std::vector own_words = copy_longs(env, words, KeyBatch::word_count(layout, capacity));
    const std::string own_bytes = copy_bytes(env, bytes, byte_count);
    const KeyBatch batch(layout, own_words, capacity, size, own_bytes);
    filter.add(batch.keys(), {.threads = 1, .allow_overfill = true});
  });
}

jbyteArray Java_bloomline_spark_PartialFilter_description(JNIEnv* env, jclass /*unused*/,
                                                          jlong handle) {
  return guarded(env, [&] {
    const Filter& filter = from_handle<PartialFilter>(handle).filter;
    return to_description(env, filter.parameters(), filter.key_type());
  });
}

jlong Java_bloomline_spark_PartialFilter_checksum(JNIEnv* env, jclass /*unused*/, jlong handle) {
  return guarded(env, [&] {
    const std::span bits = bits_of(handle);
    const std::string_view text(reinterpret_cast<const char*>(bits.data()), bits.size());
    return static_cast<jlong>(spec::hash(text, /*seed=*/0));
  });
}

jbyteArray Java_bloomline_spark_PartialFilter_bits(JNIEnv* env, jclass /*unused*/, jlong handle,
                                                   jlong offset, jint size) {
  return guarded(env, [&] {
    const std::span bits = bits_of(handle);
    if (offset < 0 || size < 0 || offset > std::ssize(bits) - size) {
      throw ArgumentError("a piece lies outside its filter");
    }
    return new_array(env, bits.subspan(offset, size));
  });
}

void Java_bloomline_spark_PartialFilter_close(JNIEnv* env, jclass /*unused*/, jlong handle) {
  guarded(env, [&] { destroy<PartialFilter>(handle); });
}

jlong Java_bloomline_spark_FilterWriter_open(JNIEnv* env, jclass /*unused*/, jbyteArray path,
                                             jbyteArray description) {
  return guarded(env, [&] {
    return to_handle(
        std::make_unique<FilterWriter>(copy_bytes(env, path), header_of(env, description)));
  });
}

void Java_bloomline_spark_FilterWriter_append(JNIEnv* env, jclass /*unused*/, jlong handle,
                                              jbyteArray bits) {
  guarded(env, [&] {
    const std::string bytes = copy_bytes(env, bits);
    from_handle<FilterWriter>(handle).writer.append(std::as_bytes(std::span(bytes)));
  });
}

void Java_bloomline_spark_FilterWriter_finish(JNIEnv* env, jclass /*unused*/, jlong handle) {
  guarded(env, [&] {
    auto& [header, file, writer] = from_handle<FilterWriter>(handle);
    writer.finish(header);
  });
}

void Java_bloomline_spark_FilterWriter_close(JNIEnv* env, jclass /*unused*/, jlong handle) {
  guarded(env, [&] { destroy<FilterWriter>(handle); });
}
