#include "base/input_file.h"

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/output.h"

namespace kernlane {
namespace {

constexpr size_t kCopyChunk = size_t{1} << 20;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

class TemporaryCopy {
 public:
  TemporaryCopy(const std::string& path, std::string_view original)
      : original_(original),
        descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) {
    if (!descriptor_.valid()) fail(errno);
  }

  void write(std::span<const uint8_t> bytes) const {
    const int error = write_fully(descriptor_.get(), as_text(bytes));
    if (error != 0) fail(error);
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw Error(original_,
                "cannot make the temporary copy needed to read it: " + system_message(error),
                "Set TMPDIR to a folder with more room");
  }

  std::string_view original_;
  Descriptor descriptor_;
};

[[noreturn]] void fail_to_read(std::string_view name, int error) {
  throw Error(name, "cannot read it: " + system_message(error),
              error == EACCES ? "Check its permissions" : "Check the path");
}

}  // namespace

InputFile InputFile::open(const std::string& path) {
  InputFile file(path, path);
  if (!file.seekable_) file = file.unpacked(&InputFile::copy_to);
  if (file.peek(0, kGzipMagic.size()) == kGzipMagic) file = file.unpacked(&InputFile::gunzip_to);
  return file;
}

InputFile::InputFile(const std::string& path, std::string name)
    : name_(std::move(name)), path_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!descriptor_.valid() || fstat(descriptor_.get(), &status) != 0) fail_to_read(name_, errno);
  size_ = static_cast<uint64_t>(status.st_size);
  // A device counts as an empty file: copying /dev/zero would never end.
  seekable_ = !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode);
}

void InputFile::read(uint64_t offset, std::span<uint8_t> into) const {
  while (!into.empty()) {
    const size_t got = read_next(offset, into).size();
    if (got == 0) {
      throw Error(name_, "the file shrank while it was being read",
                  "Wait until nothing is writing to it");
    }
    into = into.subspan(got);
  }
}

std::string InputFile::peek(uint64_t offset, size_t count) const {
  std::string bytes(offset < size_ ? std::min<uint64_t>(count, size_ - offset) : 0, '\0');
  read(offset, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
  return bytes;
}

std::span<uint8_t> InputFile::read_next(uint64_t& offset, std::span<uint8_t> room) const {
  ssize_t got = 0;
  do {
    got = seekable_ ? pread(descriptor_.get(), room.data(), room.size(), static_cast<off_t>(offset))
                    : ::read(descriptor_.get(), room.data(), room.size());
  } while (got < 0 && errno == EINTR);
  if (got < 0) fail_to_read(name_, errno);
  offset += static_cast<uint64_t>(got);
  return room.first(static_cast<size_t>(got));
}

InputFile InputFile::unpacked(void (InputFile::*write_to)(const std::string&) const) const {
  auto folder = std::make_unique<TemporaryFolder>();
  const std::string path = folder->file("input");
  (this->*write_to)(path);
  InputFile file(path, name_);
  file.folder_ = std::move(folder);
  return file;
}

void InputFile::copy_to(const std::string& path) const {
  const TemporaryCopy copy(path, name_);
  std::vector<uint8_t> room(kCopyChunk);
  uint64_t offset = 0;
  for (auto bytes = read_next(offset, room); !bytes.empty(); bytes = read_next(offset, room)) {
    copy.write(bytes);
  }
}

// A stream that is cut short gives what it holds; the format's reader then finds the cut.
void InputFile::gunzip_to(const std::string& path) const {
  const TemporaryCopy copy(path, name_);
  std::vector<uint8_t> packed(kCopyChunk);
  std::vector<uint8_t> plain(kCopyChunk);
  const auto state = std::make_unique<inflate_state>();
  uint64_t offset = 0;
  // Parallel compressors write several gzip members, one after the other.
  while (peek(offset, kGzipMagic.size()) == kGzipMagic) {
    isal_inflate_init(state.get());
    state->crc_flag = ISAL_GZIP;
    while (state->block_state != ISAL_BLOCK_FINISH) {
      if (state->avail_in == 0) {
        state->next_in = packed.data();
        state->avail_in = static_cast<uint32_t>(read_next(offset, packed).size());
      }
      const bool input_ended = state->avail_in == 0;
      state->next_out = plain.data();
      state->avail_out = static_cast<uint32_t>(plain.size());
      if (isal_inflate(state.get()) < 0) {
        throw Error(name_, "the gzip data is damaged", "Copy the file again from its origin");
      }
      copy.write(std::span(plain).first(plain.size() - state->avail_out));
      if (input_ended && state->avail_out != 0) return;
    }
    offset -= state->avail_in;
  }
}

}  // namespace kernlane
