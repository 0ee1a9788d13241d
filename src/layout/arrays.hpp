// The parts of n-dimensional arrays, from the arguments of their MPI constructors.
#pragma once

#include <vector>

#include "layout/datatype.hpp"

namespace gpuio {

Datatype subarray_of(const Datatype& element, const std::vector<Bytes>& arguments);
Datatype darray_of(const Datatype& element, const std::vector<Bytes>& arguments);

}  // namespace gpuio
