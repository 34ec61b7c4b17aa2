#include "kernlane/timeline.h"

const char* kernlane_status_message(KernlaneStatus status) {
  switch (status) {
    case KERNLANE_OK:
      return "no error";
    case KERNLANE_ERROR_NULL_ARGUMENT:
      return "a pointer is null: pass a model, the bytes, and a place for the result";
    case KERNLANE_ERROR_UNKNOWN_TABLE:
      return "this release has no such table: pass one of its KERNLANE_TABLE constants";
    case KERNLANE_ERROR_BAD_INDEX:
      return "the index is past the table's end: keep it below kernlane_timeline_count";
    case KERNLANE_ERROR_NOT_FOUND:
      return "the client has not declared this id: it may do so later in the stream";
    case KERNLANE_ERROR_IN_CALLBACK:
      return "a callback cannot feed, finish or destroy its model: wait until feeding returns";
    case KERNLANE_ERROR_FINISHED:
      return "the stream was finished: create another model for more bytes";
    case KERNLANE_ERROR_WRONG_MAGIC:
      return "the stream lacks Arm NN's magic number: feed what a client sent, from its first byte";
    case KERNLANE_ERROR_OVERSIZED_PACKET:
      return "a packet claims more than 1 MiB, so the stream is damaged: use what came before it";
    case KERNLANE_ERROR_OUT_OF_MEMORY:
      return "memory ran out: use what was decoded before";
    case KERNLANE_ERROR_EXCEPTION:
      return "a C++ exception stopped the decoding: catch exceptions inside callbacks";
    default:
      return "this release has no such status";
  }
}
