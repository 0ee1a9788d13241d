#include "frontend/pnetcdf/blocking.hpp"

#include <cstring>

#include "frontend/pnetcdf/element.hpp"

// Calls the flexible function of this form, for the call's direction and mode.
#define CALL_REAL(call, prefix, form, ...)                                              \
  ((call).reads()                                                                       \
       ? ((call).collective ? GPUIO_REAL(prefix##get_##form##_all)                      \
                            : GPUIO_REAL(prefix##get_##form))((call).ncid, __VA_ARGS__) \
       : ((call).collective ? GPUIO_REAL(prefix##put_##form##_all)                      \
                            : GPUIO_REAL(prefix##put_##form))((call).ncid, __VA_ARGS__))

namespace gpuio::pnetcdf {
namespace {

using wrapper::Index;

// A slab, or else `num` of a varn call's own from the `first`, or else all of a vard call.
struct Piece {
  MPI_Offset elements;
  std::optional<Slab> slab = {};
  int first = 0;
  int num = 0;
};

// The arguments of mput_vars and mget_vars.
struct Lists {
  int call(const Call& call) {
    return CALL_REAL(call, ncmpi_m, vars, static_cast<int>(varids.size()), varids.data(),
                     starts.data(), counts.data(), strides.data(), addresses.data(),
                     bufcounts.data(), buftypes.data());
  }

  std::vector<int> varids;
  std::vector<MPI_Offset*> starts, counts, strides;
  std::vector<void*> addresses;
  std::vector<MPI_Offset> bufcounts;
  std::vector<MPI_Datatype> buftypes;
};

// Ranks may mix the forms in one collective call, except varn, which is a wait_all underneath
// unless the variable is a scalar.
int join_empty(const Call& call, const AccessList& accesses) {
  if (call.multiple()) return Lists().call(call);
  const Access access = accesses.at(0);
  const int dimensions = dimensions_of(call.ncid, access.varid);
  if (access.region.form == Form::varn && (access.region.num == 0 || dimensions != 0))
    return CALL_REAL(call, ncmpi_, varn, access.varid, 0, nullptr, nullptr, nullptr, 0, MPI_INT);
  // Puts on a record variable also agree on its length, which PnetCDF 1.15.0 forgets to do on a
  // rank with a count of zero. So a put asks for one element, and brings none.
  nc_type type = NC_INT;
  GPUIO_REAL(ncmpi_inq_vartype)(call.ncid, access.varid, &type);
  const Slab one(dimensions, nullptr, nullptr, nullptr);
  return CALL_REAL(call, ncmpi_, vars, access.varid, one.start.data(),
                   (call.reads() ? one.start : one.count).data(), nullptr, nullptr, 0,
                   type == NC_CHAR ? MPI_CHAR : MPI_INT);
}

class Blocking {
 public:
  Blocking(wrapper::Rounds& rounds, const Call& call) : rounds_(rounds), call_(call) {}

  // Adds nothing if PnetCDF refuses one of them, which it does before it looks at any buffer.
  void plan(const AccessList& accesses) {
    std::vector<Selection> selections;
    for (int i = 0; i < accesses.size; ++i) {
      auto selection = select(call_, accesses.at(i));
      if (!selection) return;
      selections.push_back(std::move(*selection));
    }
    staged_.reserve(accesses.size);  // The rounds keep pointers into it.
    for (int i = 0; i < accesses.size; ++i) {
      if (selections[i].elements > 0)
        cut(staged_.emplace_back(accesses.at(i), std::move(selections[i])));
    }
  }

  int call(const wrapper::Round& round) {
    Lists lists;
    for (const auto& place : round) {
      Cut& owner = staged_[place.owner];
      Piece& piece = owner.pieces[place.index];
      std::byte* data = place.data;
      const MPI_Datatype type = owner.type(place.converted);
      // What lies past the end of the file is not read, and must not be an earlier call's data.
      if (call_.reads() && !owner.elements.read_may_skip)
        std::memset(data, 0, place.count * owner.elements.encoded_width());
      if (!call_.multiple()) return call_one(owner, piece, data, type);
      lists.varids.push_back(owner.varid);
      lists.starts.push_back(piece.slab->start.data());
      lists.counts.push_back(piece.slab->count.data());
      lists.strides.push_back(piece.slab->stride.data());
      lists.addresses.push_back(data);
      lists.bufcounts.push_back(piece.elements);
      lists.buftypes.push_back(type);
    }
    return lists.call(call_);
  }

 private:
  struct Cut : Transfer {
    using Transfer::Transfer;
    std::vector<Piece> pieces;
    Index taken = 0;  // The elements in them.
  };

  void add(Cut& owner, Piece piece) {
    rounds_.add(staged_.size() - 1, *owner.memory, owner.elements,
                wrapper::Range{owner.taken, static_cast<Index>(piece.elements)});
    owner.taken += piece.elements;
    owner.pieces.push_back(std::move(piece));
  }

  void cut(Cut& owner) {
    const Selection& selection = owner.selection;
    const auto most = static_cast<MPI_Offset>(rounds_.most(owner.elements));
    const auto add_slab = [&](const Slab& slab) {
      for (const wrapper::Part& part : wrapper::cut(slab.axes(), {static_cast<Index>(most)}))
        add(owner, {static_cast<MPI_Offset>(part.elements()), slab.part(part)});
    };
    const Region& region = owner.region;
    if (selection.elements <= most || region.form == Form::vard)
      return add(owner, {selection.elements, std::move(owner.selection.slab), 0, region.num});
    if (selection.slab) return add_slab(*selection.slab);

    Piece group{0};
    for (int i = 0; i < region.num; ++i) {
      const MPI_Offset elements = elements_in(count_of(region, i), selection.dimensions);
      if (group.elements + elements > most) {
        if (group.elements > 0) add(owner, group);
        group = {0, {}, elements > most ? i + 1 : i};
      }
      if (elements > most) {
        add_slab(Slab(selection.dimensions, region.starts[i], count_of(region, i), nullptr));
      } else {
        group.elements += elements;
        ++group.num;
      }
    }
    if (group.elements > 0) add(owner, group);
  }

  int call_one(const Cut& owner, Piece& piece, void* data, MPI_Datatype type) const {
    const Region& region = owner.region;
    const MPI_Offset size = piece.elements;
    if (region.form == Form::vard)
      return CALL_REAL(call_, ncmpi_, vard, owner.varid, region.filetype, data, size, type);
    if (!piece.slab) {
      const auto from = [&](MPI_Offset* const* all) { return all ? all + piece.first : nullptr; };
      return CALL_REAL(call_, ncmpi_, varn, owner.varid, piece.num, from(region.starts),
                       from(region.counts), data, size, type);
    }
    MPI_Offset* start = piece.slab->start.data();
    MPI_Offset* count = piece.slab->count.data();
    if (region.form == Form::varn)
      return CALL_REAL(call_, ncmpi_, varn, owner.varid, 1, &start, &count, data, size, type);
    return CALL_REAL(call_, ncmpi_, vars, owner.varid, start, count, piece.slab->stride.data(),
                     data, size, type);
  }

  wrapper::Rounds& rounds_;
  const Call& call_;
  std::vector<Cut> staged_;
};

}  // namespace

int run_blocking(wrapper::Rounds& rounds, const Call& call, const AccessList& accesses, bool device,
                 AsGiven as_given) {
  Blocking blocking(rounds, call);
  int status = NC_NOERR;
  const auto plan = [&] {
    if (device) blocking.plan(accesses);
  };
  rounds.run(plan, [&](const wrapper::Round& round) -> std::optional<Failure> {
    if (round.count > 0) {
      status = worse(status, blocking.call(round));
      return moved(status) ? std::nullopt : std::optional(failure_of(status));
    }
    if (round.first) return failure_of_storage(status = as_given());
    return failure_of_storage(join_empty(call, accesses));
  });
  return status;
}

}  // namespace gpuio::pnetcdf
