// Boost's set at its best: compiled for this processor, reserved ahead, and asked by string views.
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <type_traits>

#include "bench/exact/cases.h"

namespace bloomline::bench {
namespace {

struct StringHash : boost::hash<std::string_view> {
  using is_transparent = void;
  using is_avalanching = std::true_type;
};

}  // namespace

template <class Key>
SetCalls<Key> boost_set() {
  using Set =
      std::conditional_t<std::is_integral_v<Key>, boost::unordered_flat_set<Key>,
                         boost::unordered_flat_set<std::string, StringHash, std::equal_to<>>>;
  const auto set = std::make_shared<Set>();
  return {.clear = [set] { *set = Set(); },
          .add =
              [set](std::span<const Key> keys) {
                set->reserve(keys.size());
                for (const Key& key : keys) set->insert(key);
              },
          .contains =
              [set](std::span<const Key> queries, std::span<uint8_t> hits) {
                const Set& members = *set;
                for (size_t i = 0; i < queries.size(); ++i) hits[i] = members.contains(queries[i]);
              }};
}

template SetCalls<int64_t> boost_set();
template SetCalls<std::string_view> boost_set();

}  // namespace bloomline::bench
