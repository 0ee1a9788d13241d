#pragma once

#include <mpi.h>

#include <vector>

#include "support/bytes.hpp"

namespace gpuio {

// Whether the handle is one that is never freed: named, or from MPI_Type_create_f90_*.
bool is_predefined(MPI_Datatype type);

// A datatype handle that is freed, unless it is predefined.
class OwnedType {
 public:
  explicit OwnedType(MPI_Datatype type = MPI_DATATYPE_NULL) : type_(type) {}
  OwnedType(OwnedType&& other) noexcept : type_(other.type_) { other.type_ = MPI_DATATYPE_NULL; }
  OwnedType& operator=(OwnedType&& other) noexcept {
    std::swap(type_, other.type_);
    return *this;
  }
  ~OwnedType();

  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_;
};

// The call that made a datatype. MPI sorts its arguments into three arrays by their C types,
// differently for the large-count constructors; here they are back in the order of the call.
struct Contents {
  explicit Contents(MPI_Datatype type);

  int combiner = MPI_COMBINER_NAMED;
  bool large_counts = false;
  std::vector<Bytes> arguments;
  std::vector<OwnedType> types;
};

}  // namespace gpuio
