! bindings FOLDER: device buffers through one of MPI's three Fortran bindings.
!
! FOLDER/input holds the integers from 0, 1000 a rank. Every read comes from it, and every file
! that is written must equal it.
#if defined(BINDING_mpi_f08)
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

program bindings
  use, intrinsic :: iso_c_binding
#if defined(BINDING_mpi_f08)
  use mpi_f08
#elif defined(BINDING_mpi)
  use mpi
#endif
  implicit none
#if defined(BINDING_mpif)
  include 'mpif.h'
#endif

  interface
    type(c_ptr) function device_allocate(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine device_upload(host) bind(c)
      import
      integer(c_int) :: host(*)
    end subroutine
    subroutine device_download(host) bind(c)
      import
      integer(c_int) :: host(*)
    end subroutine
    subroutine device_free() bind(c)
    end subroutine
#if defined(LINKED)
    integer(c_int) function gpuio_flush() bind(c)
      import
    end function
#endif
  end interface

  integer, parameter :: n = 1000
  integer(MPI_OFFSET_KIND), parameter :: zero = 0
  integer(c_int), pointer, contiguous :: device(:)
  integer(c_int) :: in_block(2 * n), in_view(2 * n), in_gaps(2 * n), blank(2 * n)
  integer(MPI_OFFSET_KIND) :: offset
  integer :: rank, ranks, e, i
  character(4096) :: folder
  HANDLE(MPI_File) :: file
  HANDLE(MPI_Request) :: request
  HANDLE(MPI_Datatype) :: every_nth, every_other
#if defined(BINDING_mpi_f08)
  type(MPI_Status) :: status
#else
  integer :: status(MPI_STATUS_SIZE)
#endif

  call get_command_argument(1, folder)
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call c_f_pointer(device_allocate(8_c_size_t * n), device, [2 * n])
  call make_type(ranks, every_nth)
  call make_type(2, every_other)

  offset = 4 * n * rank
  blank = -1
  in_block = [[(n * rank + i, i = 0, n - 1)], blank(:n)]
  in_view = [[(rank + ranks * i, i = 0, n - 1)], blank(:n)]
  in_gaps = [(rank + ranks * i, -1, i = 0, n - 1)]

  call start('independent.out', in_block)
  call MPI_File_write_at(file, offset, device, n, MPI_INTEGER, status, e)
  call finish(in_block)
  call start('input', blank)
  call MPI_File_read_at(file, offset, device, n, MPI_INTEGER, status, e)
  call finish(in_block)

  call start_in_view('view.out', in_view)
  call MPI_File_write(file, device, n, MPI_INTEGER, status, e)
  call finish(in_view)
  call start_in_view('input', blank)
  call MPI_File_read(file, device, n, MPI_INTEGER, status, e)
  call finish(in_view)

  call start_in_view('collective.out', in_gaps)
  call MPI_File_write_all(file, device, n, every_other, status, e)
  call finish(in_gaps)
  call start_in_view('input', blank)
  call MPI_File_read_all(file, device, n, every_other, status, e)
  call finish(in_gaps)

  call start('nonblocking.out', in_block)
  call MPI_File_iwrite_at(file, offset, device, n, MPI_INTEGER, request, e)
  call wait_and_finish(in_block)
  call start('input', blank)
  call MPI_File_iread_at(file, offset, device, n, MPI_INTEGER, request, e)
  call wait_and_finish(in_block)

  call start_in_view('nonblocking_collective.out', in_view)
  call MPI_File_iwrite_all(file, device, n, MPI_INTEGER, request, e)
  call wait_and_finish(in_view)
  call start_in_view('input', blank)
  call MPI_File_iread_all(file, device, n, MPI_INTEGER, request, e)
  call wait_and_finish(in_view)

  call start_in_view('split.out', in_view)
  call MPI_File_write_all_begin(file, device, n, MPI_INTEGER, e)
  call check()
  call MPI_File_write_all_end(file, device, status, e)
  call finish(in_view)

  call start('ordered.out', in_block)
  call MPI_File_write_ordered(file, device, n, MPI_INTEGER, status, e)
  call finish(in_block)

#if defined(BINDING_mpi_f08)
  ! Otherwise the compiler packs a section, on the CPU.
  if (MPI_SUBARRAYS_SUPPORTED) then
    call start_in_view('input', blank)
    call MPI_File_read_all(file, device(::2), n, MPI_INTEGER, status, e)
    call finish(in_gaps)
  end if
#endif

  call MPI_Type_free(every_nth, e)
  call MPI_Type_free(every_other, e)
  call device_free()
  print '(a, i0, a)', 'rank ', rank, ' verified'
  call MPI_Finalize(e)

contains

  subroutine make_type(stride, strided)
    integer, intent(in) :: stride
    HANDLE(MPI_Datatype), intent(out) :: strided
    integer(MPI_ADDRESS_KIND) :: extent
    extent = 4 * stride
    call MPI_Type_create_resized(MPI_INTEGER, 0_MPI_ADDRESS_KIND, extent, strided, e)
    call MPI_Type_commit(strided, e)
  end subroutine

  subroutine check()
    character(MPI_MAX_ERROR_STRING) :: text
    integer :: length, ignored
    if (e == MPI_SUCCESS) return
    call MPI_Error_string(e, text, length, ignored)
    error stop text(:length)
  end subroutine

  subroutine start(name, contents)
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: contents(2 * n)
    call device_upload(contents)
    call MPI_File_open(MPI_COMM_WORLD, trim(folder) // '/' // name, &
                       MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
    call check()
  end subroutine

  subroutine start_in_view(name, contents)
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: contents(2 * n)
    call start(name, contents)
    call MPI_File_set_view(file, zero + 4 * rank, MPI_INTEGER, every_nth, 'native', &
                           MPI_INFO_NULL, e)
    call check()
  end subroutine

  subroutine finish(expected)
    integer(c_int), intent(in) :: expected(2 * n)
    integer(c_int) :: found(2 * n)
    integer :: moved
    call check()
    call MPI_Get_count(status, MPI_INTEGER, moved, e)
    if (moved /= n) error stop 'the status has the wrong count'
    call device_download(found)
    if (any(found /= expected)) error stop 'the device buffer has the wrong data'
    call MPI_File_close(file, e)
    call check()
#if defined(LINKED)
    e = gpuio_flush()
    call check()
#endif
  end subroutine

  subroutine wait_and_finish(expected)
    integer(c_int), intent(in) :: expected(2 * n)
    call check()
    call MPI_Wait(request, status, e)
    call finish(expected)
  end subroutine

end program
