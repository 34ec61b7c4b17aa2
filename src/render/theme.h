#pragma once

#include <string_view>

namespace kernlane {

// web/src/theme.css: the colours of the viewer and of the HTML report, as CSS variables.
std::string_view theme_css();
// Those of web/src/pages, for what html.h and svg/charts.h write.
std::string_view board_css();
std::string_view charts_css();

}  // namespace kernlane
