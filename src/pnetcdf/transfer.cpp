#include "pnetcdf/transfer.hpp"

#include <climits>

#include "pnetcdf/element.hpp"
#include "pnetcdf/status.hpp"

namespace gpuio::pnetcdf {
namespace {

// The elements that an imap picks, in the file's order.
class MappedType {
 public:
  MappedType(MPI_Datatype element, const Slab& slab, const MPI_Offset* imap) {
    std::vector<MPI_Aint> steps;
    for (size_t i = 0; i < slab.count.size(); ++i) {
      if (slab.count[i] > INT_MAX) throw Failure(NC_EINTOVERFLOW, "a mapped count overflows int");
      steps.push_back(slab.count[i] > 1 ? product(imap[i], size_of(element)) : 0);
    }
    PMPI_Type_dup(element, &type_);
    for (size_t i = steps.size(); i-- > 0;) {
      MPI_Datatype inner = type_;
      PMPI_Type_create_hvector(static_cast<int>(slab.count[i]), 1, steps[i], inner, &type_);
      PMPI_Type_free(&inner);
    }
    PMPI_Type_commit(&type_);
  }
  MappedType(const MappedType&) = delete;
  MappedType& operator=(const MappedType&) = delete;
  ~MappedType() { PMPI_Type_free(&type_); }

  MPI_Datatype handle() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

void check_reach(const Slab& slab, const MPI_Offset* imap, MPI_Offset elements) {
  for (size_t i = 0; i < slab.count.size(); ++i) {
    const MPI_Offset reach = product(slab.count[i] - 1, imap[i]);
    if (reach < 0 || reach >= elements)
      throw Failure(NC_EINVAL, "the imap reaches outside the elements of the buffer's datatype");
    elements -= reach;
  }
}

}  // namespace

Transfer transfer_of(const Access& access, const Selection& selection) {
  const Data& data = access.data;
  const bool native = data.type == MPI_DATATYPE_NULL;
  const MPI_Datatype type = native ? native_type(selection.type) : data.type;
  const bool implied = native || data.count == kImpliedCount;
  if (implied ? !is_predefined(type) : data.count < 0)
    throw Failure(NC_EINVAL, "the buffer's count is negative");
  const MPI_Offset count = implied ? selection.elements : data.count;

  const Element element = element_of(type);
  const MPI_Offset elements = product(count, size_of(type)) / size_of(element.type);
  if (elements != selection.elements) {
    throw Failure(NC_EIOMISMATCH, "the buffer has " + std::to_string(elements) +
                                      " elements, and the request " +
                                      std::to_string(selection.elements));
  }

  const MPI_Offset* imap = elements > 1 ? access.region.imap : nullptr;
  if (imap != nullptr && element.plain) {
    const MappedType mapped(element.type, selection.slab, imap);
    return {Memory(data.address, 1, mapped.handle()), element.type, elements, nullptr};
  }
  if (imap != nullptr) check_reach(selection.slab, imap, elements);
  return {Memory(data.address, count, type), element.type, elements, imap};
}

}  // namespace gpuio::pnetcdf
