// Compiled once for each flavour of the library.
namespace softgpu::hip {

int rocm() { return SOFTGPU_ROCM; }

}  // namespace softgpu::hip
