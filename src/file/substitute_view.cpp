#include "file/substitute_view.hpp"

#include <strings.h>

#include "device/device.hpp"
#include "layout/datatype.hpp"
#include "support/failure.hpp"

namespace gpuio {
namespace {

#ifdef ROMIO_VERSION
constexpr bool kRomio = true;
#else
constexpr bool kRomio = false;
#endif

MPI_Datatype copy_of(MPI_Datatype type) {
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  check_mpi(PMPI_Type_dup(type, &copy));
  return copy;
}

// Bytes would not shrink with the scalars that they stand for.
bool shrinks_in_file(MPI_Datatype type, const char* datarep) {
  if (strcasecmp(datarep, "external32") != 0) return false;
  const Point size = memory_type(type).signature.size();
  return size.stored != size.packed;
}

}  // namespace

void SubstituteView::apply(MPI_Offset& displacement, MPI_Datatype etype, MPI_Datatype& filetype,
                           const char* datarep) {
  // A tool has passed our own call back to us.
  if (plain_ && filetype == plain_->type.get()) return;
  plain_.reset();
  original_ = OwnedType();
  const bool valid = displacement >= 0 && etype != MPI_DATATYPE_NULL &&
                     filetype != MPI_DATATYPE_NULL && datarep != nullptr;
  if (!kRomio || !valid || !any_driver_loaded() || shrinks_in_file(filetype, datarep)) return;
  auto plain = plain_filetype(filetype);
  if (!plain) return;
  original_ = OwnedType(copy_of(filetype));
  displacement = checked_add(displacement, plain->shift);
  plain_ = std::move(plain);
  filetype = plain_->type.get();
}

void SubstituteView::undo(MPI_Offset& displacement, MPI_Datatype& filetype) const {
  if (!plain_) return;
  const OwnedType replaced(std::exchange(filetype, copy_of(original_.get())));
  displacement -= plain_->shift;
}

}  // namespace gpuio
