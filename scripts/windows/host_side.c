// The host's half of host_program.c. Usage: host-side PARENT INPUT OUTPUT ERRORS NAME=VALUE... -- PROGRAM [ARGUMENT...]
// A job object cannot reach the host's processes, so this kills them when the program ends or its own parent dies.
#define _GNU_SOURCE
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The folders on the PATH of Windows come first. The names of its programs end in .exe, so only scripts are found there.
static void set_variables(char **variables) {
  char *path = getenv("PATH"), *home = getenv("HOME");
  clearenv();
  if (home) setenv("HOME", home, 1);
  for (; *variables; variables++) putenv(*variables);
  if (getenv("PATH") && asprintf(&path, "%s:%s", getenv("PATH"), path) < 0) exit(126);
  for (char *separator; (separator = strchr(path, ';'));) *separator = ':';
  setenv("PATH", path, 1);
}

// Windows has no run bit, and a shell there takes every file with a #! line for a program.
static int allow_script(const char *path, const struct stat *status, int kind, struct FTW *place) {
  char start[2] = "";
  if (!S_ISREG(status->st_mode) || status->st_mode & S_IXUSR || status->st_size < 2) return 0;
  int file = open(path, O_RDONLY);
  if (read(file, start, 2) == 2 && !memcmp(start, "#!", 2)) fchmod(file, status->st_mode | S_IXUSR);
  close(file);
  return 0;
}

int main(int argc, char **argv) {
  sigset_t awaited, none;
  sigemptyset(&none), sigemptyset(&awaited), sigaddset(&awaited, SIGTERM), sigaddset(&awaited, SIGCHLD);
  sigprocmask(SIG_SETMASK, &awaited, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // No signal comes for a parent that has died before that call.
  if (getppid() != atoi(argv[1])) return 128 + SIGKILL;
  for (int stream = 0; stream < 3; stream++) dup2(open(argv[2 + stream], O_CLOEXEC | (stream ? O_WRONLY | O_APPEND : O_RDONLY)), stream);
  char **command = argv + 5;
  while (strcmp(*command, "--")) command++;
  *command++ = 0;

  pid_t child = fork();
  if (!child) {
    setsid();
    sigprocmask(SIG_SETMASK, &none, 0);
    set_variables(argv + 5);
    if (getenv("OUTSIDE")) nftw(".", allow_script, 8, FTW_PHYS), nftw(getenv("OUTSIDE"), allow_script, 8, FTW_PHYS);
    execvp(*command, command);
    perror(*command);
    return 127;
  }
  int status;
  sigwaitinfo(&awaited, 0);
  kill(child, SIGKILL), kill(-child, SIGKILL);
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
