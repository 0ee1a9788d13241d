# Builds the programs in programs.txt, in the current folder:
#   make -f programs.mk SOURCE=<an MPICH source tree> [MPICC=<wrapper>]
MPICC = mpicc
here := $(dir $(lastword $(MAKEFILE_LIST)))
programs := $(shell awk '/^[a-z]/ { print $$1 }' $(here)programs.txt)

romio = $(SOURCE)/src/mpi/romio/test
mpich = $(SOURCE)/test/mpi
compile = mkdir -p $(@D) && $(MPICC) -w -I. -I$(mpich)/include -o $@
harness = util/mtest.o util/mtest_common.o util/mtest_single.o

all: $(programs) test_hintfile
.SECONDARY:

# What the suite's own configure, which takes minutes, finds on Linux.
mpitestconf.h:
	printf '#define %s 1\n' HAVE_MPI_IO HAVE_STDARG_H HAVE_STRING_H HAVE_UNISTD_H \
	  HAVE_MPI_WIN_CREATE >$@
	echo '#define THREAD_PACKAGE_NAME THREAD_PACKAGE_NONE' >>$@

util/%.o: $(mpich)/util/%.c mpitestconf.h
	$(compile) -c $<
io/%: $(mpich)/io/%.c $(harness)
	$(compile) $^ -lm
errors/%: $(mpich)/errors/io/%.c $(harness)
	$(compile) $^
romio/%: $(romio)/%.c
	$(compile) $< -lm
romio/%: $(romio)/%.c.in
	mkdir -p $(@D) && sed 's/@LL@/lld/g' $< >$@.c
	$(compile) $@.c
test_hintfile: $(romio)/test_hintfile
	cp $< $@
