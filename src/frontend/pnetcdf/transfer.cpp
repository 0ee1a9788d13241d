#include "frontend/pnetcdf/transfer.hpp"

#include "frontend/pnetcdf/element.hpp"

namespace gpuio::pnetcdf {
namespace {

const void* first_byte(const void* address, MPI_Datatype type) {
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  PMPI_Type_get_true_extent_x(type, &lower, &extent);
  return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) + lower);
}

void check_reach(const Slab& slab, const MPI_Offset* imap, MPI_Offset elements) {
  for (size_t i = 0; i < slab.count.size(); ++i) {
    const MPI_Offset reach = wrapper::times(imap[i], slab.count[i] - 1);
    if (reach < 0 || reach >= elements)
      throw Failure(NC_EINVAL, "the imap reaches outside the elements of the buffer's datatype");
    elements -= reach;
  }
}

bool on_device(const Data& data) {
  if (!data.typed && data.type != MPI_DATATYPE_NULL) {
    if (data.count == 0 || size_of(data.type) == 0) return false;
    if (data.count > 0 && !is_predefined(data.type)) {
      std::optional<Failure> failure;
      bool found = false;
      wrapper::attempt(failure, [&] {
        const wrapper::Memory memory(data.address, data.count, data.type);
        found = gpuio_core_buffer_on_device(memory.handle()) != 0;
      });
      if (!failure) return found;
      if (failure->status == NC_ENOMEM) throw Failure(*failure);
      if (wrapper::on_device(first_byte(data.address, data.type))) return true;
    }
  }
  return wrapper::on_device(data.address);
}

}  // namespace

bool on_device(const Access& access, wrapper::Indices& indices) {
  const Region& region = access.region;
  for (const MPI_Offset* array : {region.start, region.count, region.stride, region.imap})
    indices.check(array);
  for (MPI_Offset* const* list : {region.starts, region.counts}) {
    indices.check(list);
    for (int i = 0; list != nullptr && i < region.num; ++i) indices.check(list[i]);
  }
  return on_device(access.data);
}

Transfer::Transfer(const Access& access, Selection selected)
    : varid(access.varid), region(access.region), selection(std::move(selected)) {
  const Data& data = access.data;
  const bool native = data.type == MPI_DATATYPE_NULL;
  const MPI_Datatype type = native ? native_type(selection.type) : data.type;
  const bool implied = native || data.count == kImpliedCount;
  const bool predefined = data.typed || is_predefined(type);
  if (implied ? !predefined : data.count < 0)
    throw Failure(NC_EINVAL, "the buffer's count is negative");
  const MPI_Offset count = implied ? selection.elements : data.count;

  const Element found = predefined ? Element{type, true} : element_of(type);
  element = found.type;
  const MPI_Offset width = size_of(element);
  const MPI_Offset bytes = wrapper::times(count, predefined ? width : size_of(type));
  if (bytes / width != selection.elements) {
    const std::string text = "the buffer has " + std::to_string(bytes / width) +
                             " elements, and the request " + std::to_string(selection.elements);
    throw Failure(NC_EIOMISMATCH, text.c_str());
  }
  const MPI_Datatype stored = native_type(selection.type);
  const bool narrows = element == MPI_DOUBLE && stored == MPI_FLOAT;
  // Some builds of PnetCDF leave a value that is out of range alone.
  elements = {static_cast<wrapper::Index>(width), static_cast<wrapper::Index>(size_of(stored)),
              narrows ? wrapper::Conversion::narrow_in_range : wrapper::Conversion::none,
              element != stored && !narrows};

  if (region.imap == nullptr || selection.elements == 1) {
    predefined ? memory.emplace(data.address, bytes) : memory.emplace(data.address, count, type);
  } else if (found.plain) {
    memory.emplace(data.address, selection.slab->mapped(region.imap, width));
  } else {
    // The imap then picks among the datatype's packed elements.
    check_reach(*selection.slab, region.imap, selection.elements);
    const wrapper::Memory packed(data.address, count, type);
    std::vector<gpuio_part> parts;
    for (const gpuio_box& box : selection.slab->mapped(region.imap, width))
      parts.push_back({packed.handle(), box});
    memory.emplace(parts);
  }
}

}  // namespace gpuio::pnetcdf
