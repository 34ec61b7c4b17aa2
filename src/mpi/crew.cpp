#include "mpi/crew.h"

#include "base/parallel.h"
#include "mpi/wire.h"

namespace kernlane::mpi {

void Leader::share(Inputs& inputs, const Order& order, const Take& take) {
  const size_t processes = channel_.size();
  const std::vector<Inputs::File> files = inputs.list_files();
  are_others_busy_ = true;
  for (size_t other = 1; other < processes; ++other) {
    Assignment assignment{order, {}, thread_count()};
    for (size_t file = other; file < files.size(); file += processes)
      assignment.files.push_back(files[file]);
    channel_.send(other, encode(std::move(assignment)));
  }
  for (size_t file = 0; file < files.size(); ++file) {
    const size_t reader = file % processes;
    take(reader == kLeader ? cli::work_on_file(inputs, file, order)
                           : decode_result(channel_.receive(reader)));
  }
  are_others_busy_ = false;
}

void Leader::dismiss(int status) const {
  if (are_others_busy_) channel_.abort(status);
  for (size_t other = 1; other < channel_.size(); ++other) channel_.send(other, "");
}

void follow(const Channel& channel) {
  for (std::string message; !(message = channel.receive(kLeader)).empty();) {
    const Assignment assignment = decode_assignment(message);
    set_thread_count(assignment.threads);
    for (const Inputs::File& file : assignment.files) {
      Inputs inputs(file);
      channel.send(kLeader, encode(cli::work_on_file(inputs, 0, assignment.order)));
    }
  }
}

}  // namespace kernlane::mpi
