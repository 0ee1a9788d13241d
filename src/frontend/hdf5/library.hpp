// The HDF5 that a caller was linked with. The frontend links none, so one binary serves every
// version.
#pragma once

#include <hdf5.h>
#include <mpi.h>

#include <atomic>
#include <string>

namespace gpuio::hdf5 {

struct Known;

// Only functions whose signatures and constants are the same from 1.10 to 2.x belong here, and no
// variable: copy relocations leave the library's own variables stale.
class Library {
 public:
  // Ends the process if the caller has no HDF5.
  static const Library& of(const void* caller);

  // HDF5's own definition, or null.
  void* find(const char* name) const;

  // Why this HDF5 cannot take device memory, or "". The members below need it to be empty.
  const std::string& refusal() const { return refusal_; }

  mutable std::atomic<Known*> known{nullptr};  // See known.hpp.

 private:
  explicit Library(const void* symbol);
  void* require(const char* name);

  const void* base_;
  void* handle_;
  std::string refusal_;

 public:
#define GPUIO_REQUIRED(name) \
  decltype(&::name) name = reinterpret_cast<decltype(name)>(require(#name))
#define GPUIO_OPTIONAL(name, ...) \
  herr_t (*name)(__VA_ARGS__) = reinterpret_cast<decltype(name)>(find(#name))
  GPUIO_REQUIRED(H5get_libversion);
  GPUIO_REQUIRED(H5Aget_space);
  GPUIO_REQUIRED(H5Dget_chunk_storage_size);
  GPUIO_REQUIRED(H5Dget_create_plist);
  GPUIO_REQUIRED(H5Dget_offset);
  GPUIO_REQUIRED(H5Dget_space);
  GPUIO_REQUIRED(H5Dget_storage_size);
  GPUIO_REQUIRED(H5Dget_type);
  GPUIO_REQUIRED(H5Diterate);
  GPUIO_REQUIRED(H5Dread);
  GPUIO_REQUIRED(H5Dwrite);
  GPUIO_REQUIRED(H5Eauto_is_v2);
  GPUIO_REQUIRED(H5Ecreate_msg);
  GPUIO_REQUIRED(H5Ecreate_stack);
  GPUIO_REQUIRED(H5Eget_auto2);
  GPUIO_REQUIRED(H5Eget_current_stack);
  GPUIO_REQUIRED(H5Epush2);
  GPUIO_REQUIRED(H5Eregister_class);
  GPUIO_REQUIRED(H5Eset_auto2);
  GPUIO_REQUIRED(H5Eset_current_stack);
  GPUIO_REQUIRED(H5FDdriver_query);
  GPUIO_REQUIRED(H5Fget_access_plist);
  GPUIO_REQUIRED(H5Fget_obj_count);
  GPUIO_REQUIRED(H5Fget_obj_ids);
  GPUIO_REQUIRED(H5Fget_vfd_handle);
  GPUIO_REQUIRED(H5Idec_ref);
  GPUIO_REQUIRED(H5Iget_file_id);
  GPUIO_REQUIRED(H5Iget_name);
  GPUIO_REQUIRED(H5Iget_type);
  GPUIO_REQUIRED(H5Iis_valid);
  GPUIO_REQUIRED(H5Pcopy);
  GPUIO_REQUIRED(H5Pcreate);
  GPUIO_REQUIRED(H5Pcreate_class);
  GPUIO_REQUIRED(H5Pfill_value_defined);
  GPUIO_REQUIRED(H5Pget_alloc_time);
  GPUIO_REQUIRED(H5Pget_chunk);
  GPUIO_REQUIRED(H5Pget_data_transform);
  GPUIO_REQUIRED(H5Pget_driver);
  GPUIO_REQUIRED(H5Pget_fill_time);
  GPUIO_REQUIRED(H5Pget_filter2);
  GPUIO_REQUIRED(H5Pget_layout);
  GPUIO_REQUIRED(H5Pget_nfilters);
  GPUIO_REQUIRED(H5Pget_type_conv_cb);
  GPUIO_REQUIRED(H5Scopy);
  GPUIO_REQUIRED(H5Screate_simple);
  GPUIO_REQUIRED(H5Sget_regular_hyperslab);
  GPUIO_REQUIRED(H5Sget_select_bounds);
  GPUIO_REQUIRED(H5Sget_select_elem_pointlist);
  GPUIO_REQUIRED(H5Sget_select_hyper_blocklist);
  GPUIO_REQUIRED(H5Sget_select_hyper_nblocks);
  GPUIO_REQUIRED(H5Sget_select_npoints);
  GPUIO_REQUIRED(H5Sget_select_type);
  GPUIO_REQUIRED(H5Sget_simple_extent_dims);
  GPUIO_REQUIRED(H5Sget_simple_extent_npoints);
  GPUIO_REQUIRED(H5Sis_regular_hyperslab);
  GPUIO_REQUIRED(H5Soffset_simple);
  GPUIO_REQUIRED(H5Sselect_elements);
  GPUIO_REQUIRED(H5Sselect_hyperslab);
  GPUIO_REQUIRED(H5Sselect_none);
  GPUIO_REQUIRED(H5Sselect_valid);
  GPUIO_REQUIRED(H5Tcopy);
  GPUIO_REQUIRED(H5Tdetect_class);
  GPUIO_REQUIRED(H5Tequal);
  GPUIO_REQUIRED(H5Tget_class);
  GPUIO_REQUIRED(H5Tget_member_offset);
  GPUIO_REQUIRED(H5Tget_member_type);
  GPUIO_REQUIRED(H5Tget_native_type);
  GPUIO_REQUIRED(H5Tget_nmembers);
  GPUIO_REQUIRED(H5Tget_order);
  GPUIO_REQUIRED(H5Tget_precision);
  GPUIO_REQUIRED(H5Tget_size);
  GPUIO_REQUIRED(H5Tget_super);
  GPUIO_REQUIRED(H5Tis_variable_str);
  GPUIO_REQUIRED(H5Tlock);
  GPUIO_REQUIRED(H5Tset_order);
  // A serial HDF5 has none of these four.
  GPUIO_OPTIONAL(H5Fget_mpi_atomicity, hid_t, hbool_t*);
  GPUIO_OPTIONAL(H5Pget_dxpl_mpio, hid_t, H5FD_mpio_xfer_t*);
  GPUIO_OPTIONAL(H5Pget_fapl_mpio, hid_t, MPI_Comm*, MPI_Info*);
  GPUIO_OPTIONAL(H5Pset_dxpl_mpio, hid_t, H5FD_mpio_xfer_t);
  // 1.10 has none of the rest.
  GPUIO_OPTIONAL(H5Fget_fileno, hid_t, unsigned long*);
  GPUIO_OPTIONAL(H5Dread_multi, size_t, hid_t*, hid_t*, hid_t*, hid_t*, hid_t, void**);
  GPUIO_OPTIONAL(H5Dwrite_multi, size_t, hid_t*, hid_t*, hid_t*, hid_t*, hid_t, void**);
  GPUIO_OPTIONAL(H5Pget_mpi_params, hid_t, MPI_Comm*, MPI_Info*);
  ssize_t (*connector_name)(hid_t, char*, size_t) =
      reinterpret_cast<decltype(connector_name)>(find("H5VLget_connector_name"));
#undef GPUIO_REQUIRED
#undef GPUIO_OPTIONAL
};

}  // namespace gpuio::hdf5
