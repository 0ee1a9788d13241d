! pattern.h for Fortran, to be included after a program's `contains`.

integer function start()
  interface
    integer(c_int) function pattern_start(argc, argv) bind(c)
      import
      integer(c_int), value :: argc
      type(c_ptr) :: argv(*)
    end function
  end interface
  character(4096), target, save :: words(0:3)
  type(c_ptr) :: argv(0:3)
  integer :: i
  do i = 0, 3
    call get_command_argument(i, words(i))
    words(i) = trim(words(i)) // c_null_char
    argv(i) = c_loc(words(i))
  end do
  start = pattern_start(command_argument_count() + 1, argv)
end function

logical function next(path, through_host)
  character(:), allocatable, intent(out) :: path
  logical, intent(out) :: through_host
  interface
    integer(c_int) function pattern_next(path, through_host) bind(c)
      import
      type(c_ptr) :: path
      integer(c_int) :: through_host
    end function
  end interface
  character(4096), pointer :: letters
  type(c_ptr) :: text
  integer(c_int) :: way
  way = 0
  next = pattern_next(text, way) /= 0
  through_host = way /= 0
  path = ''
  if (.not. next) return
  call c_f_pointer(text, letters)
  path = letters(:index(letters, c_null_char) - 1)
end function

type(c_ptr) function on_device(count)
  integer, intent(in) :: count
  interface
    type(c_ptr) function device_array(count) bind(c)
      import
      integer(c_size_t), value :: count
    end function
  end interface
  on_device = device_array(int(count, c_size_t))
end function

! A copy of `count` doubles in the pinned buffer.
type(c_ptr) function host_copy(device, count)
  type(c_ptr), intent(in) :: device
  integer, intent(in) :: count
  interface
    type(c_ptr) function pinned_buffer(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine copy_to_host(host, device, count) bind(c)
      import
      type(c_ptr), value :: host, device
      integer(c_size_t), value :: count
    end subroutine
  end interface
  host_copy = pinned_buffer(8_c_size_t * count)
  call copy_to_host(host_copy, device, int(count, c_size_t))
end function
