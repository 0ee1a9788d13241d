// The functions of HDF5 that only compression needs.
#pragma once

#include "frontend/hdf5/library.hpp"

namespace gpuio::hdf5 {

struct ChunkFunctions {
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(h5.find(name));
  }

  const Library& h5;

  // Every HDF5 that the frontend accepts has these.
#define GPUIO_FUNCTION(name) decltype(&::name) name = find<decltype(::name)>(#name)
  GPUIO_FUNCTION(H5Dget_access_plist);
  GPUIO_FUNCTION(H5Fget_intent);
  GPUIO_FUNCTION(H5Pget);
  GPUIO_FUNCTION(H5Pget_chunk_cache);
  GPUIO_FUNCTION(H5Pget_chunk_opts);
  GPUIO_FUNCTION(H5Pget_edc_check);
  GPUIO_FUNCTION(H5Pget_fill_value);
  GPUIO_FUNCTION(H5Pget_size);
  GPUIO_FUNCTION(H5Zfilter_avail);
  // These two came with 1.10.3.
  GPUIO_FUNCTION(H5Dwrite_chunk);
#undef GPUIO_FUNCTION
  using ReadChunk = herr_t(hid_t, hid_t, const hsize_t*, uint32_t*, void*);
  ReadChunk* read_chunk = find<ReadChunk>("H5Dread_chunk");

  // HDF5 2 has this in its place.
  using ReadChunkInto = herr_t(hid_t, hid_t, const hsize_t*, uint32_t*, void*, size_t*);
  ReadChunkInto* read_chunk_into = find<ReadChunkInto>("H5Dread_chunk2");

  // Both forms of the result start with the file's number and the object's address.
  using GetInfo = herr_t(hid_t, void*, unsigned);
  GetInfo* get_info = find<GetInfo>(h5.find("H5Oget_info3") ? "H5Oget_info3" : "H5Oget_info2");
};

}  // namespace gpuio::hdf5
