# The package is pure Python, so one folder serves every version. The modulefile puts it on
# PYTHONPATH; `make install pythondir=DIR` puts it elsewhere.
pythondir = $(libdir)/python
python_packagedir = $(pythondir)/gpuio
dist_python_package_DATA = \
  python/gpuio/__init__.py \
  python/gpuio/_array.py \
  python/gpuio/_calls.py \
  python/gpuio/_catalog.py \
  python/gpuio/_core.py \
  python/gpuio/_dlpack.py \
  python/gpuio/_errors.py \
  python/gpuio/_hdf5.py \
  python/gpuio/_layout.py \
  python/gpuio/_library.py \
  python/gpuio/_load.py \
  python/gpuio/_mpi.py \
  python/gpuio/_partial.py \
  python/gpuio/_protocols.py \
  python/gpuio/_rebind.py \
  python/gpuio/_save.py \
  python/gpuio/_selection.py \
  python/gpuio/_shared_file.py \
  python/gpuio/_state.py \
  python/gpuio/py.typed
EXTRA_DIST += pyproject.toml python/pyproject.toml

# The package cuts and stages an array as the wrappers of the other libraries do.
src_libgpuio_core_la_SOURCES += \
  src/api/python.cpp \
  src/api/python.h \
  src/api/python_transfer.cpp \
  src/api/python_transfer.h
src_libgpuio_core_la_LIBADD += src/libwrapper.la

uninstall-local:
	rm -rf '$(DESTDIR)$(python_packagedir)/__pycache__'
