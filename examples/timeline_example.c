/* Reads an Arm NN capture with the C API, and prints its labels, counters and losses.
 *
 *   cc -std=c99 timeline_example.c -lkernlane -o timeline-example
 *   ./timeline-example CAPTURE
 */

#include <inttypes.h>
#include <kernlane/timeline.h>
#include <stdio.h>

typedef struct Span {
  size_t events;
  int64_t first_ns;
  int64_t last_ns;
} Span;

static void print_label(const KernlaneLabel* label, void* user_data) {
  (void)user_data;
  printf("label %016" PRIx64 " %s\n", label->guid, label->text);
}

/* The events of different threads do not come in the order of time. */
static void widen_span(const KernlaneEvent* event, void* user_data) {
  Span* span = user_data;
  if (span->events == 0 || event->time_ns < span->first_ns) span->first_ns = event->time_ns;
  if (span->events == 0 || event->time_ns > span->last_ns) span->last_ns = event->time_ns;
  ++span->events;
}

/* The bytes could as well come from a socket. */
static KernlaneStatus feed_file(KernlaneTimeline* model, FILE* file) {
  char bytes[4096];
  while (!feof(file) && !ferror(file)) {
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    const KernlaneStatus status = kernlane_timeline_feed(model, bytes, size);
    if (status != KERNLANE_OK) return status;
  }
  return kernlane_timeline_finish(model);
}

static void print_model(const KernlaneTimeline* model) {
  const KernlaneClient* client = NULL;
  for (size_t i = 0; kernlane_timeline_client_at(model, i, &client) == KERNLANE_OK; ++i)
    printf("client %s, pid %" PRIu32 ", %s\n", client->process, client->pid, client->software);

  const KernlaneCounter* counter = NULL;
  for (size_t i = 0; kernlane_timeline_counter_at(model, i, &counter) == KERNLANE_OK; ++i)
    printf("counter %" PRIu32 " %s/%s\n", counter->uid, counter->category, counter->name);

  const KernlaneLoss* loss = NULL;
  for (size_t i = 0; kernlane_timeline_loss_at(model, i, &loss) == KERNLANE_OK; ++i)
    printf("loss %s %" PRIu64 ": %s\n", loss->name, loss->count, loss->meaning);

  size_t entities = 0;
  size_t relationships = 0;
  kernlane_timeline_count(model, KERNLANE_TABLE_ENTITIES, &entities);
  kernlane_timeline_count(model, KERNLANE_TABLE_RELATIONSHIPS, &relationships);
  printf("%zu entities, %zu relationships\n", entities, relationships);
}

static KernlaneStatus describe(FILE* file) {
  KernlaneTimeline* model = NULL;
  KernlaneStatus status = kernlane_timeline_create(&model);
  if (status != KERNLANE_OK) return status;

  Span span = {0, 0, 0};
  kernlane_timeline_on_label(model, print_label, NULL);
  kernlane_timeline_on_event(model, widen_span, &span);
  status = feed_file(model, file);

  /* After an error, the model still holds all that came before it. */
  print_model(model);
  printf("%zu events over %" PRIu64 " ns\n", span.events,
         (uint64_t)span.last_ns - (uint64_t)span.first_ns);
  kernlane_timeline_destroy(model);
  return status;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: timeline-example CAPTURE\n", stderr);
    return 2;
  }
  FILE* file = fopen(argv[1], "rb");
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  const KernlaneStatus status = describe(file);
  const int is_unreadable = ferror(file);
  fclose(file);
  if (is_unreadable) fprintf(stderr, "%s: could not be read to its end\n", argv[1]);
  if (status != KERNLANE_OK) fprintf(stderr, "%s: %s\n", argv[1], kernlane_status_message(status));
  return is_unreadable || status != KERNLANE_OK;
}
