#pragma once

// The one declaration of CUPTI's activity tables. Tables and columns keep CUPTI's names and
// nvprof's order. A column is C(type, name), or C(type, name, Version) if it came after Version 11.
// Programs use the structs that <kernlane/records.h> makes of it.

// clang-format off
#define KERNLANE_STRING_TABLE(C) C(I64, _id_) C(Text, value)

#define KERNLANE_TIMES(C) C(Time, start) C(Time, end)
#define KERNLANE_PLACE(C) C(U32, deviceId) C(U32, contextId) C(U32, streamId)
#define KERNLANE_GRAPH_NODE(C) C(U64, graphNodeId, 14) C(U32, graphId, 14)
#define KERNLANE_CHANNEL(C) C(U32, channelID, 17) C(U32, channelType, 17)
#define KERNLANE_SHAPE(C) \
  C(I32, gridX) C(I32, gridY) C(I32, gridZ) C(I32, blockX) C(I32, blockY) C(I32, blockZ) \
  C(I32, staticSharedMemory) C(I32, dynamicSharedMemory) C(U32, localMemoryPerThread) \
  C(U32, localMemoryTotal)
#define KERNLANE_INSTRUCTION(C) C(U32, sourceLocatorId) C(U32, correlationId) C(U32, functionId)

#define KERNLANE_API(C) \
  C(I64, _id_) C(U32, cbid) KERNLANE_TIMES(C) C(U32, processId) C(U32, threadId) \
  C(U32, correlationId) C(U32, returnValue)
#define KERNLANE_BRANCH(C) \
  C(I64, _id_) KERNLANE_INSTRUCTION(C) C(U32, pcOffset) C(U32, diverged) C(U64, threadsExecuted) \
  C(U32, executed)
#define KERNLANE_CDP_KERNEL(C) \
  C(I64, _id_) C(Blob, cacheConfig) C(U32, sharedMemoryConfig) C(U32, registersPerThread) \
  KERNLANE_TIMES(C) KERNLANE_PLACE(C) KERNLANE_SHAPE(C) C(U32, correlationId) C(I64, gridId) \
  C(I64, parentGridId) C(Time, queued) C(Time, submitted) C(Time, completed) C(U32, parentBlockX) \
  C(U32, parentBlockY) C(U32, parentBlockZ) C(String, name)
#define KERNLANE_CONTEXT(C) \
  C(I64, _id_) C(U32, contextId) C(U32, deviceId) C(U32, computeApiKind) C(U32, nullStreamId) \
  C(U32, parentContextId, 22) C(U32, isGreenContext, 22) C(U32, numMultiprocessors, 23) \
  C(U32, cigMode, 23)
#define KERNLANE_CUDA_EVENT(C) \
  C(I64, _id_) C(U32, correlationId) C(U32, contextId) C(U32, streamId) C(U32, eventId) \
  C(U32, deviceId, 26) C(Time, deviceTimestamp, 26) C(U64, cudaEventSyncId, 26)
#define KERNLANE_DEVICE(C) \
  C(I64, _id_) C(U32, flags) C(U64, globalMemoryBandwidth) C(U64, globalMemorySize) \
  C(U32, constantMemorySize) C(U32, l2CacheSize) C(U32, numThreadsPerWarp) C(U32, coreClockRate) \
  C(U32, numMemcpyEngines) C(U32, numMultiprocessors) C(U32, maxIPC) \
  C(U32, maxWarpsPerMultiprocessor) C(U32, maxBlocksPerMultiprocessor) \
  C(U32, maxSharedMemoryPerMultiprocessor) C(U32, maxRegistersPerMultiprocessor) \
  C(U32, maxRegistersPerBlock) C(U32, maxSharedMemoryPerBlock) C(U32, maxThreadsPerBlock) \
  C(U32, maxBlockDimX) C(U32, maxBlockDimY) C(U32, maxBlockDimZ) C(U32, maxGridDimX) \
  C(U32, maxGridDimY) C(U32, maxGridDimZ) C(U32, computeCapabilityMajor) \
  C(U32, computeCapabilityMinor) C(U32, id) C(U32, eccEnabled) C(Blob, uuid) C(String, name) \
  C(U32, isCudaVisible, 16) C(U32, isMigEnabled, 17) C(U32, gpuInstanceId, 17) \
  C(U32, computeInstanceId, 17) C(Blob, migUuid, 17) C(U32, isNumaNode, 20) C(U32, numaId, 20)
