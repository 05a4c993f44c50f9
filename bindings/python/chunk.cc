#include "bindings/python/chunk.h"

#include <algorithm>
#include <vector>

#include "bloomline/columns.h"

namespace bloomline::python {
namespace {

void copy_column(const Keys& column, ColumnBuffer& copy) {
  const Declaration declared = column.declaration();
  Values values;
  for (size_t first = 0; first < column.size(); first += Values::kMost) {
    column.read({first, std::min(Values::kMost, column.size() - first)}, values);
    const ColumnType type{declared.family, static_cast<Traits>(declared.certain | values.traits)};
    for (size_t i = 0; i < values.size; ++i) {
      const Form form = values.forms[i];
      if (form == Form::kNull) {
        copy.push_null();
        continue;
      }
      const bool has_bytes = form == Form::kWide || is_string(form);
      copy.push(type, {form, 0, is_string(form) ? 0 : values.words[i],
                       has_bytes ? copy.arena().copy(values.bytes[i]) : std::string_view()});
    }
  }
}

struct Copy {
  std::vector<ColumnBuffer> buffers;
  std::vector<Keys> columns;
};

}  // namespace

Chunk copy_of(const Keys& keys) {
  Copy copy{std::vector<ColumnBuffer>(keys.columns().size()), {}};
  for (size_t i = 0; i < copy.buffers.size(); ++i) {
    copy_column(keys.columns()[i], copy.buffers[i]);
    copy.columns.push_back(copy.buffers[i].keys());
  }
  return make_chunk(std::move(copy), [](const Copy& kept) { return Keys::compound(kept.columns); });
}

}  // namespace bloomline::python
