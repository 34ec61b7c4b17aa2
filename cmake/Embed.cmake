# Run as a script: writes OUTPUT, a source file in which FUNCTION returns the text of INPUT.
file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "#include <string_view>
namespace kernlane {
std::string_view ${FUNCTION}() {
  static constexpr char kText[] = R\"kernlane(${text})kernlane\";
  return {kText, sizeof kText - 1};
}
}
")
