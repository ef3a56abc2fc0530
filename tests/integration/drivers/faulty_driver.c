// A Vulkan driver with a bug that no update mends. It hands all to the library in $SOUND_DRIVER, but a module with an
// OpFDiv meets the $FAULT: `crash`, `error`, `hang`, or `miscompile`, which multiplies instead. With `reset` the
// work on such a module is dropped, and with `closed` no device opens at all.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_WORDS = 5, OP_FMUL = 133, OP_FDIV = 136, VK_ERROR_INITIALIZATION_FAILED = -3, VK_ERROR_UNKNOWN = -13 };

typedef struct {
  int type;
  const void *next;
  uint32_t flags;
  size_t bytes;
  uint32_t *code;
} ShaderModuleCreateInfo;

typedef void *(*GetFunction)(void *owner, const char *name);

static GetFunction sound_get_device_function;
static int (*sound_create_shader_module)(void *, const ShaderModuleCreateInfo *, const void *, void *);
static int (*sound_queue_submit)(void *, uint32_t, const void *, void *);
static int has_met_fault;

static void *sound(const char *name) { return dlsym(dlopen(getenv("SOUND_DRIVER"), RTLD_NOW), name); }

static int fault_is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static int create_shader_module(void *device, const ShaderModuleCreateInfo *given, const void *allocator, void *out) {
  ShaderModuleCreateInfo info = *given;
  info.code = memcpy(malloc(info.bytes), given->code, info.bytes);
  for (size_t at = HEADER_WORDS; at < info.bytes / 4; at += info.code[at] >> 16) {
    if ((info.code[at] & 0xffff) != OP_FDIV) continue;
    has_met_fault = 1;
    if (fault_is("crash")) abort();
    if (fault_is("error")) return VK_ERROR_UNKNOWN;
    while (fault_is("hang")) pause();
    info.code[at] += OP_FMUL - OP_FDIV;
  }
  return sound_create_shader_module(device, &info, allocator, out);
}

static int queue_submit(void *queue, uint32_t count, const void *submissions, void *fence) {
  return sound_queue_submit(queue, has_met_fault && fault_is("reset") ? 0 : count, submissions, fence);
}

static int refuse_device(void) { return VK_ERROR_INITIALIZATION_FAILED; }

static void *get_device_function(void *device, const char *name) {
  void *function = sound_get_device_function(device, name);
  if (strcmp(name, "vkQueueSubmit") == 0) {
    sound_queue_submit = function;
    return queue_submit;
  }
  if (strcmp(name, "vkCreateShaderModule") != 0) return function;
  sound_create_shader_module = function;
  return create_shader_module;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  void *function = ((GetFunction)sound("vk_icdGetInstanceProcAddr"))(instance, name);
  if (fault_is("closed") && strcmp(name, "vkCreateDevice") == 0) return refuse_device;
  if (!function || strcmp(name, "vkGetDeviceProcAddr") != 0) return function;
  sound_get_device_function = function;
  return get_device_function;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  // Later versions have the loader look for functions that are not passed on here.
  if (*version > 5) *version = 5;
  return ((int (*)(uint32_t *))sound("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
