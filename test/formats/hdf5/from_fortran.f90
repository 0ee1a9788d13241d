program from_fortran
  use hdf5
  use iso_c_binding
  implicit none
  interface
    type(c_ptr) function device_copy_of(data, bytes) bind(c)
      import
      type(c_ptr), value :: data
      integer(c_size_t), value :: bytes
    end function
  end interface
  integer(c_int), target :: values(100), found(100)
  integer(c_int), pointer :: from(:), into(:)
  integer(hsize_t) :: dims(1) = 100
  integer(hid_t) :: file, space, set
  integer :: error, i

  values = [(i, i = 1, 100)]
  found = 0
  call c_f_pointer(device_copy_of(c_loc(values), 400_c_size_t), from, [100])
  call c_f_pointer(device_copy_of(c_loc(found), 400_c_size_t), into, [100])
  call h5open_f(error)
  call h5fcreate_f('fortran.h5', H5F_ACC_TRUNC_F, file, error)
  call h5screate_simple_f(1, dims, space, error)
  call h5dcreate_f(file, 'data', H5T_STD_I64BE, space, set, error)
  call h5dwrite_f(set, H5T_NATIVE_INTEGER, from, dims, error)
  call h5dread_f(set, H5T_NATIVE_INTEGER, into, dims, error)
  call h5dwrite_f(set, H5T_NATIVE_INTEGER, into, dims, error)
  call h5dread_f(set, H5T_NATIVE_INTEGER, found, dims, error)
  if (any(found /= values)) error stop 'wrong data'
end program
