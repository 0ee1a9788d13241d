// The C library's calls that could replace or delete the last good checkpoint while the next one is
// still being written behind.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <initializer_list>

#include "frontend/pmpi/handles.hpp"

namespace {

struct Name {
  int at;
  const char* path;
  int removes = 0;
};

bool may_change(std::initializer_list<Name> names) {
  const int before = errno;
  for (const Name& name : names) {
    if (gpuio::pmpi::in_mpis_close) break;
    if ((errno = gpuio_core_wait_for_folder(name.at, name.path, name.removes)) != 0) return false;
  }
  errno = before;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define GUARD(name, parameters, arguments, ...)                                            \
  extern "C" __attribute__((visibility("default"))) int name parameters noexcept {         \
    static const auto next = reinterpret_cast<int(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    return may_change({__VA_ARGS__}) ? next arguments : -1;                                \
  }

GUARD(rename, (const char* from, const char* to), (from, to), {AT_FDCWD, from}, {AT_FDCWD, to})
GUARD(renameat, (int from_at, const char* from, int to_at, const char* to),
      (from_at, from, to_at, to), {from_at, from}, {to_at, to})
GUARD(renameat2, (int from_at, const char* from, int to_at, const char* to, unsigned flags),
      (from_at, from, to_at, to, flags), {from_at, from}, {to_at, to})
GUARD(link, (const char* from, const char* to), (from, to), {AT_FDCWD, from}, {AT_FDCWD, to})
GUARD(linkat, (int from_at, const char* from, int to_at, const char* to, int flags),
      (from_at, from, to_at, to, flags), {from_at, from}, {to_at, to})
GUARD(symlink, (const char* target, const char* path), (target, path), {AT_FDCWD, path},
      {AT_FDCWD, target})
GUARD(symlinkat, (const char* target, int at, const char* path), (target, at, path), {at, path},
      {at, target})
GUARD(unlink, (const char* path), (path), {AT_FDCWD, path, 1})
GUARD(unlinkat, (int at, const char* path, int flags), (at, path, flags), {at, path, 1})
GUARD(remove, (const char* path), (path), {AT_FDCWD, path, 1})
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
