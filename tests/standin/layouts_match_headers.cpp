// Compiles only if kernlane's own declarations of CUPTI and NVTX agree with NVIDIA's headers.

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "record/inject/cupti/library.h"
#include "record/inject/nvtx/abi.h"
#include "record/wire/cupti_layouts.h"

#define SAME_FIELD(name, offset, size) \
  static_assert(offsetof(Real, name) == offset && sizeof(Real::name) == size);
#define SAME_STRING(name, offset)                 \
  static_assert(offsetof(Real, name) == offset && \
                std::is_same_v<decltype(Real::name), const char*>);
#define SAME_RECORD(kind, number, table, FIELDS, Struct) \
  namespace kind {                                       \
  using Real = CUpti_Activity##Struct;                   \
  KERNLANE_FIELDS_##FIELDS(SAME_FIELD, SAME_STRING)      \
  }
KERNLANE_CUPTI_KINDS(SAME_RECORD)

#define SAME_PLACE(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))
#define SAME_NUMBER(ours, theirs) \
  static_assert(static_cast<int64_t>(ours) == static_cast<int64_t>(theirs))

namespace kernlane::inject::cupti {
SAME_PLACE(ApiCallData, correlation, CUpti_CallbackData, correlationId);
SAME_PLACE(ApiCallData, correlation_data, CUpti_CallbackData, correlationData);
SAME_PLACE(ResourceData, descriptor, CUpti_ResourceData, resourceDescriptor);
SAME_PLACE(ModuleData, cubin_bytes, CUpti_ModuleResourceData, cubinSize);
SAME_PLACE(GraphData, original_node, CUpti_GraphData, originalNode);
SAME_PLACE(StateData, message, CUpti_StateData, notification.message);
SAME_PLACE(SubscriberParameters, other_name_size, CUpti_SubscriberParams, oldSubscriberSize);
SAME_PLACE(UnifiedMemoryConfig, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
SAME_NUMBER(kEndOfBuffer, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME_NUMBER(kNotInitialized, CUPTI_ERROR_NOT_INITIALIZED);
SAME_NUMBER(kInvalidKind, CUPTI_ERROR_INVALID_KIND);
SAME_NUMBER(kOtherSubscriber, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME_NUMBER(kPrimaryContextReset, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset);
SAME_NUMBER(kPrimaryContextReset2, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);
SAME_NUMBER(kDeviceReset, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
}  // namespace kernlane::inject::cupti

namespace kernlane::inject::nvtx {
SAME_PLACE(EventAttributes, extended_count, nvtxEventAttributes_t, reserved0);
SAME_PLACE(EventAttributes, message.narrow, nvtxEventAttributes_t, message);
SAME_PLACE(ResourceAttributes, message.narrow, nvtxResourceAttributes_t, message);
SAME_PLACE(ExtensionModule, segments, nvtxExtModuleInfo_t, segments);
SAME_PLACE(SchemaAttributes, id, nvtxPayloadSchemaAttr_t, schemaId);
SAME_PLACE(EnumAttributes, id, nvtxPayloadEnumAttr_t, schemaId);
SAME_NUMBER(sizeof(SchemaEntry), sizeof(nvtxPayloadSchemaEntry_t));
SAME_NUMBER(sizeof(EnumEntry), sizeof(nvtxPayloadEnum_t));
SAME_NUMBER(EventAttributes::kExtended, NVTX_PAYLOAD_TYPE_EXT);
}  // namespace kernlane::inject::nvtx
