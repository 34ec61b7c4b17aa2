// Reads and writes .dat files with NVIDIA's own libpcsamplingutil, as lines of text:
//
//   reason INDEX NAME
//   buffer TOTAL DROPPED NON_USER PERIOD
//   pc CRC OFFSET FUNCTION_INDEX CORRELATION FUNCTION [INDEX SAMPLES]...
//
// `read FILE` prints them, `write FILE` takes them, and `merge FILE` prints the merged buffers.

#include <cupti_pcsampling_util.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

using namespace CUPTI::PcSamplingUtil;
using Attribute = CUpti_PCSamplingConfigurationInfo;

void check(CUptiUtilResult result) {
  if (result != CUPTI_UTIL_SUCCESS) std::exit(result % 256);
}

struct Reasons {
  void add(uint32_t index, std::string name) {
    name.resize(CUPTI_STALL_REASON_STRING_SIZE);
    names.push_back(texts.emplace_back(std::move(name)).data());
    indexes.push_back(index);
  }
  PcSamplingStallReasons list() { return {names.size(), names.data(), indexes.data()}; }

  std::deque<std::string> texts;
  std::vector<char*> names;
  std::vector<uint32_t> indexes;
};

struct Buffer {
  CUpti_PCSamplingData data{.size = sizeof data};
  uint32_t period = 0;
  std::vector<CUpti_PCSamplingPCData> pcs;
  std::deque<std::string> functions;
  std::deque<std::vector<CUpti_PCSamplingStallReason>> counts;
};

void print(const CUpti_PCSamplingData& data, uint32_t period) {
  std::cout << "buffer " << data.totalSamples << ' ' << data.droppedSamples << ' '
            << data.nonUsrKernelsTotalSamples << ' ' << period << '\n';
  for (size_t index = 0; index < data.totalNumPcs; ++index) {
    const CUpti_PCSamplingPCData& pc = data.pPcData[index];
    std::cout << "pc " << pc.cubinCrc << ' ' << pc.pcOffset << ' ' << pc.functionIndex << ' '
              << pc.correlationId << ' ' << pc.functionName;
    for (size_t at = 0; at < pc.stallReasonCount; ++at)
      std::cout << ' ' << pc.stallReason[at].pcSamplingStallReasonIndex << ' '
                << pc.stallReason[at].samples;
    std::cout << '\n';
  }
}

void read_buffer(std::ifstream& file, Buffer& buffer) {
  CUptiUtil_GetBufferInfoParams about{CUptiUtil_GetBufferInfoParamsSize, &file};
  check(CuptiUtilGetBufferInfo(&about));
  BufferInfo& info = about.bufferInfoData;
  buffer.pcs.resize(info.recordCount);
  for (CUpti_PCSamplingPCData& pc : buffer.pcs)
    pc.stallReason = buffer.counts.emplace_back(size_t{info.numSelectedStallReasons}).data();
  buffer.data.pPcData = buffer.pcs.data();

  Reasons reasons;
  for (size_t index = 0; index < info.numStallReasons; ++index) reasons.add(0, "");
  PcSamplingStallReasons list = reasons.list();
  std::vector<uint32_t> selected(info.numSelectedStallReasons);
  std::array<Attribute, 2> attributes{
      {{CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON},
       {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD}}};
  attributes[0].attributeData.stallReasonData = {selected.size(), selected.data()};
  CUptiUtil_GetPcSampDataParams get{CUptiUtil_GetPcSampDataParamsSize,
                                    &file,
                                    PC_SAMPLING_BUFFER_PC_TO_COUNTER_DATA,
                                    &info,
                                    &buffer.data,
                                    attributes.size(),
                                    attributes.data(),
                                    reasons.names.empty() ? nullptr : &list};
  check(CuptiUtilGetPcSampData(&get));
  buffer.period = attributes[1].attributeData.samplingPeriodData.samplingPeriod;
  for (size_t index = 0; index < reasons.names.size(); ++index)
    std::cout << "reason " << reasons.indexes[index] << ' ' << reasons.names[index] << '\n';
}

