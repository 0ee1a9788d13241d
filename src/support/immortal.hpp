#pragma once

#include <new>

namespace gpuio {

// The process's one T. It is never destroyed: drivers may not be called after main, and
// applications do I/O from exit handlers.
template <class T>
T& immortal() {
  alignas(T) static unsigned char room[sizeof(T)];  // So that the first use needs no memory.
  static T* const instance = new (room) T;
  return *instance;
}

}  // namespace gpuio
