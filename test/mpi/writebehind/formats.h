// One array of integers in a file, a piece for each rank, in the format that a macro names.
#ifndef GPUIO_TEST_WRITEBEHIND_FORMATS_H_
#define GPUIO_TEST_WRITEBEHIND_FORMATS_H_

#if defined(FORMAT_HDF5)
#include <hdf5.h>
#elif defined(FORMAT_PNETCDF)
#include <pnetcdf.h>
#elif defined(FORMAT_NETCDF)
#include <netcdf.h>
#if __has_include(<netcdf_par.h>)
#include <netcdf_par.h>
#endif
#endif

#include <array>
#include <fstream>
#include <vector>

#include "mpi/harness/world.h"

namespace suite {

// Each rank has every ranks()th row.
constexpr int kRows = 256;
constexpr int kColumns = 512;

inline void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("a call of the format's library has failed");
}

// `write_array` is collective. `read_array` needs one rank and no gpuio, and says if it is refused.
#if defined(FORMAT_HDF5)

inline void write_array(const char* name, const void* own) {
  const std::array<hsize_t, 2> all{hsize_t{kRows} * ranks(), kColumns};
  const std::array<hsize_t, 2> start{static_cast<hsize_t>(rank()), 0};
  const std::array<hsize_t, 2> stride{static_cast<hsize_t>(ranks()), 1};
  const std::array<hsize_t, 2> count{kRows, kColumns};
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const hid_t space = H5Screate_simple(2, all.data(), nullptr);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr);
  const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hid_t set =
      H5Dcreate2(file, "a", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t memory = H5Screate_simple(2, count.data(), nullptr);
  require(H5Dwrite(set, H5T_NATIVE_INT, memory, space, transfer, own) >= 0 && H5Dclose(set) >= 0 &&
          H5Fclose(file) >= 0);
}

inline bool read_array(const char* name, std::vector<int>& all) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const hid_t file = H5Fopen(name, H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) return false;
  H5Dread(H5Dopen2(file, "a", H5P_DEFAULT), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
          all.data());
  return true;
}

#elif defined(FORMAT_PNETCDF)

inline void write_array(const char* name, const void* own) {
  int file = 0;
  int variable = 0;
  std::array<int, 2> dimensions{};
  const std::array<MPI_Offset, 2> start{rank(), 0};
  const std::array<MPI_Offset, 2> stride{ranks(), 1};
  const std::array<MPI_Offset, 2> count{kRows, kColumns};
  require(ncmpi_create(MPI_COMM_WORLD, name, NC_CLOBBER, MPI_INFO_NULL, &file) == 0);
  ncmpi_def_dim(file, "y", MPI_Offset{kRows} * ranks(), &dimensions.front());
  ncmpi_def_dim(file, "x", kColumns, &dimensions.back());
  ncmpi_def_var(file, "a", NC_INT, 2, dimensions.data(), &variable);
  require(ncmpi_enddef(file) == 0 &&
          ncmpi_put_vars_int_all(file, variable, start.data(), count.data(), stride.data(),
                                 static_cast<const int*>(own)) == 0 &&
          ncmpi_close(file) == 0);
}

inline bool read_array(const char* name, std::vector<int>& all) {
  int file = 0;
  if (ncmpi_open(MPI_COMM_SELF, name, NC_NOWRITE, MPI_INFO_NULL, &file) != 0) return false;
  ncmpi_get_var_int_all(file, 0, all.data());
  ncmpi_close(file);
  return true;
}

#elif defined(FORMAT_NETCDF)

// Without MPI_Finalize, mpiexec would kill the other rank and report that instead.
[[noreturn]] inline void skip_the_job() {
  MPI_Finalize();
  std::exit(77);
}

#if __has_include(<netcdf_par.h>)
inline void write_array(const char* name, const void* own) {
  int file = 0;
  int variable = 0;
  std::array<int, 2> dimensions{};
  const std::array<size_t, 2> start{static_cast<size_t>(rank()), 0};
  const std::array<ptrdiff_t, 2> stride{ranks(), 1};
  const std::array<size_t, 2> count{kRows, kColumns};
  const int code =
      nc_create_par(name, NC_CLOBBER | NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file);
  if (code == NC_ENOPAR) skip_the_job();
  nc_def_dim(file, "y", size_t{kRows} * ranks(), &dimensions.front());
  nc_def_dim(file, "x", kColumns, &dimensions.back());
  nc_def_var(file, "a", NC_INT, 2, dimensions.data(), &variable);
  require(nc_enddef(file) == 0 && nc_var_par_access(file, variable, NC_COLLECTIVE) == 0 &&
          nc_put_vars_int(file, variable, start.data(), count.data(), stride.data(),
                          static_cast<const int*>(own)) == 0 &&
          nc_close(file) == 0);
}
#else
inline void write_array(const char*, const void*) { skip_the_job(); }
#endif

inline bool read_array(const char* name, std::vector<int>& all) {
  int file = 0;
  if (nc_open(name, NC_NOWRITE, &file) != 0) return false;
  nc_get_var_int(file, 0, all.data());
  nc_close(file);
  return true;
}

#else

inline void write_array(const char* name, const void* own) {
  MPI_File file = MPI_FILE_NULL;
  MPI_Datatype rows = MPI_DATATYPE_NULL;
  MPI_Type_vector(kRows, kColumns, kColumns * ranks(), MPI_INT, &rows);
  MPI_Type_commit(&rows);
  SUITE_MPI(
      MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
  SUITE_MPI(MPI_File_set_view(file, MPI_Offset{sizeof(int)} * kColumns * rank(), MPI_INT, rows,
                              "native", MPI_INFO_NULL));
  SUITE_MPI(MPI_File_write_all(file, own, kRows * kColumns, MPI_INT, MPI_STATUS_IGNORE));
  SUITE_MPI(MPI_File_close(&file));
  MPI_Type_free(&rows);
}

inline bool read_array(const char* name, std::vector<int>& all) {
  char* bytes = reinterpret_cast<char*>(all.data());
  std::ifstream(name).read(bytes, static_cast<std::streamsize>(all.size() * sizeof(int)));
  return std::string_view(bytes, 30) != "gpuio: this file is incomplete";
}

#endif

}  // namespace suite

#endif  // GPUIO_TEST_WRITEBEHIND_FORMATS_H_
