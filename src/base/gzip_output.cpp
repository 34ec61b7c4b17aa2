#include "base/gzip_output.h"

#include <isa-l/igzip_lib.h>

#include <stdexcept>

namespace kernlane {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

}  // namespace

GzipOutput::GzipOutput(Output& next)
    : next_(next),
      stream_(std::make_unique<isal_zstream>()),
      work_area_(ISAL_DEF_LVL2_DEFAULT),
      compressed_(kPieceBytes) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 2;
  stream_->level_buf = work_area_.data();
  stream_->level_buf_size = static_cast<uint32_t>(work_area_.size());
}

GzipOutput::~GzipOutput() = default;

void GzipOutput::write(std::string_view bytes) {
  // ISA-L counts its input in 32 bits.
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes)
    deflate(bytes.substr(done, kPieceBytes));
}

void GzipOutput::commit() {
  stream_->end_of_stream = 1;
  while (stream_->internal_state.state != ZSTATE_END) deflate("");
  next_.commit();
}

void GzipOutput::deflate(std::string_view bytes) {
  stream_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  stream_->avail_in = static_cast<uint32_t>(bytes.size());
  do {
    stream_->next_out = reinterpret_cast<uint8_t*>(compressed_.data());
    stream_->avail_out = static_cast<uint32_t>(compressed_.size());
    if (isal_deflate(stream_.get()) != COMP_OK)
      throw std::logic_error("ISA-L refused its settings");
    next_.write({compressed_.data(), compressed_.size() - stream_->avail_out});
  } while (stream_->avail_in != 0);
}

}  // namespace kernlane
