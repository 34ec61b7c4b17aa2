#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <stdexcept>

#include "armnn_support.h"
#include "kernlane/timeline.h"

namespace kernlane::test {
namespace {

using namespace wire;

class TimelineApi : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(kernlane_timeline_create(&model), KERNLANE_OK); }
  void TearDown() override { EXPECT_EQ(kernlane_timeline_destroy(model), KERNLANE_OK); }

  KernlaneStatus feed(std::string_view bytes) const {
    return kernlane_timeline_feed(model, bytes.data(), bytes.size());
  }
  KernlaneStatus feed(Messages& messages) const {
    return feed(Stream().greet().add(kMessages, messages.take()).bytes);
  }
  size_t count(KernlaneTable table) const {
    size_t size = 0;
    EXPECT_EQ(kernlane_timeline_count(model, table, &size), KERNLANE_OK);
    return size;
  }
  std::string loss(size_t index) const {
    const KernlaneLoss* row = nullptr;
    if (kernlane_timeline_loss_at(model, index, &row) != KERNLANE_OK) return "none";
    return row->name +
           (" " + std::to_string(row->count) + " at " + std::to_string(row->first_offset));
  }

  KernlaneTimeline* model = nullptr;
};

TEST_F(TimelineApi, EveryStatusHasItsOwnMessage) {
  std::set<std::string> messages;
  for (KernlaneStatus status = -1; status <= KERNLANE_ERROR_EXCEPTION; ++status)
    EXPECT_TRUE(messages.insert(kernlane_status_message(status)).second) << status;
}

TEST_F(TimelineApi, WrongArgumentsAreErrorsThatClearTheResult) {
  ASSERT_EQ(feed(Messages({}).entity(5)), KERNLANE_OK);
  const KernlaneEntity* entity = nullptr;
  const KernlaneCounter* counter = nullptr;
  size_t size = 1;
  for (const KernlaneStatus status :
       {kernlane_timeline_create(nullptr), kernlane_timeline_feed(nullptr, "x", 1),
        kernlane_timeline_feed(model, nullptr, 1), kernlane_timeline_finish(nullptr),
        kernlane_timeline_on_label(nullptr, nullptr, nullptr),
        kernlane_timeline_count(nullptr, 0, &size), kernlane_timeline_count(model, 0, nullptr),
        kernlane_timeline_entity_at(nullptr, 0, &entity),
        kernlane_timeline_entity_at(model, 0, nullptr),
        kernlane_timeline_find_entity(nullptr, 0, 5, &entity),
        kernlane_timeline_find_entity(model, 0, 5, nullptr),
        kernlane_timeline_find_counter(nullptr, 0, 0, &counter)})
    EXPECT_EQ(status, KERNLANE_ERROR_NULL_ARGUMENT);
  EXPECT_EQ(size, 0U);
  EXPECT_EQ(kernlane_timeline_destroy(nullptr), KERNLANE_OK);
  EXPECT_EQ(kernlane_timeline_feed(model, nullptr, 0), KERNLANE_OK);
  EXPECT_EQ(kernlane_timeline_count(model, 1000, &size), KERNLANE_ERROR_UNKNOWN_TABLE);
  EXPECT_EQ(kernlane_timeline_entity_at(model, 0, &entity), KERNLANE_OK);
  EXPECT_EQ(kernlane_timeline_entity_at(model, 1, &entity), KERNLANE_ERROR_BAD_INDEX);
  EXPECT_EQ(entity, nullptr);
  EXPECT_EQ(kernlane_timeline_find_entity(model, 1, 5, &entity), KERNLANE_ERROR_NOT_FOUND);
  EXPECT_EQ(kernlane_timeline_find_counter(model, 0, 0, &counter), KERNLANE_ERROR_NOT_FOUND);
}

TEST_F(TimelineApi, AWrongMagicNumberStopsTheModel) {
  EXPECT_EQ(feed("This is no capture."), KERNLANE_ERROR_WRONG_MAGIC);
  EXPECT_EQ(feed(Stream().greet().bytes), KERNLANE_ERROR_WRONG_MAGIC);
  EXPECT_EQ(kernlane_timeline_finish(model), KERNLANE_ERROR_WRONG_MAGIC);
  EXPECT_EQ(loss(0), "foreign_streams 1 at 0");
}

