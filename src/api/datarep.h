/* The names of the data representations, for both frontends to MPI-IO. */
#ifndef GPUIO_CORE_DATAREP_H_
#define GPUIO_CORE_DATAREP_H_

#include <strings.h>

#include "store/file_ops.h"

static inline const char* gpuio_datarep_name(int representation) {
  if (representation == GPUIO_FLOAT32) return "gpuio_float32";
  if (representation == GPUIO_FLOAT32_BE) return "gpuio_float32_be";
  return representation == GPUIO_EXTERNAL32 ? "external32" : "native";
}

/* A gpuio_representation: GPUIO_UNKNOWN_REPRESENTATION for a name that gpuio has none for. */
static inline int gpuio_datarep_named(const char* name) {
  for (int known = GPUIO_NATIVE; name && known <= GPUIO_FLOAT32_BE; ++known) {
    if (strcasecmp(name, gpuio_datarep_name(known)) == 0) return known;
  }
  return name && strcasecmp(name, "internal") == 0 ? GPUIO_NATIVE : GPUIO_UNKNOWN_REPRESENTATION;
}

#endif