#define KERNLANE_DEVICE_ATTRIBUTE(C) \
  C(I64, _id_) C(U32, flags) C(U32, deviceId) C(Blob, attribute) C(Blob, value)
#define KERNLANE_DEVICE_GRAPH_TRACE(C) \
  C(I64, _id_) C(U32, deviceId) KERNLANE_TIMES(C) C(U32, graphId) C(U32, launcherGraphId) \
  C(U32, deviceLaunchMode) C(U32, contextId) C(U64, streamId)
#define KERNLANE_ENVIRONMENT(C) \
  C(I64, _id_) C(U32, deviceId) C(Time, timestamp) C(U32, environmentKind) C(Blob, data)
#define KERNLANE_EVENT(C) C(I64, _id_) C(U32, id) C(U64, value) C(U32, domain) C(U32, correlationId)
#define KERNLANE_EVENT_INSTANCE(C) \
  C(I64, _id_) C(U32, id) C(U32, domain) C(U32, instance) C(U64, value) C(U32, correlationId)
#define KERNLANE_EXTERNAL_CORRELATION(C) \
  C(I64, _id_) C(U32, externalKind) C(U64, externalId) C(U32, correlationId)
#define KERNLANE_FUNCTION(C) \
  C(I64, _id_) C(U32, id) C(U32, contextId) C(U32, moduleId) C(U32, functionIndex) C(String, name)
#define KERNLANE_GLOBAL_ACCESS(C) \
  C(I64, _id_) C(U32, flags) KERNLANE_INSTRUCTION(C) C(U32, executed) C(U32, pcOffset) \
  C(U64, threadsExecuted) C(U64, l2_transactions) C(U64, theoreticalL2Transactions)
#define KERNLANE_GRAPH_TRACE(C) \
  C(I64, _id_) C(U32, correlationId) KERNLANE_TIMES(C) C(U32, deviceId) C(U32, graphId) \
  C(U32, contextId) C(U32, streamId) C(U32, endDeviceId, 22) C(U32, endContextId, 22)
#define KERNLANE_INSTANTANEOUS_EVENT(C) \
  C(I64, _id_) C(U32, id) C(U64, value) C(Time, timestamp) C(U32, deviceId)
#define KERNLANE_INSTANTANEOUS_EVENT_INSTANCE(C) KERNLANE_INSTANTANEOUS_EVENT(C) C(U32, instance)
#define KERNLANE_INSTANTANEOUS_METRIC(C) \
  C(I64, _id_) C(U32, id) C(Blob, value) C(Time, timestamp) C(U32, deviceId) C(U32, flags)
#define KERNLANE_INSTANTANEOUS_METRIC_INSTANCE(C) KERNLANE_INSTANTANEOUS_METRIC(C) C(U32, instance)
#define KERNLANE_INSTRUCTION_CORRELATION(C) \
  C(I64, _id_) C(U32, flags) C(U32, sourceLocatorId) C(U32, functionId) C(U32, pcOffset)
#define KERNLANE_INSTRUCTION_EXECUTION(C) \
  C(I64, _id_) C(U32, flags) KERNLANE_INSTRUCTION(C) C(U32, pcOffset) C(U64, threadsExecuted) \
  C(U64, notPredOffThreadsExecuted) C(U32, executed)
#define KERNLANE_JIT(C) \
  C(I64, _id_) C(U32, jitEntryType) C(U32, jitOperationType) C(U32, deviceId) KERNLANE_TIMES(C) \
  C(U32, correlationId) C(U64, jitOperationCorrelationId) C(U64, cacheSize) C(String, cachePath)