TEST_F(TimelineApi, AnOversizedPacketKeepsWhatCameBefore) {
  const std::string sound = Stream().greet().add(kMessages, Messages({}).entity(5).take()).bytes;
  EXPECT_EQ(feed(sound + Bytes({}).u32(kMessages).u32((1 << 20) + 1).text),
            KERNLANE_ERROR_OVERSIZED_PACKET);
  EXPECT_EQ(count(KERNLANE_TABLE_ENTITIES), 1U);
  EXPECT_EQ(loss(0), "oversized_packets 1 at " + std::to_string(sound.size()));
}

TEST_F(TimelineApi, MalformedAndCutPacketsAreLosses) {
  Stream stream;
  const size_t first = stream.greet().bytes.size();
  EXPECT_EQ(feed(stream.add(kMessages, "x").add(kPeriodic, "y").bytes + "z"), KERNLANE_OK);
  EXPECT_EQ(kernlane_timeline_finish(model), KERNLANE_OK);
  EXPECT_EQ(kernlane_timeline_finish(model), KERNLANE_ERROR_FINISHED);
  EXPECT_EQ(feed("more"), KERNLANE_ERROR_FINISHED);
  EXPECT_EQ(loss(0), "malformed_packets 2 at " + std::to_string(first));
  EXPECT_EQ(loss(1), "cut_packets 1 at " + std::to_string(stream.bytes.size()));
  EXPECT_EQ(loss(2), "none");
}

TEST_F(TimelineApi, ACallbackMayReadAndUnsetItselfButNotReenter) {
  const auto callback = [](const KernlaneEntity* entity, void* user_data) {
    auto* own = static_cast<KernlaneTimeline*>(user_data);
    const KernlaneEntity* found = nullptr;
    EXPECT_EQ(kernlane_timeline_find_entity(own, 0, 5, &found), KERNLANE_OK);
    EXPECT_EQ(found, entity);
    EXPECT_EQ(kernlane_timeline_feed(own, "x", 1), KERNLANE_ERROR_IN_CALLBACK);
    EXPECT_EQ(kernlane_timeline_finish(own), KERNLANE_ERROR_IN_CALLBACK);
    EXPECT_EQ(kernlane_timeline_destroy(own), KERNLANE_ERROR_IN_CALLBACK);
    EXPECT_EQ(kernlane_timeline_on_entity(own, nullptr, nullptr), KERNLANE_OK);
  };
  kernlane_timeline_on_entity(model, callback, model);
  EXPECT_EQ(feed(Messages({}).entity(5).entity(6)), KERNLANE_OK);
  EXPECT_EQ(count(KERNLANE_TABLE_ENTITIES), 2U);
}

TEST_F(TimelineApi, AnExceptionBecomesAStatus) {
  kernlane_timeline_on_label(
      model, [](const KernlaneLabel*, void*) { throw std::runtime_error("thrown"); }, nullptr);
  EXPECT_EQ(feed(Messages({}).entity(5).label(6, "six").entity(7)), KERNLANE_ERROR_EXCEPTION);
  EXPECT_EQ(feed(Messages({}).entity(8)), KERNLANE_ERROR_EXCEPTION);
  EXPECT_EQ(count(KERNLANE_TABLE_ENTITIES), 1U);
}

TEST_F(TimelineApi, LackOfMemoryBecomesAStatus) {
  kernlane_timeline_on_entity(
      model, [](const KernlaneEntity*, void*) { throw std::bad_alloc(); }, nullptr);
  EXPECT_EQ(feed(Messages({}).entity(5)), KERNLANE_ERROR_OUT_OF_MEMORY);
}

