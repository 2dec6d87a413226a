// Compiles SPIR-V files with RADV, Mesa's driver for AMD GPUs, and fails if one is refused or spills registers.
// Usage: RADV_FORCE_FAMILY=navi21 amd FILE... That variable makes RADV compile for a GPU that is not there.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

// As many as any kernel is given here.
enum { BINDINGS = 16, IMMEDIATE_BYTES = 128, MAX_STATISTICS = 64 };

static VkDevice device;
static VkPipelineLayout layout;

static void require(int holds, const char *failure, const char *subject) {
    if (!holds) {
        fprintf(stderr, "%s %s\n", failure, subject);
        exit(2);
    }
}

static void open_device(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice gpu;
    uint32_t gpus = 1;
    require(vkCreateInstance(&instance_info, NULL, &instance) == VK_SUCCESS, "cannot start", "Vulkan");
    require(vkEnumeratePhysicalDevices(instance, &gpus, &gpu) >= VK_SUCCESS && gpus == 1, "cannot find", "a GPU");

    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, .pipelineExecutableInfo = VK_TRUE};
    VkPhysicalDeviceFeatures features = {.robustBufferAccess = VK_TRUE, .shaderFloat64 = VK_TRUE, .shaderInt64 = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    VkDeviceCreateInfo device_info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &statistics,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &extension,
        .pEnabledFeatures = &features,
    };
    require(vkCreateDevice(gpu, &device_info, NULL, &device) == VK_SUCCESS, "cannot open", "the GPU");
}

static void create_layout(void) {
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t binding = 0; binding < BINDINGS; binding++) {
        bindings[binding] = (VkDescriptorSetLayoutBinding){binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    }
    VkDescriptorSetLayoutCreateInfo set_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = BINDINGS, .pBindings = bindings};
    VkDescriptorSetLayout set;
    require(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set) == VK_SUCCESS, "cannot create", "the bindings");

    VkPushConstantRange immediates = {VK_SHADER_STAGE_COMPUTE_BIT, 0, IMMEDIATE_BYTES};
    VkPipelineLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &immediates,
    };
    require(vkCreatePipelineLayout(device, &layout_info, NULL, &layout) == VK_SUCCESS, "cannot create", "the layout");
}

static VkPipeline compile(const char *path) {
    static uint32_t words[4 << 20];
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open", path);
    VkShaderModuleCreateInfo module_info = {
        VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = fread(words, 1, sizeof words, file), .pCode = words};
    require(feof(file), "cannot read all of", path);
    fclose(file);

    VkShaderModule module;
    require(vkCreateShaderModule(device, &module_info, NULL, &module) == VK_SUCCESS, "RADV refuses", path);
    VkComputePipelineCreateInfo pipeline_info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main"},
        .layout = layout,
    };
    VkPipeline pipeline;
    require(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, NULL, &pipeline) == VK_SUCCESS, "RADV refuses", path);
    vkDestroyShaderModule(device, module, NULL);
    return pipeline;
}

static uint64_t statistic(VkPipeline pipeline, const char *name) {
    PFN_vkGetPipelineExecutableStatisticsKHR get_statistics =
        (PFN_vkGetPipelineExecutableStatisticsKHR)vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR");
    VkPipelineExecutableInfoKHR executable = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, .pipeline = pipeline};
    VkPipelineExecutableStatisticKHR all[MAX_STATISTICS];
    uint32_t count = MAX_STATISTICS;
    for (uint32_t place = 0; place < count; place++) {
        all[place] = (VkPipelineExecutableStatisticKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    }
    require(get_statistics(device, &executable, &count, all) == VK_SUCCESS, "RADV gives no", "statistics");
    uint32_t place = 0;
    while (place < count && strcmp(all[place].name, name) != 0) place++;
    require(place < count, "RADV does not count", name);
    return all[place].value.u64;
}

int main(int count, char **arguments) {
    open_device();
    create_layout();
    int spilling = 0;
    unsigned long most_registers = 0;
    for (int place = 1; place < count; place++) {
        VkPipeline pipeline = compile(arguments[place]);
        unsigned long vector = statistic(pipeline, "Spilled VGPRs"), scalar = statistic(pipeline, "Spilled SGPRs");
        unsigned long scratch = statistic(pipeline, "Scratch size"), registers = statistic(pipeline, "VGPRs");
        if (vector + scalar + scratch > 0) {
            fprintf(stderr, "%s spills %lu VGPRs and %lu SGPRs, and has %lu bytes of scratch\n", arguments[place], vector, scalar, scratch);
            spilling++;
        }
        if (registers > most_registers) most_registers = registers;
        vkDestroyPipeline(device, pipeline, NULL);
    }
    printf("RADV compiles %d shaders with at most %lu VGPRs, and %d spill\n", count - 1, most_registers, spilling);
    return count == 1 || spilling > 0;
}
