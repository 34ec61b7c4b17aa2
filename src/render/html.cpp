#include "render/html.h"

#include <fmt/core.h>

#include "base/units.h"

namespace kernlane {
namespace {

constexpr size_t kMostNotes = 12;

void write_gain(Markup& out, const KeyedRow& finding) {
  out.element("div", {{"class", "gain"}}, [&] {
    out.element("strong", {}, finding.shown("gain_ns"));
    write_meter(out, finding.real("percent").value_or(0));
    out.element("span", {}, finding.shown("percent") + " of the span");
  });
}

void write_finding(Markup& out, const KeyedRow& finding) {
  const TimeSpan time{finding.whole("start_ns"), finding.whole("end_ns")};
  const std::string place = out.is_for_viewer() ? timeline_place(time) : "#timeline";
  out.element("span", {{"class", "rank"}}, finding.text("rank"));
  out.element("div", {}, [&] {
    out.element("h3", {}, [&] {
      out.element("a", {{"href", place}}, [&] { out.prose(finding.text("title")); });
    });
    out.element("p", {}, [&] { out.prose(finding.text("evidence")); });
    out.element("p", {{"class", "remedy"}}, [&] { out.prose(finding.text("remedy")); });
    write_note(out, fmt::format("Worst at {}, for {}", finding.shown("start_ns"),
                                format_duration(static_cast<double>(time.duration()))));
  });
  write_gain(out, finding);
}

void write_doubt(Markup& out, const KeyedRow& doubt) {
  out.element("p", {{"class", "caveat"}}, [&] {
    out.element("strong", {}, doubt.text("title") + ". ");
    out.prose(doubt.text("evidence") + " " + doubt.text("remedy"));
  });
}

}  // namespace

void write_panel(Markup& out, const Panel& panel, const Markup::Body& body) {
  out.element("section", {{"class", panel.is_wide ? "card wide" : "card"}, {"id", panel.key}}, [&] {
    out.element("header", {}, [&] {
      out.element("h2", {}, panel.title);
      if (out.is_for_viewer() && !panel.report.empty())
        out.link(named_place("reports", panel.report), [&] { out.text("Full table"); });
    });
    body();
  });
}

void write_figures(Markup& out, const KeyedRow& row, std::span<const Figured> figures) {
  out.element("dl", {{"class", "figures"}}, [&] {
    for (const Figured& figure : figures) {
      const std::string value = row.shown(figure.key);
      if (value.empty()) continue;
      out.element("div", {}, [&] {
        out.element("dt", {}, figure.heading);
        out.element("dd", {{"data-key", figure.key}}, value);
      });
    }
  });
}

void write_findings(Markup& out, const ResultTable& diagnosis, size_t most) {
  std::vector<KeyedRow> findings;
  std::vector<KeyedRow> doubts;
  for (KeyedRow& row : keyed_rows(diagnosis))
    (row.text("kind") == "doubt" ? doubts : findings).push_back(std::move(row));
  for (const KeyedRow& doubt : std::span(doubts).first(std::min(kMostNotes, doubts.size())))
    write_doubt(out, doubt);
  if (findings.empty()) out.element("p", {}, [&] { out.prose(diagnosis.empty_reason); });
  for (const KeyedRow& finding : std::span(findings).first(std::min(most, findings.size()))) {
    out.element("article", {{"class", "finding"}, {"data-kind", finding.text("kind")}},
                [&] { write_finding(out, finding); });
  }
  if (findings.size() > most)
    write_note(out, fmt::format("{} more in `kernlane diagnose`", findings.size() - most));
  write_notes(out, diagnosis.notes);
}

void write_note(Markup& out, std::string_view sentence) {
  out.element("p", {{"class", "remark"}}, [&] { out.prose(sentence); });
}

void write_notes(Markup& out, std::span<const std::string> sentences) {
  for (const std::string& sentence : sentences.first(std::min(kMostNotes, sentences.size())))
    write_note(out, sentence);
  if (sentences.size() > kMostNotes)
    write_note(out, fmt::format("And {} more notes.", sentences.size() - kMostNotes));
}

void write_meter(Markup& out, double percent) {
  out.element("svg", {{"class", "meter"}, {"aria-hidden", "true"}}, [&] {
    out.element("rect", {{"width", fmt::format("{:.1f}%", std::clamp(percent, 0.0, 100.0))},
                         {"height", "100%"}});
  });
}

std::string html_document(std::string_view title, std::string_view style_sheet,
                          const Markup& body) {
  Markup heading(Markup::For::kFile);
  heading.element("title", {}, title);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
{}
<style>{}</style>
</head>
<body class="report">{}</body>
</html>
)",
                     heading.str(), style_sheet, body.str());
}

}  // namespace kernlane
