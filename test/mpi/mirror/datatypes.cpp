#include "mpi/mirror/datatypes.h"

#include <algorithm>
#include <vector>

#include "mpi/harness/world.h"

namespace mirror {
namespace {

#if MPI_VERSION >= 4
#define MIRROR_WIDEST(name) name##_c
using Count = MPI_Count;
using Displacement = MPI_Count;
#else
#define MIRROR_WIDEST(name) name
using Count = int;
using Displacement = MPI_Aint;
#endif

Count narrow(MPI_Count count) {
  if (static_cast<Count>(count) != count) throw std::range_error("too large a count for this MPI");
  return static_cast<Count>(count);
}

MPI_Count size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  SUITE_MPI(PMPI_Type_size_x(type, &size));
  return size;
}

MPI_Count extent_of(MPI_Datatype type) {
  MPI_Count bound = 0;
  MPI_Count extent = 0;
  SUITE_MPI(PMPI_Type_get_extent_x(type, &bound, &extent));
  return extent;
}

struct Envelope {
  explicit Envelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
    SUITE_MPI(PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner));
#else
    SUITE_MPI(PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner));
#endif
  }
  bool predefined() const { return types == 0; }

  Count integers = 0;
  Count addresses = 0;
  Count counts = 0;
  Count types = 0;
  int combiner = MPI_COMBINER_NAMED;
};

Type adopt(MPI_Datatype type) {
  if (Envelope(type).predefined()) return std::make_shared<MPI_Datatype>(type);
  SUITE_MPI(PMPI_Type_commit(&type));
  return {new MPI_Datatype(type), [](MPI_Datatype* owned) {
            PMPI_Type_free(owned);
            delete owned;
          }};
}

struct Run {
  MPI_Count count;
  Type type;
};

// What a derived type is made of, in order, without the displacements.
std::vector<Run> runs_of(MPI_Datatype type) {
  const Envelope sizes(type);
  std::vector<int> integers(sizes.integers);
  std::vector<MPI_Aint> addresses(sizes.addresses);
  std::vector<MPI_Count> counts(sizes.counts);
  std::vector<MPI_Datatype> types(sizes.types);
#if MPI_VERSION >= 4
  SUITE_MPI(PMPI_Type_get_contents_c(type, sizes.integers, sizes.addresses, sizes.counts,
                                     sizes.types, integers.data(), addresses.data(), counts.data(),
                                     types.data()));
#else
  SUITE_MPI(PMPI_Type_get_contents(type, sizes.integers, sizes.addresses, sizes.types,
                                   integers.data(), addresses.data(), types.data()));
#endif
  if (counts.empty()) counts.assign(integers.begin(), integers.end());

  std::vector<Run> runs;
  for (size_t i = 0; i < types.size(); ++i) {
    const Type part = adopt(types[i]);
    if (size_of(*part) == 0) continue;
    const bool is_struct = sizes.combiner == MPI_COMBINER_STRUCT;
    runs.push_back({is_struct ? counts[i + 1] : size_of(type) / size_of(*part), part});
  }
  return runs;
}

Type one_after_another(const std::vector<Run>& runs, MPI_Count start) {
  std::vector<Count> lengths;
  std::vector<Displacement> displacements;
  std::vector<MPI_Datatype> types;
  for (const Run& run : runs) {
    lengths.push_back(narrow(run.count));
    displacements.push_back(start);
    types.push_back(*run.type);
    start += run.count * extent_of(*run.type);
  }
  MPI_Datatype made = MPI_DATATYPE_NULL;
  SUITE_MPI(MIRROR_WIDEST(PMPI_Type_create_struct)(static_cast<Count>(runs.size()), lengths.data(),
                                                   displacements.data(), types.data(), &made));
  return adopt(made);
}

}  // namespace

Reach reach_of(MPI_Count count, MPI_Datatype type) {
  MPI_Count low = 0;
  MPI_Count span = 0;
  SUITE_MPI(PMPI_Type_get_true_extent_x(type, &low, &span));
  const MPI_Count last = (count - 1) * extent_of(type);
  return {low + std::min<MPI_Count>(last, 0), span + std::abs(last), count * size_of(type)};
}

Type from_lowest_byte(MPI_Count count, MPI_Datatype type) {
  return one_after_another({{count, std::make_shared<MPI_Datatype>(type)}},
                           -reach_of(count, type).low);
}

Type compacted(MPI_Datatype type) {
  if (Envelope(type).predefined()) return adopt(type);
  std::vector<Run> runs = runs_of(type);
  for (Run& run : runs) run.type = compacted(*run.type);
  return one_after_another(runs, 0);
}

void copy_item(const void* from, MPI_Datatype from_type, void* to, MPI_Datatype to_type) {
  const Count size = narrow(size_of(from_type));
  std::vector<char> packed(size);
  Count position = 0;
  SUITE_MPI(
      MIRROR_WIDEST(PMPI_Pack)(from, 1, from_type, packed.data(), size, &position, MPI_COMM_SELF));
  position = 0;
  SUITE_MPI(
      MIRROR_WIDEST(PMPI_Unpack)(packed.data(), size, &position, to, 1, to_type, MPI_COMM_SELF));
}

}  // namespace mirror
