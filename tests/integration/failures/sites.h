/* The start of a stand-in compiler. It reads the module that its last argument names, and calls compile(). */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { F_MUL = 133, F_DIV = 136 };

static unsigned words[1 << 16], length;
static int *volatile nowhere;

#define FAULT (*nowhere = __LINE__)

static int has(unsigned opcode) {
  for (unsigned at = 5; at < length && words[at] >> 16; at += words[at] >> 16)
    if ((words[at] & 0xffff) == opcode) return 1;
  return 0;
}

static void compile(void);

int main(int argc, char **argv) {
  FILE *module = fopen(argv[argc - 1], "rb");
  if (!module) return 2;
  length = fread(words, sizeof *words, sizeof words / sizeof *words, module);
  fclose(module);
  compile();
  return 0;
}
