! Each variable's interior as an array section. The compiler copies a section on the CPU, so on the
! device a datatype must describe it.
program sections
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none
  integer, parameter :: g = 3, variables = 4
  real(8), pointer, contiguous :: w(:, :, :, :), w_host(:, :, :, :)
  character(:), allocatable :: path
  logical :: through_host
  integer :: n(3), l, rank, ranks, mine, inner, file, e

  n = start()
  n(3) = n(3) / variables
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call c_f_pointer(on_device(product(n + 2 * g) * variables), w, [n + 2 * g, variables])
  call MPI_Type_create_subarray(3, n * [ranks, 1, 1], n, n * [rank, 0, 0], MPI_ORDER_FORTRAN, &
                                MPI_REAL8, mine, e)
  call MPI_Type_commit(mine, e)

  do while (next(path, through_host))
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, &
                       file, e)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_REAL8, mine, 'native', MPI_INFO_NULL, e)
    if (through_host) then
      call c_f_pointer(host_copy(c_loc(w), size(w)), w_host, shape(w))
      do l = 1, variables
        call MPI_File_write_all(file, w_host(g + 1:g + n(1), g + 1:g + n(2), g + 1:g + n(3), l), &
                                product(n), MPI_REAL8, MPI_STATUS_IGNORE, e)
      end do
    else
      call MPI_Type_create_subarray(3, n + 2 * g, n, [g, g, g], MPI_ORDER_FORTRAN, MPI_REAL8, &
                                    inner, e)
      call MPI_Type_commit(inner, e)
      do l = 1, variables
        call MPI_File_write_all(file, w(:, :, :, l), 1, inner, MPI_STATUS_IGNORE, e)
      end do
      call MPI_Type_free(inner, e)
    end if
    call MPI_File_close(file, e)
  end do
contains
  include 'pattern.inc'
end program
