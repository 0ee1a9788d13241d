#include "file/substitute_view.hpp"

#include <utility>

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
  if (!is_predefined(type)) check_mpi(PMPI_Type_dup(type, &type));
  return type;
}

}  // namespace

void SubstituteView::apply(gpuio_view& view) {
  const bool valid = view.displacement >= 0 && view.etype != MPI_DATATYPE_NULL &&
                     view.filetype != MPI_DATATYPE_NULL;
  if (!kRomio || !valid || !any_driver_loaded()) return;

  const Point etype = memory_type(view.etype).signature.size();
  const bool shrinking = view.external32 != 0 && etype.stored != etype.packed;
  const bool keeps_etype = !shrinking && romio_flattens(view.etype);
  if (keeps_etype && romio_flattens(view.filetype)) return;
  SubstituteView made;
  made.filetype_ = plain_filetype(
      decode(view.filetype, shrinking ? Representation::external32 : Representation::native));
  if (!made.filetype_) return;
  const Bytes size = shrinking ? etype.stored : etype.packed;
  if (!keeps_etype) made.etype_ = plain_filetype({Layout::run(size), {0, size}, {}});
  made.shrinks_ = shrinking;
  made.original_filetype_ = OwnedType(copy_of(view.filetype));
  made.original_etype_ = OwnedType(copy_of(view.etype));

  view.displacement = checked_add(view.displacement, made.filetype_->shift);
  view.filetype = made.filetype_->type.get();
  if (made.etype_) view.etype = made.etype_->type.get();
  if (shrinking) any_shrinks_ = true;
  *this = std::move(made);
}

void SubstituteView::undo(gpuio_view& view) const {
  if (!filetype_) return;
  const OwnedType filetype(std::exchange(view.filetype, copy_of(original_filetype_.get())));
  const OwnedType etype(std::exchange(view.etype, copy_of(original_etype_.get())));
  view.displacement -= filetype_->shift;
}

}  // namespace gpuio
