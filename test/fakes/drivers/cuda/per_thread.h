// Exports the form of a function that CUDA_API_PER_THREAD_DEFAULT_STREAM selects.
#pragma once

#include <tuple>
#include <utility>

#include "cuda/driver.h"

namespace softgpu::cuda {

template <class... Parameters>
std::tuple<Parameters...> parameters_of(CUresult (*)(Parameters...));

template <auto kFunction, size_t kIndex>
using Parameter = std::tuple_element_t<kIndex, decltype(parameters_of(kFunction))>;

template <class Function, class... Arguments>
CUresult with_per_thread_stream(Function function, Arguments... arguments) {
  CUstream previous = std::exchange(default_stream(), CU_STREAM_PER_THREAD);
  const CUresult result = function(arguments...);
  default_stream() = previous;
  return result;
}

}  // namespace softgpu::cuda

#define SOFTGPU_EACH_1(item, f) item(f, 0)
#define SOFTGPU_EACH_2(item, f) SOFTGPU_EACH_1(item, f), item(f, 1)
#define SOFTGPU_EACH_3(item, f) SOFTGPU_EACH_2(item, f), item(f, 2)
#define SOFTGPU_EACH_4(item, f) SOFTGPU_EACH_3(item, f), item(f, 3)
#define SOFTGPU_EACH_5(item, f) SOFTGPU_EACH_4(item, f), item(f, 4)
#define SOFTGPU_EACH_6(item, f) SOFTGPU_EACH_5(item, f), item(f, 5)
#define SOFTGPU_EACH_8(item, f) SOFTGPU_EACH_6(item, f), item(f, 6), item(f, 7)
#define SOFTGPU_EACH_9(item, f) SOFTGPU_EACH_8(item, f), item(f, 8)
#define SOFTGPU_PARAMETER(f, i) Parameter<f, i> argument##i
#define SOFTGPU_ARGUMENT(f, i) argument##i
#define SOFTGPU_JOIN(name, suffix) name##suffix

#define SOFTGPU_PER_THREAD(f, suffix, arity)                                                    \
  SOFTGPU_EXPORT CUresult SOFTGPU_JOIN(f, suffix)(SOFTGPU_EACH_##arity(SOFTGPU_PARAMETER, f)) { \
    return with_per_thread_stream(f, SOFTGPU_EACH_##arity(SOFTGPU_ARGUMENT, f));                \
  }
