// A transfer between memory and a file that no MPI has opened.
#pragma once

#include "engine/engine.hpp"
#include "memory/buffer.hpp"
#include "policy/route.hpp"
#include "support/hints_file.hpp"

namespace gpuio {

class PlainTransfer {
 public:
  // `places` says where in the file each of the buffer's packed bytes lies. The descriptor
  // stays the caller's, and open until the end.
  PlainTransfer(int descriptor, const char* name, const HintMap& hints, Layout places);

  // Returns once the buffer is free. With write-behind, the engine may still be writing a copy.
  void start(Direction direction, const Buffer& buffer);
  bool done() const;
  void end();  // Waits, and throws a failure of the writing.

 private:
  class Ring;
  class Drain;

  std::string name_;
  Settings settings_;
  Hints hints_;
  Layout places_;
  Volume volume_;
  std::unique_ptr<Descriptor> file_;
  std::unique_ptr<Statistics> statistics_;
  std::vector<Operation::Pointer> drains_;
};

}  // namespace gpuio
