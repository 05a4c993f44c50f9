#include "cuda/arguments.h"

#include <string_view>

#include "bloomline/batch.h"
#include "bloomline/message.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {
namespace {

void check_address(std::string_view what, const void* address, size_t alignment, int device) {
  const cudaPointerAttributes place = locate(address);
  if (place.type == cudaMemoryTypeUnregistered) {
    throw ArgumentError(message(what,
                                " are not in GPU memory; copy them there, or use the calls "
                                "that take host arrays"));
  }
  if (place.type == cudaMemoryTypeDevice && place.device != device) {
    throw ArgumentError(message(what, " are on GPU ", place.device, ", but the filter is on GPU ",
                                device, "; copy one to the other's"));
  }
  if (reinterpret_cast<uintptr_t>(address) % alignment != 0) {
    throw ArgumentError(message(what, " must start at a multiple of ", alignment, " bytes"));
  }
}

}  // namespace

DeviceKeys DeviceKeys::with_validity(DeviceSpan<const uint8_t> bitmap, size_t first_bit) const {
  check_validity_size(size(), bitmap.size(), first_bit);
  Layout layout = layout_;
  layout.validity = bitmap.get();
  layout.first_bit = first_bit;
  return DeviceKeys(layout);
}

void check_keys(const DeviceBatch& keys, int device, uint64_t seed) {
  if (keys.encoding == DeviceKeys::Encoding::kHash) {
    // Reuse the host's checks of seed and kind, by running them on one dummy hash.
    const uint64_t any_hash = 0;
    const Keys on_host = Keys::hashed({&any_hash, 1}, keys.hash_seed, keys.kind);
    const Batch batch(on_host, {}, Batch::Use::kQuery);
    const BatchHasher checked(batch, seed);
  }
  if (keys.size == 0) return;
  check_address("the keys", keys.elements, keys.element_bytes, device);
  if (keys.byte_count > 0) check_address("the strings' bytes", keys.bytes, 1, device);
  if (keys.validity != nullptr) check_address("the validity bits", keys.validity, 1, device);
}

Answers checked_answers(bloomline::Answers::Form form, DeviceSpan<uint8_t> room, size_t key_count,
                        int device) {
  uint8_t* bytes = bloomline::Answers::checked(form, {room.get(), room.size()}, key_count).bytes;
  if (key_count > 0) check_address("the answers", bytes, 1, device);
  return answers_in(form, bytes);
}

}  // namespace bloomline::cuda
