! Each rank writes one column of a matrix from GPU memory, and reads its neighbour's into it.
!
!   mpifort columns.f90 -lcuda -o columns
!   mpiexec -n 2 gpuio-run ./columns out      out holds the 32-bit integers 0 to 1999
!
! The CUDA driver's API makes it build with any compiler. With OpenACC, OpenMP or CUDA Fortran the
! MPI calls are the same.
program columns
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none

  interface
    integer(c_int) function cuInit(flags) bind(c, name='cuInit')
      import
      integer(c_int), value :: flags
    end function
    integer(c_int) function cuRetain(context, device) bind(c, name='cuDevicePrimaryCtxRetain')
      import
      type(c_ptr) :: context
      integer(c_int), value :: device
    end function
    integer(c_int) function cuCtxSetCurrent(context) bind(c, name='cuCtxSetCurrent')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function cuMemAlloc(memory, bytes) bind(c, name='cuMemAlloc_v2')
      import
      type(c_ptr) :: memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cuMemcpyHtoD(device, host, bytes) bind(c, name='cuMemcpyHtoD_v2')
      import
      type(c_ptr), value :: device, host
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cuMemcpyDtoH(host, device, bytes) bind(c, name='cuMemcpyDtoH_v2')
      import
      type(c_ptr), value :: host, device
      integer(c_size_t), value :: bytes
    end function
  end interface

  integer, parameter :: rows = 1000
  integer(c_size_t), parameter :: bytes = 4 * rows
  integer(c_int32_t), target :: on_host(rows)
  ! Without `contiguous` the compiler may copy the argument, on the CPU.
  integer(c_int32_t), pointer, contiguous :: on_gpu(:)
  type(c_ptr) :: context, memory
  type(MPI_File) :: file
  character(4096) :: path
  integer :: rank, ranks, neighbour, i

  if (command_argument_count() /= 1) error stop 'Usage: columns FILE'
  call get_command_argument(1, path)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  neighbour = mod(rank + 1, ranks)

  if (cuInit(0) /= 0) error stop 'no CUDA driver'
  if (cuRetain(context, 0) /= 0) error stop 'no CUDA device'
  if (cuCtxSetCurrent(context) /= 0) error stop 'no CUDA context'
  if (cuMemAlloc(memory, bytes) /= 0) error stop 'no GPU memory'
  call c_f_pointer(memory, on_gpu, [rows])
  on_host = [(rank * rows + i, i = 0, rows - 1)]
  if (cuMemcpyHtoD(memory, c_loc(on_host), bytes) /= 0) error stop 'the upload failed'

  call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)
  call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
  call MPI_File_write_at_all(file, rank * bytes, on_gpu, rows, MPI_INTEGER4, MPI_STATUS_IGNORE)
  call MPI_File_close(file)
  call MPI_Barrier(MPI_COMM_WORLD)

  call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, file)
  call MPI_File_read_at_all(file, neighbour * bytes, on_gpu, rows, MPI_INTEGER4, MPI_STATUS_IGNORE)
  call MPI_File_close(file)

  if (cuMemcpyDtoH(c_loc(on_host), memory, bytes) /= 0) error stop 'the download failed'
  if (any(on_host /= [(neighbour * rows + i, i = 0, rows - 1)])) error stop 'wrong data'
  print '(a, i0, a)', 'rank ', rank, ' verified its neighbour''s column'
  call MPI_Finalize()
end program
