#pragma once

#include <string_view>

namespace kernlane {

// web/src/theme.css: the colours of the viewer and of the HTML report, as CSS variables.
std::string_view theme_css();

}  // namespace kernlane
