// Stands in, under Wine, for a program that has no Windows build here: NAME.exe runs the host's NAME.
// Paths on the drive Z:, which is the host's root, are given to it in the host's form.
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static char *for_host(const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, 0, 0, 0, 0);
  char *result = malloc(size), *path;
  WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, 0, 0);
  if ((path = strstr(result, "Z:\\"))) memmove(path, path + 2, strlen(path + 2) + 1);
  else if (!strncmp(result, ".\\", 2) || !strncmp(result, "..\\", 3)) path = result;
  for (; path && *path; path++)
    if (*path == '\\') *path = '/';
  return result;
}

static char *variable(const wchar_t *name) { return for_host(_wgetenv(name) ? _wgetenv(name) : L""); }

static void pour(HANDLE from, HANDLE to) {
  char buffer[4096];
  for (DWORD size; ReadFile(from, buffer, sizeof buffer, &size, 0) && size;) WriteFile(to, buffer, size, &size, 0);
}

static HANDLE open_file(const wchar_t *path) {
  return CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, 0, OPEN_EXISTING, 0, 0);
}

int wmain(int argc, wchar_t **argv) {
  // The host sees neither Wine's pipes nor the variables that were set under Windows. So it gets files and arguments.
  wchar_t program[MAX_PATH], streams[3][MAX_PATH];
  GetModuleFileNameW(0, program, MAX_PATH);
  *wcsrchr(program, L'.') = 0;
  for (int index = 0; index < 3; index++) GetTempFileNameW(_wgetenv(L"HOST_STREAMS"), L"io", 0, streams[index]);
  HANDLE input = open_file(streams[0]);
  if (GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE) pour(GetStdHandle(STD_INPUT_HANDLE), input);
  CloseHandle(input);

  char *start[] = {"/bin/sh", "-c", "exec <\"$0\" >\"$1\" 2>\"$2\"; export TMPDIR=\"$3\" OUTSIDE=\"$4\"; shift 4; \"$@\"",
                   for_host(streams[0]), for_host(streams[1]), for_host(streams[2]),
                   variable(L"TMPDIR"), variable(L"OUTSIDE"), for_host(wcsrchr(program, L'\\') + 1)};
  int count = sizeof start / sizeof *start;
  char **words = memcpy(calloc(count + argc, sizeof *words), start, sizeof start);
  for (int index = 1; index < argc; index++) words[count++] = for_host(argv[index]);
  LONG(WINAPI * spawn)(char **words, int waits) = (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
  int status = spawn(words, TRUE);

  for (int index = 0; index < 3; index++) {
    HANDLE file = open_file(streams[index]);
    if (index) pour(file, GetStdHandle(index == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE));
    CloseHandle(file);
    DeleteFileW(streams[index]);
  }
  return status;
}
