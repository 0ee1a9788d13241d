// Defines an MPI function under both of its names, since Fortran bindings call the PMPI_ one.
#ifndef GPUIO_TEST_MIRROR_INTERPOSE_H_
#define GPUIO_TEST_MIRROR_INTERPOSE_H_

#include <dlfcn.h>
#include <mpi.h>

namespace mirror {

// Calls made from below, by gpuio or by the MPI, are not the application's.
class Nesting {
 public:
  Nesting() { ++depth; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth; }

  bool outermost() const { return depth == 1; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace mirror

// In the body, `next` is the next definition of the same name.
#define MIRROR_DEFINE(name, parameters, arguments, ...)             \
  MIRROR_DEFINE_ONE(MPI_##name, parameters, arguments, __VA_ARGS__) \
  MIRROR_DEFINE_ONE(PMPI_##name, parameters, arguments, __VA_ARGS__)
#define MIRROR_DEFINE_ONE(symbol, parameters, arguments, ...)                                \
  extern "C" int symbol parameters {                                                         \
    static const auto next = reinterpret_cast<decltype(&symbol)>(dlsym(RTLD_NEXT, #symbol)); \
    const mirror::Nesting nesting;                                                           \
    return nesting.outermost() ? (__VA_ARGS__) : next arguments;                             \
  }

#endif  // GPUIO_TEST_MIRROR_INTERPOSE_H_
