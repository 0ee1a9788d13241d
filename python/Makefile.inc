# The package is pure Python, so one folder serves every version. The modulefile puts it on
# PYTHONPATH; `make install pythondir=DIR` puts it elsewhere.
pythondir = $(libdir)/python
python_packagedir = $(pythondir)/gpuio
dist_python_package_DATA = \
  python/gpuio/__init__.py \
  python/gpuio/_array.py \
  python/gpuio/_calls.py \
  python/gpuio/_catalog.py \
  python/gpuio/_checkpoint.py \
  python/gpuio/_dlpack.py \
  python/gpuio/_hdf5.py \
  python/gpuio/_library.py \
  python/gpuio/_mpi.py \
  python/gpuio/_posix.py \
  python/gpuio/_protocols.py \
  python/gpuio/_rebind.py \
  python/gpuio/_selection.py \
  python/gpuio/_staging.py \
  python/gpuio/_team.py \
  python/gpuio/py.typed
EXTRA_DIST += python/pyproject.toml

uninstall-local:
	rm -rf '$(DESTDIR)$(python_packagedir)/__pycache__'
