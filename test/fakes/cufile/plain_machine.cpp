// Shows NVIDIA's libcufile two things that a container lacks and that it cannot do without: a list
// of kernel modules, here empty, and the disk's udev record, which TEST_UDEV_RECORD names.
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

namespace {

const char* stand_in_for(const char* path) {
  const std::string_view name = path;
  if (name == "/proc/modules") return "/dev/null";
  return name.rfind("/run/udev/data/", 0) == 0 ? std::getenv("TEST_UDEV_RECORD") : path;
}

template <class Result, class Argument>
Result redirected(const char* function, const char* path, Argument argument) {
  return reinterpret_cast<Result (*)(const char*, Argument)>(dlsym(RTLD_NEXT, function))(
      stand_in_for(path), argument);
}

}  // namespace

// Under other names, since the C library's headers have their own idea of these functions' types.
void* open_stream(const char* path, const char* mode) __asm__("fopen");
void* open_large_stream(const char* path, const char* mode) __asm__("fopen64");
int check_access(const char* path, int mode) __asm__("access");

void* open_stream(const char* path, const char* mode) {
  return redirected<void*>("fopen", path, mode);
}
void* open_large_stream(const char* path, const char* mode) {
  return redirected<void*>("fopen64", path, mode);
}
int check_access(const char* path, int mode) { return redirected<int>("access", path, mode); }