#define KERNLANE_KERNEL(C) \
  C(I64, _id_) C(Blob, cacheConfig) C(U32, sharedMemoryConfig) C(U32, registersPerThread) \
  C(U32, partitionedGlobalCacheRequested) C(U32, partitionedGlobalCacheExecuted) \
  KERNLANE_TIMES(C) C(Time, completed) KERNLANE_PLACE(C) KERNLANE_SHAPE(C) C(U32, correlationId) \
  C(I64, gridId) C(String, name) C(Time, queued) C(Time, submitted) C(U32, launchType) \
  C(U32, isSharedMemoryCarveoutRequested) C(U32, sharedMemoryCarveoutRequested) \
  C(U32, sharedMemoryExecuted, 12) C(U64, graphNodeId, 14) C(U32, shmemLimitConfig, 14) \
  C(U32, graphId, 14) C(Blob, pAccessPolicyWindow, 14) KERNLANE_CHANNEL(C) C(U32, clusterX, 18) \
  C(U32, clusterY, 18) C(U32, clusterZ, 18) C(U32, clusterSchedulingPolicy, 18) \
  C(U64, localMemoryTotal_v2, 18) C(U32, maxPotentialClusterSize, 20) C(U32, maxActiveClusters, 20)
#define KERNLANE_MARKER(C) \
  C(I64, _id_) C(U32, flags) C(Time, timestamp) C(U32, id) C(U32, objectKind) C(Blob, objectId) \
  C(String, name) C(String, domain)
#define KERNLANE_MARKER_DATA(C) \
  C(I64, _id_) C(U32, flags) C(U32, id) C(U32, payloadKind) C(Blob, payload) C(U32, color) \
  C(U32, category)
#define KERNLANE_COPY(C) \
  C(I64, _id_) C(U32, copyKind) C(U32, srcKind) C(U32, dstKind) C(U32, flags) C(U64, bytes) \
  KERNLANE_TIMES(C) KERNLANE_PLACE(C)
#define KERNLANE_MEMCPY(C) \
  KERNLANE_COPY(C) C(U32, correlationId) C(U32, runtimeCorrelationId) KERNLANE_GRAPH_NODE(C) \
  KERNLANE_CHANNEL(C) C(U64, copyCount, 26)
#define KERNLANE_MEMCPY2(C) \
  KERNLANE_COPY(C) C(U32, srcDeviceId) C(U32, srcContextId) C(U32, dstDeviceId) \
  C(U32, dstContextId) C(U32, correlationId) KERNLANE_GRAPH_NODE(C) KERNLANE_CHANNEL(C)
#define KERNLANE_MEMORY(C) \
  C(I64, _id_) C(U32, memoryKind) C(U64, address) C(U64, bytes) KERNLANE_TIMES(C) C(U64, allocPC) \
  C(U64, freePC) C(U32, processId) C(U32, deviceId) C(U32, contextId) C(String, name)
#define KERNLANE_MEMORY2(C) \
  C(I64, _id_) C(U32, memoryOperationType) C(U32, memoryKind) C(U32, correlationId) \
  C(U64, address) C(U64, bytes) C(Time, timestamp) C(U64, PC) C(U32, processId) KERNLANE_PLACE(C) \
  C(String, name) C(U32, isAsync) C(Blob, memoryPoolConfig) C(String, source, 26)
#define KERNLANE_MEMORY_POOL(C) \
  C(I64, _id_) C(U32, memoryPoolOperationType) C(U32, memoryPoolType) C(U32, correlationId) \
  C(U32, processId) C(U32, deviceId) C(U64, minBytesToKeep) C(U64, address) C(U64, size) \
  C(U64, releaseThreshold) C(Time, timestamp) C(U64, utilizedSize, 17)
#define KERNLANE_MEMSET(C) \
  C(I64, _id_) C(U32, value) C(U64, bytes) KERNLANE_TIMES(C) KERNLANE_PLACE(C) \
  C(U32, correlationId) C(U32, flags) C(U32, memoryKind) KERNLANE_GRAPH_NODE(C) KERNLANE_CHANNEL(C)
