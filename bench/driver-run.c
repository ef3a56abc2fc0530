// The least that a driver needs to run a compute shader with one storage buffer: an instance, a device, a pipeline and
// one dispatch. Usage: driver-run MODULE

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(call) \
  if ((call) < VK_SUCCESS) return fprintf(stderr, "%s failed\n", #call), 1
#define INFO(type, name, ...) &(type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}

enum { BUFFER_BYTES = 256 };

int main(int count, char **arguments) {
  static uint32_t code[1 << 16];
  FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
  if (!file) return fprintf(stderr, "usage: driver-run MODULE\n"), 2;
  size_t code_bytes = fread(code, 1, sizeof code, file);

  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  VkApplicationInfo *application = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
  CHECK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), 0, &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
  VkDeviceQueueCreateInfo *queues =
      INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(
      physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = queues), 0,
      &device));

  VkShaderModule module;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, 0};
  CHECK(vkCreateShaderModule(
      device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = code_bytes, .pCode = code), 0, &module));
  CHECK(vkCreateDescriptorSetLayout(
      device,
      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding), 0,
      &set_layout));
  CHECK(vkCreatePipelineLayout(
      device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout),
      0, &layout));
  VkPipelineShaderStageCreateInfo *stage = INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main");
  CHECK(vkCreateComputePipelines(
      device, 0, 1, INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = layout), 0,
      &pipeline));

  // The first type of memory is one that the host can map, on every software driver.
  VkBuffer buffer;
  VkDeviceMemory memory;
  uint32_t *words;
  CHECK(vkCreateBuffer(
      device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_BYTES, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
      0, &buffer));
  CHECK(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = 4096), 0, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, BUFFER_BYTES, 0, (void **)&words));
  memset(words, 0, BUFFER_BYTES);

  VkDescriptorPool descriptors;
  VkDescriptorSet set;
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  CHECK(vkCreateDescriptorPool(
      device,
      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size), 0,
      &descriptors));
  CHECK(vkAllocateDescriptorSets(device,
                                 INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = descriptors,
                                      .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                 &set));
  vkUpdateDescriptorSets(device, 1,
                         INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
                              .descriptorType = size.type, .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, BUFFER_BYTES}),
                         0, 0);

  VkCommandPool pool;
  VkCommandBuffer commands;
  VkQueue queue;
  CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), 0, &pool));
  CHECK(vkAllocateCommandBuffers(
      device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
      &commands));
  CHECK(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, 0);
  vkCmdDispatch(commands, 1, 1, 1);
  CHECK(vkEndCommandBuffer(commands));
  vkGetDeviceQueue(device, 0, 0, &queue);
  CHECK(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), 0));
  CHECK(vkQueueWaitIdle(queue));

  printf("%u\n", words[0]);
  fflush(stdout);
  _exit(0);
}
