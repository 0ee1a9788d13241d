/* A program that reaches MPI-IO only through a library, as one that uses HDF5 does. */
int reproducer_main(int argc, char** argv);

int main(int argc, char** argv) { return reproducer_main(argc, argv); }
