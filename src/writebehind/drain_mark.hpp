#pragma once

#include "store/volume.hpp"

namespace gpuio {

// Tells the other processes of this node that a closed file is still being written. It is a lock on
// one byte of a folder that they all have, so it ends with the process and needs no lock on the
// file's own file system.
class DrainMark {
 public:
  explicit DrainMark(const FileIdentity& file);
  DrainMark(const DrainMark&) = delete;
  DrainMark& operator=(const DrainMark&) = delete;
  ~DrainMark();

  bool held() const { return number_ >= 0; }

  // Returns when no process of this user on the node has marked the file.
  static void wait_for(const char* name);

 private:
  int number_;
};

}  // namespace gpuio
