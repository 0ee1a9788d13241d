// memory_type: a derived type carries its decoded form as an attribute, which dies with it.
#include <map>
#include <mutex>

#include "layout/contents.hpp"
#include "layout/datatype.hpp"
#include "support/failure.hpp"
#include "support/immortal.hpp"

namespace gpuio {
namespace {

struct Cache {
  std::mutex mutex;
  int key = MPI_KEYVAL_INVALID;
};

struct Decoded {
  Datatype native;
  std::map<Representation, Signature> others;
};

int forget(MPI_Datatype /*type*/, int /*key*/, void* value, void* /*state*/) {
  delete static_cast<Decoded*>(value);
  return MPI_SUCCESS;
}

// With the cache locked.
Decoded& derived_type(Cache& cache, MPI_Datatype type) {
  if (cache.key == MPI_KEYVAL_INVALID) {
    check_mpi(PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &cache.key, nullptr));
  }
  void* value = nullptr;
  int found = 0;
  check_mpi(PMPI_Type_get_attr(type, cache.key, &value, &found));
  if (found != 0) return *static_cast<Decoded*>(value);
  auto decoded = std::make_unique<Decoded>(Decoded{decode(type, Representation::native), {}});
  check_mpi(PMPI_Type_set_attr(type, cache.key, decoded.get()));
  return *decoded.release();
}

// Small calls repeat one predefined type, and for them a few MPI calls count. This has no
// destructor, so it is still there for calls from exit handlers.
struct Gapless {
  MPI_Datatype type;
  Scalar scalar;
  Bytes scalars;
};
thread_local Gapless last{};

}  // namespace

bool is_gapless(MPI_Datatype type) {
  if (type == MPI_DATATYPE_NULL) return false;
  if (last.type != type && is_predefined(type)) memory_type(type);
  return last.type == type;
}

Datatype memory_type(MPI_Datatype type) {
  if (const Bytes size = last.type == type ? last.scalar.packed * last.scalars : 0) {
    return {Layout::run(size), {0, size}, Signature(last.scalar).repeated(last.scalars)};
  }
  if (!is_predefined(type)) {
    auto& cache = immortal<Cache>();
    const std::lock_guard lock(cache.mutex);
    return derived_type(cache, type).native;
  }

  Datatype decoded = decode(type, Representation::native);
  const Bytes size = decoded.layout.size();
  decoded.signature.for_each({0, size}, [&](const Scalar& scalar, Bytes count) {
    if (scalar.packed * count == size) last = {type, scalar, count};
  });
  return decoded;
}

Signature signature_in(MPI_Datatype type, Representation representation) {
  if (is_predefined(type)) return decode(type, representation).signature;
  auto& cache = immortal<Cache>();
  const std::lock_guard lock(cache.mutex);
  auto& known = derived_type(cache, type).others;
  if (known.count(representation) == 0)
    known.emplace(representation, decode(type, representation).signature);
  return known.at(representation);
}

}  // namespace gpuio
