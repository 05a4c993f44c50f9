// The native methods of MappedFilter.java.

#include <filesystem>
#include <utility>
#include <variant>
#include <vector>

#include "bindings/spark/jvm.h"
#include "bindings/spark/key_batch.h"
#include "bloomline/growing_filter.h"
#include "bloomline_spark_MappedFilter.h"

using namespace bloomline;
using namespace bloomline::spark;

namespace {

AnyFilter map_file(JNIEnv* env, jbyteArray path) {
  return map_any_filter(format::Reader(std::filesystem::path(copy_bytes(env, path))));
}

// Answers for a batch, or for one key. One integer or plain text skips the set-up of a batch.
class MappedFilter {
 public:
  MappedFilter(AnyFilter filter, Layout layout)
      : filter_(std::move(filter)), layout_(std::move(layout)) {
    const KeyType held = std::visit([](const auto& any) { return any.key_type(); }, filter_);
    check_layout(layout_, held);
    is_plain_text_ = layout_[0].encoding == Encoding::kText && held.takes_as_is(KeyKind::kBytes);
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }

  [[nodiscard]] bool contains_word(int64_t word) const {
    if (layout_[0].encoding == Encoding::kIntegers) return contains_plain(word);
    return contains(EncodedColumn(layout_[0], {&word, 1}, {}).keys());
  }

  [[nodiscard]] bool contains_bytes(std::string_view bytes) const {
    if (is_plain_text_) return contains_plain(bytes);
    const int64_t place = std::ssize(bytes);
    return contains(EncodedColumn(layout_[0], {&place, 1}, bytes).keys());
  }

  void contains(const Keys& keys, Flags answers) const {
    std::visit([&](const auto& any) { any.contains(keys, answers, {.threads = 1}); }, filter_);
  }

 private:
  [[nodiscard]] bool contains(const Keys& key) const {
    return std::visit([&](const auto& any) { return any.count(key, {.threads = 1}) > 0; }, filter_);
  }

  template <class T>
  [[nodiscard]] bool contains_plain(T key) const {
    return std::visit([&](const auto& any) { return any.contains(key); }, filter_);
  }

  AnyFilter filter_;
  Layout layout_;
  bool is_plain_text_;
};

}  // namespace

void Java_bloomline_spark_MappedFilter_verify(JNIEnv* env, jclass /*unused*/, jbyteArray path) {
  guarded(env, [&] { map_file(env, path); });
}

jlong Java_bloomline_spark_MappedFilter_open(JNIEnv* env, jclass /*unused*/, jbyteArray path,
                                             jintArray layout) {
  return guarded(env, [&] {
    return to_handle(
        std::make_unique<MappedFilter>(map_file(env, path), parse_layout(copy_ints(env, layout))));
  });
}

void Java_bloomline_spark_MappedFilter_close(JNIEnv* env, jclass /*unused*/, jlong handle) {
  guarded(env, [&] { destroy<MappedFilter>(handle); });
}

jboolean Java_bloomline_spark_MappedFilter_containsWord(JNIEnv* env, jobject /*unused*/,
                                                        jlong handle, jlong word) {
  return guarded(env, [&] { return from_handle<MappedFilter>(handle).contains_word(word); });
}

jboolean Java_bloomline_spark_MappedFilter_containsBytes(JNIEnv* env, jobject /*unused*/,
                                                         jlong handle, jbyteArray bytes,
                                                         jint byte_count) {
  return guarded(env, [&] {
    return from_handle<MappedFilter>(handle).contains_bytes(copy_bytes(env, bytes, byte_count));
  });
}

void Java_bloomline_spark_MappedFilter_containsBatch(JNIEnv* env, jobject /*unused*/, jlong handle,
                                                     jlongArray words, jint capacity, jint size,
                                                     jbyteArray bytes, jint byte_count,
                                                     jbooleanArray is_present) {
  guarded(env, [&] {
    const auto& filter = from_handle<MappedFilter>(handle);
    const Layout& layout = filter.layout();
    const std::vector own_words = copy_longs(env, words, KeyBatch::word_count(layout, capacity));
    const std::string own_bytes = copy_bytes(env, bytes, byte_count);
    const KeyBatch batch(layout, own_words, capacity, size, own_bytes);
    std::vector<jboolean> answers(size);
    filter.contains(batch.keys(), answers);
    env->SetBooleanArrayRegion(is_present, 0, size, answers.data());
  });
}
