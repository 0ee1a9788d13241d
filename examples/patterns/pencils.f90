! Two fields in pencils, stored as floats: one by write_all, and one by iwrite_all.
program pencils
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  real(8), pointer, contiguous, asynchronous :: u(:, :), u_host(:, :)
  real(4), allocatable, asynchronous :: single(:, :)
  character(:), allocatable :: path
  logical :: through_host
  type(MPI_Request) :: request
  type(MPI_File) :: file
  integer :: n, points

  n = start()
  points = n * n * (n / 2)
  call c_f_pointer(on_device(2 * points), u, [points, 2])

  do while (next(path, through_host))
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    if (through_host) then
      call c_f_pointer(host_copy(c_loc(u), size(u)), u_host, shape(u))
      single = real(u_host, 4)
      call view_pencil(MPI_REAL4, 'native')
      call MPI_File_write_all(file, single(:, 1), points, MPI_REAL4, MPI_STATUS_IGNORE)
      call MPI_File_iwrite_all(file, single(:, 2), points, MPI_REAL4, request)
    else
      call view_pencil(MPI_REAL8, 'gpuio_float32')
      call MPI_File_write_all(file, u(:, 1), points, MPI_REAL8, MPI_STATUS_IGNORE)
      call MPI_File_iwrite_all(file, u(:, 2), points, MPI_REAL8, request)
    end if
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
  end do
contains
  subroutine view_pencil(number, representation)
    type(MPI_Datatype), intent(in) :: number
    character(*), intent(in) :: representation
    type(MPI_Datatype) :: pencil
    integer :: rank, ranks
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Type_create_subarray(3, [n, n * ranks, n / 2], [n, n, n / 2], [0, n * rank, 0], &
                                  MPI_ORDER_FORTRAN, number, pencil)
    call MPI_Type_commit(pencil)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, number, pencil, representation, MPI_INFO_NULL)
    call MPI_Type_free(pencil)
  end subroutine

  include 'pattern.inc'
end program
