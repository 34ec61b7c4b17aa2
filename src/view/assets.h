#pragma once

// The page's files, which the build bundles from web/src.

#include <string_view>

namespace kernlane {

std::string_view page_html();
std::string_view page_icon();
std::string_view page_script();
std::string_view page_style();

}  // namespace kernlane
