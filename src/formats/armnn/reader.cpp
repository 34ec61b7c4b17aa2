#include "formats/armnn/reader.h"

#include <filesystem>

#include "base/buffer.h"
#include "formats/armnn/decoder.h"
#include "formats/armnn/metadata.h"
#include "formats/armnn/row_writer.h"
#include "model/meta.h"

namespace kernlane::armnn {
namespace {

constexpr size_t kChunkSize = size_t{256} << 10;

// "Armnn 22.0" gives "22.0". From 20.05 on that is the library's ABI number, not its release.
std::string version_of(std::string_view head) {
  std::string_view software;
  Framer().feed(head, [&](const Packet& packet) {
    if (!software.empty() || packet.kind != PacketKind::kMetadata) return;
    if (const auto metadata = decode_metadata(packet)) software = metadata->client.software;
  });
  const std::string_view number = software.substr(software.rfind(' ') + 1);
  return std::string(number.starts_with('.') ? "" : number);  // 20.05 garbles it.
}

class CaptureReader final : public Reader {
 public:
  explicit CaptureReader(InputFile file) : file_(std::move(file)) {
    facts_.format = "armnn";
    facts_.version = version_of(file_.peek(0, 4096));
  }

  void read(RecordSink& sink, SourceId source) override {
    const std::string name = std::filesystem::path(file_.name()).filename();
    send_row(sink, source, meta::Source{name, facts_.format, facts_.version});

    SourceWriter writer(source, sink);
    uint32_t client_count = 0;
    RowWriter rows(writer, client_count);
    Decoder decoder(rows);
    Buffer<uint8_t> chunk;
    for (uint64_t offset = 0; offset < file_.size() && decoder.fault() == Framer::Fault::kNone;
         offset += chunk.size()) {
      chunk.resize(std::min<uint64_t>(kChunkSize, file_.size() - offset));
      file_.read(offset, chunk);
      decoder.feed(as_text(chunk));
    }
    decoder.finish();
    rows.write_losses();
    writer.flush();
    send_row(sink, source, meta::SourceEnd{});
  }

 private:
  InputFile file_;
};

}  // namespace

bool is_capture(std::string_view head) { return byte_order_of(head).has_value(); }

std::unique_ptr<Reader> open(InputFile file) {
  return std::make_unique<CaptureReader>(std::move(file));
}

}  // namespace kernlane::armnn
