! A field with ghost cells, in one write_all with a subarray in memory and another in the file.
program subarrays
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  real(8), pointer, contiguous :: u(:, :, :), u_host(:, :, :)
  character(:), allocatable :: path
  logical :: through_host
  type(MPI_Datatype) :: interior, mine
  type(MPI_File) :: file
  integer :: n, rank, ranks

  n = start()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call c_f_pointer(on_device((n + 2)**3), u, [n + 2, n + 2, n + 2])
  call MPI_Type_create_subarray(3, shape(u), [n, n, n], [1, 1, 1], MPI_ORDER_FORTRAN, MPI_REAL8, &
                                interior)
  call MPI_Type_create_subarray(3, [n, n * ranks, n], [n, n, n], [0, n * rank, 0], &
                                MPI_ORDER_FORTRAN, MPI_REAL8, mine)
  call MPI_Type_commit(interior)
  call MPI_Type_commit(mine)

  do while (next(path, through_host))
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_REAL8, mine, 'native', MPI_INFO_NULL)
    if (through_host) then
      call c_f_pointer(host_copy(c_loc(u), size(u)), u_host, shape(u))
      call MPI_File_write_all(file, u_host, 1, interior, MPI_STATUS_IGNORE)
    else
      call MPI_File_write_all(file, u, 1, interior, MPI_STATUS_IGNORE)
    end if
    call MPI_File_close(file)
  end do
contains
  include 'pattern.inc'
end program
