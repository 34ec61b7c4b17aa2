// Writes an nvprof profile with one launch and its kernel, then edits the kernel.

#include <kernlane/database.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace kernlane;
  using namespace kernlane::records;
  if (argc != 2) throw Error("usage: write-profile NEW_FILE");

  Database profile = Database::create(argv[1]);
  Transaction filling = profile.transaction();
  constexpr uint32_t kCudaLaunchKernel = 211;
  filling.insert(
      Runtime{.cbid = kCudaLaunchKernel, .start = 1000, .end = 6000, .correlationId = 1});
  filling.insert(ConcurrentKernel{
      .start = 8000, .end = 9000, .correlationId = 1, .name = filling.intern("saxpy")});
  filling.commit();

  for (ConcurrentKernel kernel : profile.find_by_correlation<ConcurrentKernel>(1)) {
    kernel.end += 500;
    profile.update(kernel);
  }
  for (const ConcurrentKernel& kernel : profile.scan<ConcurrentKernel>())
    std::cout << profile.find_string(kernel.name).value_or("?") << " took "
              << kernel.end - kernel.start << " ns\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