#define KERNLANE_MEM_DECOMPRESS(C) \
  C(I64, _id_) KERNLANE_PLACE(C) KERNLANE_CHANNEL(C) C(U32, correlationId) \
  C(U32, numberOfOperations) C(U64, sourceBytes) KERNLANE_TIMES(C)
#define KERNLANE_METRIC(C) C(I64, _id_) C(U32, id) C(Blob, value) C(U32, correlationId) C(U32, flags)
#define KERNLANE_METRIC_INSTANCE(C) \
  C(I64, _id_) C(U32, id) C(Blob, value) C(U32, instance) C(U32, correlationId) C(U32, flags)
#define KERNLANE_MODULE(C) C(I64, _id_) C(U32, contextId) C(U32, id) C(U32, cubinSize) C(Blob, cubin)
#define KERNLANE_NAME(C) C(I64, _id_) C(U32, objectKind) C(Blob, objectId) C(String, name)
#define KERNLANE_NVLINK(C) \
  C(I64, _id_) C(U32, nvlinkVersion) C(U32, typeDev0) C(U32, typeDev1) C(Blob, idDev0) \
  C(Blob, idDev1) C(U32, flag) C(U32, physicalNvLinkCount) C(Blob, portDev0) C(Blob, portDev1) \
  C(U64, bandwidth) C(U32, nvswitchConnected, 12)
#define KERNLANE_OPENACC(C) \
  C(I64, _id_) C(U32, eventKind) C(U32, parentConstruct) C(U32, version) C(U32, implicit) \
  C(U32, deviceType) C(U32, deviceNumber) C(U32, threadId) C(I64, async) C(I64, asyncMap) \
  C(U32, lineNo) C(U32, endLineNo) C(U32, funcLineNo) C(U32, funcEndLineNo) KERNLANE_TIMES(C) \
  C(U32, cuDeviceId) C(U32, cuContextId) C(U32, cuStreamId) C(U32, cuProcessId) \
  C(U32, cuThreadId) C(U32, externalId) C(String, srcFile) C(String, funcName)
#define KERNLANE_OPENACC_DATA(C) \
  KERNLANE_OPENACC(C) C(U64, bytes) C(U64, hostPtr) C(U64, devicePtr) C(String, varName)
#define KERNLANE_OPENACC_LAUNCH(C) \
  KERNLANE_OPENACC(C) C(U64, numGangs) C(U64, numWorkers) C(U64, vectorLength) C(String, kernelName)
#define KERNLANE_OPENMP(C) \
  C(I64, _id_) C(U32, eventKind) C(U32, version) C(U32, threadId) KERNLANE_TIMES(C) \
  C(U32, cuProcessId) C(U32, cuThreadId)
#define KERNLANE_OVERHEAD(C) \
  C(I64, _id_) C(U32, overheadKind) C(U32, objectKind) C(Blob, objectId) KERNLANE_TIMES(C) \
  C(U32, correlationId, 22) C(Blob, overheadData, 22)
#define KERNLANE_PCIE(C) \
  C(I64, _id_) C(U32, type) C(Blob, id) C(U32, domain) C(U32, pcieGeneration) C(U32, linkRate) \
  C(U32, linkWidth) C(U32, upstreamBus) C(Blob, attr)
#define KERNLANE_PC_SAMPLING(C) \
  C(I64, _id_) C(U32, flags) KERNLANE_INSTRUCTION(C) C(U32, latencySamples) C(U32, samples) \
  C(U32, stallReason) C(U64, pcOffset)
#define KERNLANE_PC_SAMPLING_RECORD_INFO(C) \
  C(I64, _id_) C(U32, correlationId) C(U64, totalSamples) C(U64, droppedSamples) \
  C(U64, samplingPeriodInCycles)
#define KERNLANE_PREEMPTION(C) \
  C(I64, _id_) C(U32, preemptionKind) C(Time, timestamp) C(I64, gridId) C(U32, blockX) \
  C(U32, blockY) C(U32, blockZ)
