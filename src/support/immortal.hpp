#pragma once

namespace gpuio {

// The process's one T. It is never destroyed: drivers may not be called after main, and
// applications do I/O from exit handlers.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace gpuio
