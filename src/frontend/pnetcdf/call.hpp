// Any of PnetCDF's data calls, as its arguments.
#pragma once

#include <mpi.h>

#include "support/function_ref.hpp"

namespace gpuio::pnetcdf {

enum class Verb { put, get, iput, iget, bput, mput, mget };
enum class Form { var, var1, vara, vars, varm, varn, vard };

struct Call {
  Verb verb;
  bool collective;
  int ncid;
  int* request;

  bool reads() const { return verb == Verb::get || verb == Verb::iget || verb == Verb::mget; }
  bool multiple() const { return verb == Verb::mput || verb == Verb::mget; }
};

// Which part of a variable. A form leaves what it does not have null.
struct Region {
  Form form;
  const MPI_Offset* start = nullptr;
  const MPI_Offset* count = nullptr;
  const MPI_Offset* stride = nullptr;
  const MPI_Offset* imap = nullptr;
  int num = 0;
  MPI_Offset* const* starts = nullptr;
  MPI_Offset* const* counts = nullptr;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
};

// The count of a typed call: as many elements as the region has.
constexpr MPI_Offset kImpliedCount = -1;

struct Data {
  const void* address;
  MPI_Offset count;
  MPI_Datatype type;
  bool typed;
};

struct Access {
  int varid;
  Region region;
  Data data;
};

// The arguments of mput and mget. A typed call has `type`, and a flexible one the two arrays.
struct Accesses {
  int size;
  const int* varids;
  Form form;
  MPI_Offset* const* starts;
  MPI_Offset* const* counts;
  MPI_Offset* const* strides;
  MPI_Offset* const* imaps;
  const void* const* addresses;
  const MPI_Offset* bufcounts;
  const MPI_Datatype* buftypes;
  MPI_Datatype type;
};

// Makes the application's own call.
using AsGiven = FunctionRef<int()>;

int serve(const Call& call, const Access& access, AsGiven as_given);
int serve(const Call& call, const Accesses& accesses, AsGiven as_given);

}  // namespace gpuio::pnetcdf