#define KERNLANE_SHARED_ACCESS(C) \
  C(I64, _id_) C(U32, flags) KERNLANE_INSTRUCTION(C) C(U32, pcOffset) C(U64, threadsExecuted) \
  C(U64, sharedTransactions) C(U64, theoreticalSharedTransactions) C(U32, executed)
#define KERNLANE_SOURCE_LOCATOR(C) C(I64, _id_) C(U32, id) C(U32, lineNumber) C(String, fileName)
#define KERNLANE_STREAM(C) \
  C(I64, _id_) C(U32, contextId) C(U32, streamId) C(I32, priority) C(U32, flag) C(U32, correlationId)
#define KERNLANE_SYNCHRONIZATION(C) \
  C(I64, _id_) C(U32, type) KERNLANE_TIMES(C) C(U32, correlationId) C(U32, contextId) \
  C(U32, streamId) C(U32, cudaEventId) C(U64, cudaEventSyncId, 26) C(U32, returnValue, 26)
#define KERNLANE_UNIFIED_MEMORY_COUNTER(C) \
  C(I64, _id_) C(U32, counterKind) C(U64, value) KERNLANE_TIMES(C) C(U64, address) C(U32, srcId) \
  C(U32, dstId) C(U32, streamId) C(U32, processId) C(U32, flags) C(Blob, processors, 26)

