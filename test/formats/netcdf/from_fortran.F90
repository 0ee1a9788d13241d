! Doubles on the device, stored as floats, through netcdf-fortran or with -DPNETCDF through PnetCDF.
program from_fortran
  use iso_c_binding
#ifndef PNETCDF
  use netcdf
#endif
  implicit none
#ifdef PNETCDF
  ! Unlike its modules, these suit any version of the compiler.
  include 'mpif.h'
  include 'pnetcdf.inc'
#endif
  interface
    type(c_ptr) function device_copy_of(data, bytes) bind(c)
      import
      type(c_ptr), value :: data
      integer(c_size_t), value :: bytes
    end function
  end interface
  real(c_double), target :: values(10, 20), found(10, 20)
  real(c_double), pointer :: from(:, :), into(:, :)
  integer :: file, dims(2), first, second, i

  values = reshape([(i / 10d0, i = 1, 200)], [10, 20])
  found = 0
  call c_f_pointer(device_copy_of(c_loc(values), 1600_c_size_t), from, [10, 20])
  call c_f_pointer(device_copy_of(c_loc(found), 1600_c_size_t), into, [10, 20])
#ifdef PNETCDF
  call MPI_Init(i)
  call must(nfmpi_create(MPI_COMM_WORLD, 'fortran.nc', NF_CLOBBER, MPI_INFO_NULL, file))
  call must(nfmpi_def_dim(file, 'x', 10_MPI_OFFSET_KIND, dims(1)))
  call must(nfmpi_def_dim(file, 'y', 20_MPI_OFFSET_KIND, dims(2)))
  call must(nfmpi_def_var(file, 'first', NF_FLOAT, 2, dims, first))
  call must(nfmpi_def_var(file, 'second', NF_FLOAT, 2, dims, second))
  call must(nfmpi_enddef(file))
  call must(nfmpi_put_var_double_all(file, first, from))
  call must(nfmpi_get_var_double_all(file, first, into))
  call must(nfmpi_iput_var_double(file, second, into, dims(1)))
  call must(nfmpi_wait_all(file, 1, dims(1:1), dims(2:2)))
  call must(nfmpi_get_var_double_all(file, second, found))
  call must(nfmpi_close(file))
  call MPI_Finalize(i)
#else
  call must(nf90_create('fortran.nc', NF90_NETCDF4, file))
  call must(nf90_def_dim(file, 'x', 10, dims(1)))
  call must(nf90_def_dim(file, 'y', 20, dims(2)))
  call must(nf90_def_var(file, 'first', NF90_FLOAT, dims, first))
  call must(nf90_def_var(file, 'second', NF90_FLOAT, dims, second))
  call must(nf90_put_var(file, first, from))
  call must(nf90_get_var(file, first, into))
  call must(nf90_put_var(file, second, into, start=[1, 1], count=[10, 20], map=[1, 10]))
  call must(nf90_get_var(file, second, found))
  call integers()
  call must(nf90_close(file))
#endif
  if (any(found /= real(real(values, c_float), c_double))) error stop 'wrong data'

contains

#ifndef PNETCDF
  ! Each kind and form of call passes the numbers on to the next, through the device and the file.
  subroutine integers()
    integer(c_int64_t), target :: zeros(200)
    integer(c_int), target :: numbers(10, 20)
    integer(c_int), pointer :: four(:, :), flat(:), turned(:, :)
    integer(c_int16_t), pointer :: two(:, :)
    integer(c_int64_t), pointer :: eight(:, :)
    integer :: ids(5), back(10, 20)

    zeros = 0
    numbers = reshape([(i, i = 1, 200)], [10, 20])
    call c_f_pointer(device_copy_of(c_loc(numbers), 800_c_size_t), four, [10, 20])
    call c_f_pointer(device_copy_of(c_loc(zeros), 1600_c_size_t), eight, [10, 20])
    call c_f_pointer(device_copy_of(c_loc(zeros), 400_c_size_t), two, [10, 20])
    call c_f_pointer(device_copy_of(c_loc(zeros), 800_c_size_t), turned, [20, 10])
    call c_f_pointer(c_loc(turned), flat, [200])
    do i = 1, 5
      call must(nf90_def_var(file, achar(iachar('a') + i), NF90_INT, dims, ids(i)))
    end do
    call must(nf90_put_var(file, ids(1), four))
    call must(nf90_get_var(file, ids(1), eight))
    call must(nf90_put_var(file, ids(2), eight))
    call must(nf90_get_var(file, ids(2), two))
    call must(nf90_put_var(file, ids(3), two))
    call must(nf90_get_var(file, ids(3), turned, count=[10, 20], map=[20, 1]))
    call must(nf90_put_var(file, ids(4), flat, count=[10, 20], map=[20, 1]))
    call must(nf90_get_var(file, ids(4), back))
    if (any(back /= numbers)) error stop 'wrong integers'
    call must(nf90_put_var(file, ids(5), four(:, 3:4), start=[1, 2], stride=[1, 3]))
    call must(nf90_get_var(file, ids(5), back))
    if (any(back(:, 2:5:3) /= numbers(:, 3:4))) error stop 'wrong strided integers'
    if (nf90_put_var(file, ids(5), four(1:5, :)) /= NF90_EINVAL) error stop 'a section was taken'
  end subroutine
#endif

  subroutine must(status)
    integer, intent(in) :: status
    if (status /= 0) error stop 'a call has failed'
  end subroutine
end program