void read(const char* path, bool merges) {
  std::ifstream file(path, std::ios::binary);
  CUptiUtil_GetHeaderDataParams header{CUptiUtil_GetHeaderDataParamsSize, &file};
  check(CuptiUtilGetHeaderData(&header));
  std::deque<Buffer> buffers(header.headerInfo.totalBuffers);
  std::vector<CUpti_PCSamplingData> all;
  for (Buffer& buffer : buffers) {
    read_buffer(file, buffer);
    all.push_back(buffer.data);
    if (!merges) print(buffer.data, buffer.period);
  }
  if (!merges) return;
  CUpti_PCSamplingData* merged = nullptr;
  size_t count = 0;
  CUptiUtil_MergePcSampDataParams merge{CUptiUtil_MergePcSampDataParamsSize, all.size(), all.data(),
                                        &merged, &count};
  check(CuptiUtilMergePcSampData(&merge));
  for (size_t index = 0; index < count; ++index) print(merged[index], 0);
}

template <class T>
T next(std::istream& words) {
  T value{};
  words >> value;
  return value;
}

void add_pc(std::istream& words, Buffer& buffer) {
  CUpti_PCSamplingPCData pc{.size = sizeof pc};
  pc.cubinCrc = next<uint64_t>(words);
  pc.pcOffset = next<uint64_t>(words);
  pc.functionIndex = next<uint32_t>(words);
  pc.correlationId = next<uint32_t>(words);
  words >> buffer.functions.emplace_back();
  auto& counts = buffer.counts.emplace_back();
  for (uint32_t index = 0, samples = 0; words >> index >> samples;)
    counts.push_back({index, samples});
  pc.functionName = buffer.functions.back().data();
  pc.stallReasonCount = counts.size();
  pc.stallReason = counts.data();
  buffer.pcs.push_back(pc);
}

// The names go into the last buffer alone, which the library allows.
void write_buffer(const char* path, Buffer& buffer, Reasons& reasons, bool with_names) {
  buffer.data.collectNumPcs = buffer.data.totalNumPcs = buffer.pcs.size();
  buffer.data.pPcData = buffer.pcs.data();
  std::array<Attribute, 2> attributes{
      {{CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON},
       {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD}}};
  attributes[0].attributeData.stallReasonData = {reasons.indexes.size(), reasons.indexes.data()};
  attributes[1].attributeData.samplingPeriodData.samplingPeriod = buffer.period;
  PcSamplingStallReasons list = reasons.list();
  CUptiUtil_PutPcSampDataParams put{CUptiUtil_PutPcSampDataParamsSize,
                                    PC_SAMPLING_BUFFER_PC_TO_COUNTER_DATA,
                                    &buffer.data,
                                    attributes.size(),
                                    attributes.data(),
                                    with_names ? &list : nullptr,
                                    path};
  check(CuptiUtilPutPcSampData(&put));
}

void write(const char* path) {
  Reasons reasons;
  std::deque<Buffer> buffers;
  for (std::string line, kind; std::getline(std::cin, line);) {
    std::istringstream words(line);
    words >> kind;
    if (kind == "reason") {
      const auto index = next<uint32_t>(words);
      reasons.add(index, next<std::string>(words));
    } else if (kind == "buffer") {
      Buffer& buffer = buffers.emplace_back();
      buffer.data.totalSamples = next<uint64_t>(words);
      buffer.data.droppedSamples = next<uint64_t>(words);
      buffer.data.nonUsrKernelsTotalSamples = next<uint64_t>(words);
      words >> buffer.period;
    } else {
      add_pc(words, buffers.back());
    }
  }
  for (Buffer& buffer : buffers) write_buffer(path, buffer, reasons, &buffer == &buffers.back());
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  const std::string command = words[1];
  if (command == "write") {
    write(words[2]);
  } else {
    read(words[2], command == "merge");
  }
  return 0;
}