// T(row struct, table name, index column, Version that added it if after 11, columns).
// Readers deliver tables in this order, so those that name things come first.
#define KERNLANE_ACTIVITY_TABLES(T) \
  T(StringTable, "StringTable", "value", 0, KERNLANE_STRING_TABLE) \
  T(Name, "NAME", "", 0, KERNLANE_NAME) \
  T(Device, "DEVICE", "", 0, KERNLANE_DEVICE) \
  T(Context, "CONTEXT", "", 0, KERNLANE_CONTEXT) \
  T(Stream, "STREAM", "correlationId", 0, KERNLANE_STREAM) \
  T(Runtime, "RUNTIME", "correlationId", 0, KERNLANE_API) \
  T(Driver, "DRIVER", "correlationId", 0, KERNLANE_API) \
  T(Branch, "BRANCH", "correlationId", 0, KERNLANE_BRANCH) \
  T(CdpKernel, "CDP_KERNEL", "correlationId", 0, KERNLANE_CDP_KERNEL) \
  T(ConcurrentKernel, "CONCURRENT_KERNEL", "correlationId", 0, KERNLANE_KERNEL) \
  T(CudaEvent, "CUDA_EVENT", "correlationId", 0, KERNLANE_CUDA_EVENT) \
  T(DeviceAttribute, "DEVICE_ATTRIBUTE", "", 0, KERNLANE_DEVICE_ATTRIBUTE) \
  T(DeviceGraphTrace, "DEVICE_GRAPH_TRACE", "start", 26, KERNLANE_DEVICE_GRAPH_TRACE) \
  T(Environment, "ENVIRONMENT", "timestamp", 0, KERNLANE_ENVIRONMENT) \
  T(Event, "EVENT", "correlationId", 0, KERNLANE_EVENT) \
  T(EventInstance, "EVENT_INSTANCE", "correlationId", 0, KERNLANE_EVENT_INSTANCE) \
  T(ExternalCorrelation, "EXTERNAL_CORRELATION", "correlationId", 0, KERNLANE_EXTERNAL_CORRELATION) \
  T(Function, "FUNCTION", "", 0, KERNLANE_FUNCTION) \
  T(GlobalAccess, "GLOBAL_ACCESS", "correlationId", 0, KERNLANE_GLOBAL_ACCESS) \
  T(GraphTrace, "GRAPH_TRACE", "correlationId", 17, KERNLANE_GRAPH_TRACE) \
  T(InstantaneousEvent, "INSTANTANEOUS_EVENT", "timestamp", 0, KERNLANE_INSTANTANEOUS_EVENT) \
  T(InstantaneousEventInstance, "INSTANTANEOUS_EVENT_INSTANCE", "timestamp", 0, KERNLANE_INSTANTANEOUS_EVENT_INSTANCE) \
  T(InstantaneousMetric, "INSTANTANEOUS_METRIC", "timestamp", 0, KERNLANE_INSTANTANEOUS_METRIC) \
  T(InstantaneousMetricInstance, "INSTANTANEOUS_METRIC_INSTANCE", "timestamp", 0, KERNLANE_INSTANTANEOUS_METRIC_INSTANCE) \
  T(InstructionCorrelation, "INSTRUCTION_CORRELATION", "", 0, KERNLANE_INSTRUCTION_CORRELATION) \
  T(InstructionExecution, "INSTRUCTION_EXECUTION", "correlationId", 0, KERNLANE_INSTRUCTION_EXECUTION) \
  T(InternalLaunchApi, "INTERNAL_LAUNCH_API", "correlationId", 14, KERNLANE_API) \
  T(Jit, "JIT", "correlationId", 18, KERNLANE_JIT) \
  T(Kernel, "KERNEL", "correlationId", 0, KERNLANE_KERNEL) \
  T(Marker, "MARKER", "timestamp", 0, KERNLANE_MARKER) \
  T(MarkerData, "MARKER_DATA", "", 0, KERNLANE_MARKER_DATA) \
  T(Memcpy, "MEMCPY", "correlationId", 0, KERNLANE_MEMCPY) \
  T(Memcpy2, "MEMCPY2", "correlationId", 0, KERNLANE_MEMCPY2) \
  T(Memory, "MEMORY", "start", 0, KERNLANE_MEMORY) \
  T(Memory2, "MEMORY2", "correlationId", 14, KERNLANE_MEMORY2) \
  T(MemoryPool, "MEMORY_POOL", "correlationId", 14, KERNLANE_MEMORY_POOL) \
  T(Memset, "MEMSET", "correlationId", 0, KERNLANE_MEMSET) \
  T(MemDecompress, "MEM_DECOMPRESS", "correlationId", 26, KERNLANE_MEM_DECOMPRESS) \
  T(Metric, "METRIC", "correlationId", 0, KERNLANE_METRIC) \
  T(MetricInstance, "METRIC_INSTANCE", "correlationId", 0, KERNLANE_METRIC_INSTANCE) \
  T(Module, "MODULE", "", 0, KERNLANE_MODULE) \
  T(NvLink, "NVLINK", "", 0, KERNLANE_NVLINK) \
  T(OpenAccData, "OPENACC_DATA", "start", 0, KERNLANE_OPENACC_DATA) \
  T(OpenAccLaunch, "OPENACC_LAUNCH", "start", 0, KERNLANE_OPENACC_LAUNCH) \
  T(OpenAccOther, "OPENACC_OTHER", "start", 0, KERNLANE_OPENACC) \
  T(OpenMp, "OPENMP", "start", 12, KERNLANE_OPENMP) \
  T(Overhead, "OVERHEAD", "start", 0, KERNLANE_OVERHEAD) \
  T(Pcie, "PCIE", "", 12, KERNLANE_PCIE) \
  T(PcSampling, "PC_SAMPLING", "correlationId", 0, KERNLANE_PC_SAMPLING) \
  T(PcSamplingRecordInfo, "PC_SAMPLING_RECORD_INFO", "correlationId", 0, KERNLANE_PC_SAMPLING_RECORD_INFO) \
  T(Preemption, "PREEMPTION", "timestamp", 0, KERNLANE_PREEMPTION) \
  T(SharedAccess, "SHARED_ACCESS", "correlationId", 0, KERNLANE_SHARED_ACCESS) \
  T(SourceLocator, "SOURCE_LOCATOR", "", 0, KERNLANE_SOURCE_LOCATOR) \
  T(Synchronization, "SYNCHRONIZATION", "correlationId", 0, KERNLANE_SYNCHRONIZATION) \
  T(UnifiedMemoryCounter, "UNIFIED_MEMORY_COUNTER", "start", 0, KERNLANE_UNIFIED_MEMORY_COUNTER)
// clang-format on
