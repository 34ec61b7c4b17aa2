// Runs two networks on the real Arm NN, and prints what it did as JSON.
//
// Usage: armnn-program [WORD...]
//   off       leaves profiling off
//   timeline  turns the timeline on itself
//   wait      prints "ready" after the first inferences, and goes on when its input ends

#include <unistd.h>

#include <armnn/ArmNN.hpp>
#include <chrono>
#include <cstdio>
#include <set>
#include <string>
#include <thread>
#include <vector>

#ifdef HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#else
inline void nvtxRangePushA(const char* /*name*/) {}  // NOLINT(readability-identifier-naming)
inline void nvtxRangePop() {}                        // NOLINT(readability-identifier-naming)
#endif

namespace {

constexpr unsigned kValues = 256;

// Arm NN aborts if its own thread gets no time to send the records.
void pace(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

long long now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void append(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

std::string quoted(const char* text) { return '"' + std::string(text) + '"'; }

class Builder {
 public:
  using Layer = armnn::IConnectableLayer*;

  Layer input(const char* name) { return add(network_->AddInputLayer(0, name), {}); }
  Layer sigmoid(const char* name, Layer from) {
    return add(network_->AddActivationLayer({}, name), {from});
  }
  Layer sum(const char* name, Layer left, Layer right) {
    return add(network_->AddAdditionLayer(name), {left, right});
  }
  void output(const char* name, Layer from) { add(network_->AddOutputLayer(0, name), {from}); }

  armnn::NetworkId load(armnn::IRuntime& runtime, std::string& networks) const {
    append(networks, "{\"layers\": [" + layers_ + "], \"connections\": [" + connections_ + "]}");
    armnn::NetworkId id = 0;
    if (runtime.LoadNetwork(id, armnn::Optimize(*network_, {armnn::Compute::CpuRef},
                                                runtime.GetDeviceSpec())) != armnn::Status::Success)
      throw armnn::Exception("a network did not load");
    return id;
  }

 private:
  Layer add(Layer layer, std::initializer_list<Layer> producers) {
    append(layers_, quoted(layer->GetName()));
    for (unsigned slot = 0; Layer producer : producers) {
      producer->GetOutputSlot(0).Connect(layer->GetInputSlot(slot++));
      append(connections_,
             "[" + quoted(producer->GetName()) + ", " + quoted(layer->GetName()) + "]");
    }
    if (layer->GetNumOutputSlots() != 0)
      layer->GetOutputSlot(0).SetTensorInfo({{1, kValues}, armnn::DataType::Float32});
    return layer;
  }

  armnn::INetworkPtr network_ = armnn::INetwork::Create();
  std::string layers_;
  std::string connections_;
};

void infer(armnn::IRuntime& runtime, armnn::NetworkId network, const char* range, int count,
           std::string& inferences) {
  const std::vector<float> input(kValues, 1);
  std::vector<float> output(kValues);
  for (int done = 0; done < count; ++done) {
    pace(15);
    nvtxRangePushA(range);
    const long long start = now();
    if (runtime.EnqueueWorkload(network, {{0, {runtime.GetInputTensorInfo(network, 0), input}}},
                                {{0, {runtime.GetOutputTensorInfo(network, 0), output.data()}}}) !=
        armnn::Status::Success)
      throw armnn::Exception("an inference failed");
    const long long end = now();
    nvtxRangePop();
    append(inferences,
           "{\"network\": " + std::to_string(network) + ", \"range\": " + quoted(range) +
               ", \"thread\": " + std::to_string(gettid()) +
               ", \"start\": " + std::to_string(start) + ", \"end\": " + std::to_string(end) + "}");
  }
}

void run(const std::set<std::string>& words) {
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = ARMNN_BACKENDS;
  options.m_ProfilingOptions.m_EnableProfiling = !words.contains("off");
  options.m_ProfilingOptions.m_TimelineEnabled = words.contains("timeline");
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  pace(300);  // For the server's commands to take effect.

  Builder chain;
  chain.output("chain out",
               chain.sigmoid("second", chain.sigmoid("first", chain.input("chain in"))));
  Builder diamond;
  const Builder::Layer top = diamond.input("diamond in");
  const Builder::Layer left = diamond.sigmoid("left", top);
  diamond.output("diamond out", diamond.sum("join", left, diamond.sigmoid("right", top)));

  std::string networks;
  std::string inferences;
  const armnn::NetworkId chain_id = chain.load(*runtime, networks);
  const armnn::NetworkId diamond_id = diamond.load(*runtime, networks);
  infer(*runtime, chain_id, "warm-up", 2, inferences);
  if (words.contains("wait")) {
    std::puts("ready");
    std::fflush(stdout);
    while (std::getchar() != EOF) {
    }
  }
  infer(*runtime, chain_id, "steady", 5, inferences);
  std::thread([&] { infer(*runtime, diamond_id, "worker", 4, inferences); }).join();
  pace(300);  // For a last sample.
#ifdef HAS_NVTX
  const char* has_nvtx = "true";
#else
  const char* has_nvtx = "false";
#endif
  std::printf("{\"pid\": %d, \"nvtx\": %s, \"networks\": [%s], \"inferences\": [%s]}\n", getpid(),
              has_nvtx, networks.c_str(), inferences.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "armnn-program: %s\n", error.what());
  return 1;
}
