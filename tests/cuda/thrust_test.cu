// The backend from CUDA code: Thrust's vectors as keys, and the view in algorithms and kernels.
#include <thrust/count.h>
#include <thrust/device_vector.h>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using FromCuda = OnTheDevice;

TEST_F(FromCuda, DeviceVectorsAreKeysAndAViewIsAPredicate) {
  const auto keys = random_keys(1000);
  const Filter cpu = Filter::from_keys(std::span(keys).first(500));
  const thrust::device_vector<uint64_t> all(keys.begin(), keys.end());
  thrust::device_vector<uint64_t> some(keys.begin(), keys.begin() + 500);
  thrust::device_vector<bool> hits(all.size());

  DeviceFilter gpu = DeviceFilter::like(cpu.parameters());
  gpu.add(some);
  gpu.contains(all, hits);
  const auto expected = static_cast<ptrdiff_t>(cpu.count(keys));
  EXPECT_EQ(thrust::count(hits.begin(), hits.end(), true), expected);
  EXPECT_EQ(thrust::count_if(all.begin(), all.end(), gpu.view()), expected);
  EXPECT_EQ(gpu.select(all).size(), cpu.count(keys));
}

__global__ void ask(cuda::DeviceView view, uint8_t* answers) {
  answers[0] = view.contains("apple", 5);
  answers[1] = view.contains("pear", 4);
  answers[2] = view.contains(7);
}

TEST_F(FromCuda, AKernelAsksAViewAndAWrongKindIsReported) {
  const DeviceFilter gpu(Filter::from_keys(std::vector<std::string>{"apple"}, 1e-6));
  auto answers = room_for(3);
  ask<<<1, 1>>>(gpu.view(), answers.data().get());
  ASSERT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_THAT(answers.to_host(), testing::ElementsAre(1, 0, 1));
  EXPECT_THROW(gpu.synchronize(), KeyKindError);
}

}  // namespace
}  // namespace bloomline::test
