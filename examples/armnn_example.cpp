// A small convolutional network on Arm NN's reference backend. It runs on any CPU:
//
//     kernlane record -- armnn-example
//
// It classifies 20 random images with random weights. The two convolutions take most of the time.

#include <algorithm>
#include <armnn/ArmNN.hpp>
#include <chrono>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#ifdef HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace {

constexpr unsigned kSide = 24;
constexpr unsigned kColours = 3;
constexpr unsigned kClasses = 10;
constexpr int kImages = 20;

class Range {
 public:
#ifdef HAS_NVTX
  explicit Range(const char* name) { nvtxRangePushA(name); }
  ~Range() { nvtxRangePop(); }
#else
  explicit Range(const char* /*name*/) {}
#endif
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

armnn::TensorInfo floats(std::initializer_list<unsigned> shape) {
  return {armnn::TensorShape(shape), armnn::DataType::Float32};
}

std::vector<float> noise(size_t count) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run has the same weights.
  static std::mt19937 random;
  std::vector<float> values(count);
  std::ranges::generate(values, [] { return std::normal_distribution(0.0F, 0.2F)(random); });
  return values;
}

// A chain of layers. Images are laid out as batch, height, width and channels.
class Classifier {
 public:
  Classifier() {
    append(network_->AddInputLayer(0, "image"), image());
    add_convolution("conv1", 8);
    add_relu("relu1");
    add_pooling("pool1");
    add_convolution("conv2", 16);
    add_relu("relu2");
    add_pooling("pool2");
    add_dense("dense");
    append(network_->AddSoftmaxLayer({}, "softmax"), floats({1, kClasses}));
    last_->GetOutputSlot(0).Connect(network_->AddOutputLayer(0, "scores")->GetInputSlot(0));
  }

  const armnn::INetwork& network() const { return *network_; }

 private:
  armnn::TensorInfo image() const { return floats({1, side_, side_, channels_}); }

  void append(armnn::IConnectableLayer* layer, const armnn::TensorInfo& output) {
    if (last_ != nullptr) last_->GetOutputSlot(0).Connect(layer->GetInputSlot(0));
    layer->GetOutputSlot(0).SetTensorInfo(output);
    last_ = layer;
  }

  void add_convolution(const char* name, unsigned filters) {
    armnn::Convolution2dDescriptor options;
    options.m_StrideX = options.m_StrideY = 1;
    options.m_PadLeft = options.m_PadRight = options.m_PadTop = options.m_PadBottom = 1;
    options.m_DataLayout = armnn::DataLayout::NHWC;
    const armnn::TensorInfo shape = floats({filters, 3, 3, channels_});
    const std::vector<float> weights = noise(shape.GetNumElements());
    channels_ = filters;
    append(network_->AddConvolution2dLayer(options, {shape, weights}, armnn::EmptyOptional(), name),
           image());
  }

  void add_relu(const char* name) {
    armnn::ActivationDescriptor options;
    options.m_Function = armnn::ActivationFunction::ReLu;
    append(network_->AddActivationLayer(options, name), image());
  }

  void add_pooling(const char* name) {
    armnn::Pooling2dDescriptor options;
    options.m_PoolWidth = options.m_PoolHeight = options.m_StrideX = options.m_StrideY = 2;
    options.m_DataLayout = armnn::DataLayout::NHWC;
    side_ /= 2;
    append(network_->AddPooling2dLayer(options, name), image());
  }

  void add_dense(const char* name) {
    const armnn::TensorInfo shape = floats({image().GetNumElements(), kClasses});
    const std::vector<float> weights = noise(shape.GetNumElements());
    append(network_->AddFullyConnectedLayer({}, {shape, weights}, armnn::EmptyOptional(), name),
           floats({1, kClasses}));
  }

  armnn::INetworkPtr network_ = armnn::INetwork::Create();
  armnn::IConnectableLayer* last_ = nullptr;
  unsigned side_ = kSide;
  unsigned channels_ = kColours;
};

armnn::NetworkId load(armnn::IRuntime& runtime) {
  const Range range("load");
  armnn::NetworkId network = 0;
  std::string failure;
  if (runtime.LoadNetwork(network,
                          armnn::Optimize(Classifier().network(), {armnn::Compute::CpuRef},
                                          runtime.GetDeviceSpec()),
                          failure) != armnn::Status::Success)
    throw armnn::Exception(failure);
  return network;
}

long classify(armnn::IRuntime& runtime, armnn::NetworkId network) {
  const Range range("classify");
  const std::vector<float> image = noise(size_t{kSide} * kSide * kColours);
  std::vector<float> scores(kClasses);
  if (runtime.EnqueueWorkload(network, {{0, {runtime.GetInputTensorInfo(network, 0), image}}},
                              {{0, {runtime.GetOutputTensorInfo(network, 0), scores.data()}}}) !=
      armnn::Status::Success)
    throw armnn::Exception("an inference failed");
  return std::ranges::max_element(scores) - scores.begin();
}

}  // namespace

int main() try {
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = ARMNN_BACKENDS;
  // The first is all that a profiler needs. The second keeps a network that is loaded at once from
  // coming before the profiler's command to start the timeline.
  options.m_ProfilingOptions.m_EnableProfiling = true;
  options.m_ProfilingOptions.m_TimelineEnabled = true;
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);

  const armnn::NetworkId network = load(*runtime);
  std::printf("classes:");
  for (int image = 0; image < kImages; ++image) {
    // Arm NN aborts if its own thread gets no time to send the records.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::printf(" %ld", classify(*runtime, network));
  }
  std::printf("\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "armnn-example: %s\n", error.what());
  return 1;
}
