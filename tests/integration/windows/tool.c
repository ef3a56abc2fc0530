// A stand-in compiler for Windows. Usage: tool MODE [WORD...] MODULE. Its bug needs an OpFDiv.
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

static unsigned words[1 << 16], length;
static int *volatile nowhere;
static const wchar_t *mode;

static int is(const wchar_t *name) { return !wcscmp(mode, name); }

static int has_division(void) {
  for (unsigned at = 5; at < length && words[at] >> 16; at += words[at] >> 16)
    if ((words[at] & 0xffff) == 136) return 1;
  return 0;
}

static void note(const wchar_t *name, const wchar_t *line) {
  wchar_t path[1000];
  char text[2000];
  swprintf(path, 1000, L"%ls\\%ls", _wgetenv(L"OUTSIDE"), name);
  WideCharToMultiByte(CP_UTF8, 0, line, -1, text, sizeof text, 0, 0);
  FILE *file = _wfopen(path, L"ab");
  fprintf(file, "%s\n", text);
  fclose(file);
}

static PROCESS_INFORMATION start(wchar_t *line, DWORD flags) {
  PROCESS_INFORMATION process;
  if (!CreateProcessW(0, line, 0, 0, TRUE, flags, 0, 0, &(STARTUPINFOW){sizeof(STARTUPINFOW)}, &process)) exit(2);
  return process;
}

// Starts a process that stays, and holds a file open in $OUTSIDE for as long as it does.
static void start_daemon(void) {
  wchar_t self[MAX_PATH], line[1000], name[50];
  GetModuleFileNameW(0, self, MAX_PATH);
  swprintf(name, 50, L"daemon-%lu", GetCurrentProcessId());
  HANDLE is_up = CreateEventW(0, TRUE, FALSE, name);
  swprintf(line, 1000, L"\"%ls\" linger %ls", self, name);
  start(line, DETACHED_PROCESS);
  WaitForSingleObject(is_up, INFINITE);
}

static int linger(const wchar_t *event) {
  wchar_t path[1000];
  swprintf(path, 1000, L"%ls\\lock", _wgetenv(L"OUTSIDE"));
  CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, 0, OPEN_ALWAYS, 0, 0);
  note(L"daemons", L"up");
  SetEvent(OpenEventW(EVENT_MODIFY_STATE, FALSE, event));
  Sleep(300000);
  return 0;
}

// Holds the first free one of some numbered files until this process ends. With N runs at once, no number is above N.
static void take_slot(void) {
  wchar_t path[1000];
  for (int slot = 1; slot < 100; slot++) {
    swprintf(path, 1000, L"%ls\\slot-%d", _wgetenv(L"OUTSIDE"), slot);
    if (CreateFileW(path, GENERIC_WRITE, 0, 0, OPEN_ALWAYS, 0, 0) != INVALID_HANDLE_VALUE) return;
  }
}

static int status_of(HANDLE process) {
  DWORD status;
  WaitForSingleObject(process, INFINITE);
  GetExitCodeProcess(process, &status);
  return status;
}

// Presses Ctrl-C in the console of a process.
static int interrupt(DWORD process) {
  FreeConsole();
  return !(AttachConsole(process) && SetConsoleCtrlHandler(0, TRUE) && GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0));
}

static CONTEXT way_out;
static LONG WINAPI jump_out(EXCEPTION_POINTERS *exception) {
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_ACCESS_VIOLATION) return EXCEPTION_CONTINUE_SEARCH;
  *exception->ContextRecord = way_out;
  return EXCEPTION_CONTINUE_EXECUTION;
}

#define CRASH \
  if (is(L"trap")) __debugbreak(); \
  else if (is(L"raise")) RaiseException(0xE0000001, EXCEPTION_NONCONTINUABLE, 0, 0); \
  else if (is(L"null")) ((void (*)(void))nowhere)(); \
  else if (is(L"abort")) abort(); \
  else *nowhere = 1

// Two crashes that differ in nothing but their site.
__declspec(dllexport) void divide(void) { CRASH; }
__declspec(dllexport) void emit(void) { CRASH; }
__declspec(dllexport) void lower(void) { has_division() ? divide() : emit(); }
static DWORD WINAPI lower_on_thread(void *unused) { return lower(), 0; }

int wmain(int argc, wchar_t **argv) {
  static volatile int has_faulted;
  mode = argv[1];
  if (is(L"linger")) return linger(argv[2]);
  if (is(L"start")) return status_of(start(argv[2], 0).hProcess);
  if (is(L"interrupt")) return interrupt(wcstoul(argv[2], 0, 10));

  FILE *module = _wfopen(argv[argc - 1], L"rb");
  if (!module) return 2;
  length = fread(words, sizeof *words, sizeof words / sizeof *words, module);
  fclose(module);
  int fails = has_division();

  if (is(L"fault") || is(L"trap") || is(L"raise") || is(L"null") || is(L"abort")) lower();
  if (is(L"thread")) WaitForSingleObject(CreateThread(0, 0, lower_on_thread, 0, 0, 0), INFINITE);
  if (is(L"guard")) {
    AddVectoredExceptionHandler(1, jump_out);
    RtlCaptureContext(&way_out);
    if (has_faulted++) RaiseException(0xC0000409, EXCEPTION_NONCONTINUABLE, 0, 0);
    lower();
  }
  if (is(L"shy")) return !IsDebuggerPresent() && fails ? lower(), 0 : 0;
  if (is(L"breaks")) {
    if (IsDebuggerPresent()) mode = L"trap", lower();
    TerminateProcess(GetCurrentProcess(), 0xC0000409);
  }
  if (is(L"asks") && fails) return MessageBoxW(0, L"Failed", L"Debug", MB_ABORTRETRYIGNORE) == IDABORT ? 3 : 1;
  if (is(L"asks")) return 0;
  if (is(L"status")) return fails ? wcstoul(argv[2], 0, 16) : 0;
  if (is(L"says")) return fails ? fprintf(stderr, "error: %ls\n", argv[2]), 1 : 0;
  if (is(L"words"))
    for (int index = 2; index < argc; index++) note(L"words", argv[index]);
  if (is(L"slot")) take_slot(), Sleep(500);
  if (is(L"daemon") || (is(L"hang") && !fails)) start_daemon();
  if (is(L"hang") && !fails) Sleep(300000);
  return !fails;
}
