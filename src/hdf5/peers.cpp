#include "hdf5/peers.hpp"

namespace gpuio::hdf5 {

bool is_collective(const Library& h5, hid_t transfer_list) {
  H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;
  return transfer_list != H5P_DEFAULT && h5.H5Pget_dxpl_mpio != nullptr &&
         h5.H5Pget_dxpl_mpio(transfer_list, &mode) >= 0 && mode == H5FD_MPIO_COLLECTIVE;
}

// A bad dataset or a serial file leaves the rank alone, and is for the real call to report.
Peers::Peers(const Library& h5, hid_t dataset, bool collective) {
  const hid_t file = collective ? h5.H5Iget_file_id(dataset) : -1;
  if (file < 0) return;
  const hid_t list = h5.H5Fget_access_plist(file);
  if (list >= 0) {
    const auto get = h5.H5Pget_mpi_params != nullptr ? h5.H5Pget_mpi_params : h5.H5Pget_fapl_mpio;
    MPI_Info info = MPI_INFO_NULL;
    if (get(list, &comm_, &info) < 0) comm_ = MPI_COMM_NULL;
    if (info != MPI_INFO_NULL) PMPI_Info_free(&info);
    h5.H5Idec_ref(list);
  }
  h5.H5Idec_ref(file);
}

Peers::~Peers() {
  if (comm_ != MPI_COMM_NULL) PMPI_Comm_free(&comm_);
}

unsigned Peers::any(unsigned flags) const {
  if (comm_ == MPI_COMM_NULL) return flags;
  const int error = PMPI_Allreduce(MPI_IN_PLACE, &flags, 1, MPI_UNSIGNED, MPI_BOR, comm_);
  return error == MPI_SUCCESS ? flags : kFailed;
}

}  // namespace gpuio::hdf5
