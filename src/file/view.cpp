#include "file/view.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// A wrong block shifts those after it, so a few probes across one filetype and into the next
// find it.
bool is_misplaced(const View& view, const MpiFile& file) {
  constexpr Bytes kProbes = 16;
  const Bytes etypes = view.filetype.layout.size() / view.etype_size;
  if (etypes == 0) return false;
  const Layout places = view.places(2 * view.filetype.layout.size());
  const auto differs = [&](Bytes index) {
    return file.byte_offset(index) != places.offset_of(index * view.etype_size);
  };
  if (differs(etypes) || differs(etypes - 1)) return true;
  // Each probe scans the MPI's flat list, so a long one gets fewer.
  const Bytes probes = view.filetype.layout.runs() > 100'000 ? 2 : kProbes;
  for (Bytes index = 0; index < etypes - 1; index += divide_up(etypes, probes)) {
    if (differs(index)) return true;
  }
  return false;
}

}  // namespace

View View::of(const MpiFile& file, bool sequential, std::optional<Representation> own) {
  const MpiFile::ViewTypes types = file.view();
  const auto representation =
      types.external32 ? Representation::external32 : Representation::native;
  const Datatype etype = decode(types.etype.get(), representation);
  View view;
  view.displacement = types.displacement;
  view.etype_size = std::max<Bytes>(etype.layout.size(), 1);
  view.etype_has_holes = !etype.layout.contiguous();
  view.filetype = decode(types.filetype.get(), representation);
  view.representation = own.value_or(representation);
  view.exact_counts = is_predefined(types.filetype.get());
  view.misplaced = etype.layout.size() != etype.signature.size().packed ||
                   (!sequential && is_misplaced(view, file));
  return view;
}

Layout View::places(Bytes size) const {
  if (size == 0) return {};
  return filetype.times(divide_up(size, filetype.layout.size())).shifted(displacement);
}

}  // namespace gpuio
