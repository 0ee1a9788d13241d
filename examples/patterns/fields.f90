! Several fields without ghost cells, each in one contiguous write_at_all.
program fields
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  type :: field_t
    real(8), pointer, contiguous :: x(:)
  end type
  type(field_t) :: state(4)
  real(8), pointer, contiguous :: x_host(:)
  character(:), allocatable :: path
  logical :: through_host
  integer(MPI_OFFSET_KIND) :: offset
  type(MPI_File) :: file
  integer :: points, rank, ranks, i

  points = start()**3 / size(state)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  do i = 1, size(state)
    call c_f_pointer(on_device(points), state(i)%x, [points])
  end do

  do while (next(path, through_host))
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    do i = 1, size(state)
      offset = 8_MPI_OFFSET_KIND * points * ((i - 1) * ranks + rank)
      if (through_host) then
        call c_f_pointer(host_copy(c_loc(state(i)%x), points), x_host, [points])
        call MPI_File_write_at_all(file, offset, x_host, points, MPI_REAL8, MPI_STATUS_IGNORE)
      else
        call MPI_File_write_at_all(file, offset, state(i)%x, points, MPI_REAL8, MPI_STATUS_IGNORE)
      end if
    end do
    call MPI_File_close(file)
  end do
contains
  include 'pattern.inc'
end program
