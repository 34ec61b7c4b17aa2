// Does nothing. What matters is what it is linked with.

#ifdef HOLDS_ARMNN_TYPE
// As in a program that has Arm NN linked statically, which Debian does not offer.
namespace armnn {
struct IRuntime {
  virtual ~IRuntime();
};
IRuntime::~IRuntime() = default;
}  // namespace armnn
#endif

int main() {}
