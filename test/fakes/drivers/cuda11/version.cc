// Linked in place of cuda/since_12.cc and cuda/batch.cc, this makes a CUDA 11.4 driver.
#include "cuda/driver.h"

int softgpu::cuda::driver_version() { return 11040; }
