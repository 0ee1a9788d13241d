// What the preloads share.
#ifndef GPUIO_TEST_PRELOAD_INTERPOSE_H_
#define GPUIO_TEST_PRELOAD_INTERPOSE_H_

#include <dlfcn.h>
#include <sys/uio.h>

#include <cstdint>
#include <cstring>

// Declares `next`, the definition that this one hides.
#define PRELOAD_NEXT(name) \
  static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

// Expands WRAP(name, writes, offset, parameters, arguments after the descriptor...) for every call
// that reads or writes. The offset is `at_pointer` for those that take none.
#define PRELOAD_EVERY_TRANSFER(WRAP, at_pointer)          \
  PRELOAD_TRANSFERS(WRAP, at_pointer, read, false, void*) \
  PRELOAD_TRANSFERS(WRAP, at_pointer, write, true, const void*)

#define PRELOAD_TRANSFERS(WRAP, at_pointer, verb, writes, Data)                                   \
  WRAP(verb, writes, at_pointer, (int descriptor, Data data, size_t size), data, size)            \
  WRAP(p##verb, writes, at, (int descriptor, Data data, size_t size, off_t at), data, size, at)   \
  WRAP(p##verb##64, writes, at, (int descriptor, Data data, size_t size, off64_t at), data, size, \
       at)                                                                                        \
  WRAP(verb##v, writes, at_pointer, (int descriptor, const iovec* data, int size), data, size)    \
  WRAP(p##verb##v, writes, at, (int descriptor, const iovec* data, int size, off_t at), data,     \
       size, at)                                                                                  \
  WRAP(p##verb##v64, writes, at, (int descriptor, const iovec* data, int size, off64_t at), data, \
       size, at)

inline int64_t bytes_in(const void*, size_t bytes) { return static_cast<int64_t>(bytes); }

inline int64_t bytes_in(const iovec* pieces, int count) {
  size_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += pieces[i].iov_len;
  return static_cast<int64_t>(bytes);
}

// Whether a return address lies in gpuio, rather than in the MPI or the test.
inline bool is_in_gpuio(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 && std::strstr(found.dli_fname, "/libgpuio") != nullptr;
}

#endif  // GPUIO_TEST_PRELOAD_INTERPOSE_H_
