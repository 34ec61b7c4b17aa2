// Prints the longest GPU work of a trace in any format, and can convert it.

#include <kernlane/trace.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace kernlane;
  if (argc != 2 && argc != 3) throw Error("usage: top-kernels TRACE [OUTPUT]");

  const Trace trace = Trace::open(argv[1]);
  std::cerr << trace.losses().to_string();
  for (const Table::Row& row : trace.report("gpu", Options().top(5)))
    std::cout << row.text("name") << ": " << row.integer("total_ns") << " ns\n";
  std::cout << trace.query("SELECT count(*) AS n FROM kernels")[0].integer("n") << " kernels\n";
  if (argc == 3) trace.write(argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