TEST_F(TimelineApi, RepeatsAreNotNewButAReusedGuidIs) {
  Messages messages({});
  for (int copy = 0; copy < 2; ++copy)
    messages.label(0, "a").entity(0).event_class(0, 1).event(1, 2, 0).relationship(0, 0, 1, 1, 0);
  ASSERT_EQ(feed(messages), KERNLANE_OK);
  for (KernlaneTable table = 0; table <= KERNLANE_TABLE_RELATIONSHIPS; ++table)
    EXPECT_EQ(count(table), 1U);
  ASSERT_EQ(feed(messages.event(9, 2, 0).relationship(0, 0, 1, 9, 0)), KERNLANE_OK);
  EXPECT_EQ(count(KERNLANE_TABLE_EVENTS), 2U);
  EXPECT_EQ(count(KERNLANE_TABLE_RELATIONSHIPS), 2U);
}

TEST_F(TimelineApi, RecordsAreFoundInAnyOrderAndNeverMove) {
  std::map<uint64_t, const KernlaneLabel*> heard;
  const auto callback = [](const KernlaneLabel* label, void* user_data) {
    EXPECT_TRUE(static_cast<decltype(heard)*>(user_data)->emplace(label->guid, label).second);
  };
  kernlane_timeline_on_label(model, callback, &heard);
  Random random(1);
  Messages messages({});
  std::set<uint64_t> sent;
  for (size_t index = 0; index < 5000; ++index) {
    const uint64_t guid = index + random.below(20);
    messages.label(guid, std::to_string(guid));
    sent.insert(guid);
  }
  ASSERT_EQ(feed(messages), KERNLANE_OK);
  for (uint64_t guid = 0; guid < 5100; ++guid) {
    const KernlaneLabel* found = nullptr;
    ASSERT_EQ(kernlane_timeline_find_label(model, 0, guid, &found),
              sent.contains(guid) ? KERNLANE_OK : KERNLANE_ERROR_NOT_FOUND);
    ASSERT_EQ(found, heard[guid]);
    if (found == nullptr) continue;
    ASSERT_EQ(found->text, std::to_string(guid));
  }
}

TEST_F(TimelineApi, JoinedStreamsKeepTheirIdsApartAndADirectoryCanGrow) {
  Stream stream;
  for (const uint32_t pid : {10U, 20U}) {
    const std::string name = std::to_string(pid);
    Directory directory{{{1, 4, name}}, {{2, 1, name}}, {{"Toy", {{5, 8, name}}}}};
    stream.greet({pid}).add(kCounterDirectory, counter_directory({}, directory));
    directory.categories[0].counters.push_back({10, 10});
    stream.add(kCounterDirectory, counter_directory({}, directory));
    stream.add(kMessages, Messages({}).label(1, name).take());
    stream.add(kAfterJob, capture({}, {30, 40}, {{7, 50}}));
  }
  ASSERT_EQ(feed(stream.bytes), KERNLANE_OK);
  for (const KernlaneTable table : {KERNLANE_TABLE_CLIENTS, KERNLANE_TABLE_DEVICES,
                                    KERNLANE_TABLE_COUNTER_SETS, KERNLANE_TABLE_CATEGORIES})
    EXPECT_EQ(count(table), 2U);
  EXPECT_EQ(count(KERNLANE_TABLE_COUNTERS), 4U);

  const KernlaneLabel* label = nullptr;
  ASSERT_EQ(kernlane_timeline_find_label(model, 1, 1, &label), KERNLANE_OK);
  EXPECT_STREQ(label->text, "20");
  const KernlaneSample* sample = nullptr;
  ASSERT_EQ(kernlane_timeline_sample_at(model, 1, &sample), KERNLANE_OK);
  EXPECT_EQ(std::tuple(sample->phase, sample->time_ns, sample->job, sample->value),
            std::tuple(2U, 30, 40U, 50U));
  const KernlaneCounter* counter = nullptr;
  ASSERT_EQ(kernlane_timeline_find_counter(model, sample->client, sample->uid, &counter),
            KERNLANE_OK);
  EXPECT_STREQ(counter->name, "20");
  for (const uint32_t uid : {4U, 9U, 11U})
    EXPECT_EQ(kernlane_timeline_find_counter(model, 1, uid, &counter), KERNLANE_ERROR_NOT_FOUND);
}

}  // namespace
}  // namespace kernlane::test
