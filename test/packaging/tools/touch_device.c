/* touch_device KIND [sigaction | signal]: crashes, after it has set that kind of handler.
 * Compiled with -DLIBRARY, this is a library that copies its argument on the CPU. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int store_field(const void* field, size_t size);

#ifdef LIBRARY

static int pack_field(const void* field, size_t size) {
  char packed[64];
  memcpy(packed, field, size);
  return packed[0];
}

int store_field(const void* field, size_t size) { return pack_field(field, size); }

#else

#include <pthread.h>

#include "device_memory.h"

static void on_signal(int number) { _exit(number == SIGSEGV ? 42 : 1); }

static void on_fault(int number, siginfo_t* fault, void* context) {
  _exit(number == SIGSEGV && fault->si_code > 0 && context != NULL ? 43 : 1);
}

static void* sum_section(void* field) { return *(void* volatile*)field; }

int main(int argc, char** argv) {
  if (argc > 2 && strcmp(argv[2], "signal") == 0) {
    signal(SIGSEGV, SIG_DFL);
    if (signal(SIGSEGV, on_signal) != SIG_DFL) return 1;
  } else if (argc > 2) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    if (sigaction(SIGSEGV, NULL, &action) != 0 || action.sa_sigaction != on_fault) return 1;
  }
  device_start();
  void* field = device_allocate(64);
  fprintf(stderr, "the field is at %p\n", field);
  if (strcmp(argv[1], "library") == 0) store_field(field, 32 + argc);
  if (strcmp(argv[1], "host") == 0)
    sum_section(mmap(NULL, 64, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (strcmp(argv[1], "sent") == 0) raise(SIGSEGV);
  if (strcmp(argv[1], "threads") == 0) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, sum_section, field);
    pthread_join(threads[0], NULL);
  }
  return 0;
}

#endif
