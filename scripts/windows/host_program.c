// Stands in, under Wine, for a program that has no Windows build here: NAME.exe runs the host's NAME, through
// host_side.c. Paths on the drive Z:, which is the host's root, are given to it in the host's form.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static char *for_host(const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, 0, 0, 0, 0);
  char *result = malloc(size), *path = 0;
  WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, 0, 0);
  if (!strncmp(result, "\\\\?\\", 4)) result += 4;
  for (char *drive; (drive = strstr(result, "Z:\\")); path = path ? path : drive) memmove(drive, drive + 2, strlen(drive + 2) + 1);
  int is_relative = !path && strchr(result, '\\') && !strchr(result, ':');
  if (is_relative && (*result == '.' || GetFileAttributesW(text) != INVALID_FILE_ATTRIBUTES)) path = result;
  for (; path && *path; path++)
    if (*path == '\\') *path = '/';
  return result;
}

// Wine has no function that gives the host's id of this process, so Linux is asked directly.
static char *host_process_id(void) {
  enum { LINUX_GETPID = 39 };
  static char text[12];
  int id;
  __asm__ volatile("syscall" : "=a"(id) : "a"(LINUX_GETPID) : "rcx", "r11");
  sprintf(text, "%d", id);
  return text;
}

static void pour(HANDLE from, HANDLE to) {
  char buffer[1 << 16];
  for (DWORD size; ReadFile(from, buffer, sizeof buffer, &size, 0) && size;) WriteFile(to, buffer, size, &size, 0);
}

// The host can open the file behind a standard stream, but not one of Wine's pipes. That is relayed through a file.
struct stream {
  HANDLE own, relay;
  wchar_t path[2000];
};

static char *open_stream(struct stream *stream, DWORD which) {
  *stream = (struct stream){GetStdHandle(which)};
  DWORD type = GetFileType(stream->own);
  if (type == FILE_TYPE_DISK) {
    GetFinalPathNameByHandleW(stream->own, stream->path, ARRAYSIZE(stream->path), 0);
  } else if (type == FILE_TYPE_PIPE) {
    GetTempFileNameW(_wgetenv(L"HOST_STREAMS"), L"io", 0, stream->path);
    stream->relay = CreateFileW(stream->path, GENERIC_READ | GENERIC_WRITE, 0, 0, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, 0);
    if (which == STD_INPUT_HANDLE) pour(stream->own, stream->relay);
  }
  return *stream->path ? for_host(stream->path) : "/dev/null";
}

int wmain(int argc, wchar_t **argv, wchar_t **variables) {
  int count = 0, variable_count = 0;
  while (variables[variable_count]) variable_count++;
  char **words = calloc(argc + variable_count + 7, sizeof *words);
  struct stream input, output, errors;
  words[count++] = HOST_SIDE;
  words[count++] = host_process_id();
  words[count++] = open_stream(&input, STD_INPUT_HANDLE);
  words[count++] = open_stream(&output, STD_OUTPUT_HANDLE);
  words[count++] = open_stream(&errors, STD_ERROR_HANDLE);
  for (; *variables; variables++) words[count++] = for_host(*variables);
  words[count++] = "--";

  wchar_t program[MAX_PATH];
  GetModuleFileNameW(0, program, MAX_PATH);
  *wcsrchr(program, L'.') = 0;
  words[count++] = for_host(wcsrchr(program, L'\\') + 1);
  for (int index = 1; index < argc; index++) words[count++] = for_host(argv[index]);
  LONG(WINAPI * spawn)(char **words, int waits) = (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
  int status = spawn(words, TRUE);

  struct stream *written[] = {&output, &errors};
  for (int index = 0; index < 2; index++) {
    if (written[index]->relay) pour(written[index]->relay, written[index]->own);
    else SetFilePointer(written[index]->own, 0, 0, FILE_END);
  }
  return status;
}
