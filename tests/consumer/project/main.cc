#include <bloomline/bloomline.h>

#include <vector>

#ifdef WITH_CUDA
#include <bloomline/cuda.h>
#endif

int main() {
  const std::vector<int> keys{2, 3, 5, 7};
  const std::vector<int> queries{1, 2, 3, 4};
  const auto filter = bloomline::Filter::from_keys(keys, 1e-9);
#ifdef WITH_CUDA
  if (bloomline::cuda::available() && bloomline::cuda::DeviceFilter(filter).count(queries) != 2) {
    return 1;
  }
#endif
  return filter.count(queries) == 2 ? 0 : 1;
}
