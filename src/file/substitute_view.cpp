#include "file/substitute_view.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "device/device.hpp"
#include "layout/datatype.hpp"
#include "support/failure.hpp"

namespace gpuio {
namespace {

bool has_romio() {
#if defined(ROMIO_VERSION)
  return true;
#elif defined(MPI_ABI_VERSION)
  // The standard ABI's header is the same for every MPI.
  static const bool is_mpich = [] {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> name{};
    int length = 0;
    PMPI_Get_library_version(name.data(), &length);
    return std::string_view(name.data()).rfind("Open MPI", 0) != 0;
  }();
  return is_mpich;
#else
  return false;
#endif
}

static_assert(static_cast<int>(Representation::float32_be) == GPUIO_FLOAT32_BE);

MPI_Datatype copy_of(MPI_Datatype type) {
  if (!is_predefined(type)) check_mpi(PMPI_Type_dup(type, &type));
  return type;
}

}  // namespace

void SubstituteView::apply(gpuio_view& view) {
  plain_ = false;
  if (view.representation != GPUIO_UNKNOWN_REPRESENTATION) substitute(view);
  mpi_converts_ = view.representation != GPUIO_NATIVE;
  if (view.representation == GPUIO_EXTERNAL32 && any_driver_loaded())
    stored_as_ = Representation::external32;
  plain_ = is_gapless(view.filetype);
}

void SubstituteView::substitute(gpuio_view& view) {
  if (view.etype == MPI_DATATYPE_NULL || view.filetype == MPI_DATATYPE_NULL) return;
  const auto representation = static_cast<Representation>(view.representation);
  if (is_float32(representation)) return take_over(view, representation);
  if (!has_romio() || view.displacement < 0) return;
  if (representation == Representation::external32 && !any_driver_loaded()) return;

  const Point etype = memory_type(view.etype).signature.size();
  const bool shrinking =
      representation == Representation::external32 && etype.stored != etype.packed;
  const bool keeps_etype = !shrinking && romio_flattens(view.etype);
  if (keeps_etype && romio_flattens(view.filetype)) return;
  const Datatype filetype =
      decode(view.filetype, shrinking ? representation : Representation::native);
  // An overlapping or invalid filetype is left for the MPI to judge.
  auto plain = filetype.layout.ascending() ? plain_filetype(filetype) : std::nullopt;
  if (!plain) return;
  replace(view, std::move(plain), keeps_etype ? 0 : shrinking ? etype.stored : etype.packed);
  shrinks_ = shrinking;
}

void SubstituteView::take_over(gpuio_view& view, Representation own) {
  const Datatype filetype = decode(view.filetype, own);
  auto plain = plain_filetype(filetype);
  const bool movable = view.displacement >= 0 || (plain && plain->shift == 0);
  if (filetype.layout.size() > 0 && (!plain || !movable)) {
    return warn_once(
        "gpuio_float32 is refused for a view with a negative displacement, or with "
        "MPI_DISPLACEMENT_CURRENT and a filetype that starts with a hole");
  }
  replace(view, std::move(plain), decode(view.etype, own).layout.size());
  view.representation = GPUIO_NATIVE;
  own_ = own;
  shrinks_ = true;
}

// With no filetype, or an etype of no size, that one stays. If this throws, `view` is unchanged.
void SubstituteView::replace(gpuio_view& view, std::optional<PlainFiletype> filetype,
                             Bytes etype_size) {
  SubstituteView made;
  made.filetype_ = std::move(filetype);
  made.etype_ = plain_filetype({Layout::run(etype_size), {0, etype_size}, {}});
  made.original_filetype_ = OwnedType(copy_of(view.filetype));
  made.original_etype_ = OwnedType(copy_of(view.etype));
  if (made.filetype_) {
    view.displacement = checked_add(view.displacement, made.filetype_->shift);
    view.filetype = made.filetype_->type.get();
  }
  if (made.etype_) view.etype = made.etype_->type.get();
  *this = std::move(made);
}

void SubstituteView::undo(gpuio_view& view) const {
  if (!filetype_ && !own_) return;
  const OwnedType filetype(std::exchange(view.filetype, copy_of(original_filetype_.get())));
  const OwnedType etype(std::exchange(view.etype, copy_of(original_etype_.get())));
  if (filetype_) view.displacement -= filetype_->shift;
  if (own_) view.representation = static_cast<int>(*own_);
}

}  // namespace gpuio
