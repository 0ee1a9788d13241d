#pragma once

#include "frontend/hdf5/selection.hpp"

namespace gpuio::hdf5 {

// A file selection in parts that each fit in a window. The selection outlives it.
class Windows {
 public:
  Windows(const Selection& selection, wrapper::Cutting cutting);

  size_t count() const { return regular() ? parts_.size() : runs_.size(); }
  hsize_t elements(size_t window) const;
  // The window's bytes, among the packed bytes of the whole selection.
  std::vector<gpuio_box> boxes(size_t window, size_t element_size) const;
  // Only if there are several windows.
  Id file_space(size_t window) const;
  // Packed, and shaped like the file's part: HDF5 otherwise maps chunks element by element.
  Id memory_space(size_t window) const;

 private:
  // Elements that follow each other, in a selection that is not regular.
  struct Run {
    hsize_t first;
    hsize_t count;
  };

  bool regular() const { return selection_.kind == Selection::Kind::regular; }
  void cut_irregular(Id space);
  Id select_regular(const wrapper::Part& part) const;

  const Selection& selection_;
  const Library& h5_;
  wrapper::Cutting cutting_;
  std::vector<wrapper::Part> parts_;
  std::vector<Run> runs_;
  std::vector<Id> irregular_;  // Each run's selection, without the shift.
};

}  // namespace gpuio::hdf5
