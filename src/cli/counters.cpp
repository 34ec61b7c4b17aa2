#include <fmt/core.h>

#include <filesystem>

#include "analysis/counter_directory.h"
#include "base/input_file.h"
#include "cli/analysis_run.h"
#include "cli/console.h"
#include "cli/shared_flags.h"
#include "counters/chip_directory.h"
#include "counters/image.h"
#include "counters/image_table.h"
#include "counters/selection_tables.h"
#include "model/metric_tables.h"
#include "record/launcher/probe.h"

namespace kernlane::cli {
namespace {

using counters::MetricList;

// What is asked of NVIDIA's catalogue.
struct ChipOptions {
  std::string cupti;
  counters::DirectoryRequest directory;
  counters::SelectionRequest selection;
  std::vector<std::string> search;
  bool lists_chips = false;
  bool lists_translations = false;
  bool evaluates = false;

  bool has_selection() const { return !selection.metrics.empty() || !selection.events.empty(); }
};

// The driver does not matter: these calls never reach it.
counters::CuptiLibrary load_cupti(const std::string& chosen) {
  if (!chosen.empty()) {
    const auto cupti = record::try_cupti(std::filesystem::absolute(chosen), std::nullopt);
    if (cupti && cupti->problem.empty()) return counters::CuptiLibrary(cupti->path);
    throw Error(chosen, cupti ? cupti->problem : "there is no such file",
                "Give --cupti a libcupti.so of CUDA 12.6 Update 2 or later");
  }
  const std::vector<record::Cupti> found = record::search_cupti(std::nullopt);
  if (!found.empty() && found.back().problem.empty())
    return counters::CuptiLibrary(found.back().path);
  throw Error("CUPTI", "no usable copy is in the usual places",
              "Install the CUDA toolkit, then set CUDA_HOME or give --cupti. No GPU is needed");
}

ResultTable part_of(const counters::ChipDirectory& directory, DirectoryPart part) {
  if (part == DirectoryPart::kDevices) return directory.devices();
  if (part == DirectoryPart::kSets) return directory.sets();
  return part == DirectoryPart::kCategories ? directory.categories() : directory.counters();
}

// A CSV file is one table.
bool is_one_table(const Options& options, Format format) {
  return options.directory_part || format == Format::kCsv;
}

void print_alone(const ResultTable& table, const Options& options) {
  print_table(table, options);
  if (is_for_people(choose_style(options).format)) return;
  if (table.row_count() == 0) say(table.empty_reason);
  std::ranges::for_each(table.notes, say);
}

void print_chip(const Options& options, ChipOptions asked, const counters::NameFilter& filter) {
  const counters::CuptiLibrary cupti = load_cupti(asked.cupti);
  if (asked.lists_chips) return print_alone(counters::chips_table(cupti, filter), options);
  asked.directory.chip = counters::find_chip(cupti, asked.directory.chip);
  if (asked.has_selection()) {
    asked.selection.chip = asked.directory.chip;
    asked.selection.profiler = profiler_of(asked.directory.list);
    return print_alone(counters::passes_table(cupti, asked.selection), options);
  }
  const counters::ChipDirectory directory(cupti, asked.directory, filter);
  const Style style = choose_style(options);
  if (is_one_table(options, style.format)) {
    return print_alone(
        part_of(directory, options.directory_part.value_or(DirectoryPart::kCounters)), options);
  }
  const auto output = open_output(options, Inputs({}, warn));
  render(directory.describe(style.format != Format::kJson), style, *output);
  output->commit();
}

// Only a plain file is looked into: a pipe would lose the bytes.
bool is_image_file(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) &&
         counters::is_counter_image(InputFile(path, path).peek(0, 8));
}

counters::StoredImage read_image(const counters::CuptiLibrary& cupti, const std::string& path,
                                 const counters::DirectoryRequest& asked) {
  const InputFile file = InputFile::open(path);
  counters::StoredImage image{path, file.peek(0, file.size()), "", profiler_of(asked.list)};
  if (!counters::is_counter_image(image.bytes))
    throw Error(path, "it is not a counter image", "For the images in a trace, leave --chip out");
  image.chip = counters::chip_of_image(cupti, image.view());
  if (!asked.chip.empty() && counters::find_chip(cupti, asked.chip) != image.chip) {
    throw Error(path, fmt::format("it is of a {}, not of a {}", image.chip, asked.chip),
                "Leave --chip out");
  }
  return image;
}

void print_image_files(const Options& options, const ChipOptions& asked,
                       const counters::NameFilter& filter) {
  const counters::CuptiLibrary cupti = load_cupti(asked.cupti);
  std::vector<counters::StoredImage> images;
  for (const std::string& path : options.traces) {
    if (std::error_code error; std::filesystem::equivalent(path, options.output, error))
      throw Error(path, "it is an input", "Give --output another name");
    images.push_back(read_image(cupti, path, asked.directory));
  }
  print_alone(counters::image_table(cupti, images, asked.selection, filter, warn), options);
}

void print_stored_images(const Options& options, const ChipOptions& asked,
                         const counters::NameFilter& filter) {
  const AnalysisRun run(options, {.details = {&metric::Image::schema}});
  run.warn_of_losses();
  std::vector<counters::StoredImage> images = counters::images_in(run.scope().trace);
  if (images.empty()) {
    throw Error(options.traces.front(), "it has no counter images",
                "Record with --metrics; or, for nvprof's counters, run `kernlane report metrics`");
  }
  std::erase_if(images, [&](const counters::StoredImage& image) {
    return image.process.valid() && !run.scope().has_process(image.process);
  });
  run.print(counters::image_table(load_cupti(asked.cupti), images, asked.selection, filter, warn));
}

void print_trace_directory(const Options& options) {
  const AnalysisRun run(options, {});
  run.warn_of_losses();
  if (is_one_table(options, run.format())) {
    run.print(
        directory_table(run.scope(), options.directory_part.value_or(DirectoryPart::kCounters)));
  } else {
    run.print(describe_directory(run.scope(), run.format() != Format::kJson));
  }
}

void check_usage(const Options& options, const ChipOptions& asked) {
  const bool has_chip = !asked.directory.chip.empty();
  const bool has_files = !options.traces.empty();
  const int jobs = int{asked.lists_chips} + int{asked.lists_translations} +
                   int{has_chip || has_files || asked.has_selection()};
  if (jobs > 1) throw UsageError("--chips and --translations each stand alone");
  if (!has_files && asked.evaluates) throw UsageError("--images needs a TRACE");
  if (!has_files && !has_chip && asked.has_selection())
    throw UsageError("--metrics and --events need --chip NAME, a TRACE or a counter image");
  if (jobs == 0) throw UsageError("give a TRACE, --chip NAME, --chips or --translations");
  if (asked.directory.list == MetricList::kSass && (has_files || asked.has_selection()))
    throw UsageError("--profiler sass only lists a chip's metrics");
}

int run_counters(const Options& options, const ChipOptions& asked) {
  check_usage(options, asked);
  const counters::NameFilter filter(options.question.filter.name, asked.search);
  if (asked.lists_translations) {
    print_alone(counters::translations_table(filter), options);
  } else if (options.traces.empty()) {
    print_chip(options, asked, filter);
  } else if (!asked.directory.chip.empty() || is_image_file(options.traces.front())) {
    print_image_files(options, asked, filter);
  } else if (asked.evaluates || asked.has_selection()) {
    print_stored_images(options, asked, filter);
  } else if (!asked.search.empty()) {
    throw UsageError("--search is for NVIDIA's metrics. Filter a trace's directory with --name");
  } else {
    print_trace_directory(options);
  }
  return 0;
}

void add_chip_flags(CommandFlags& flags, ChipOptions& asked) {
  flags.flag("--chips", asked.lists_chips, "List NVIDIA's chips");
  flags.option("--chip", "NAME", "The metrics of this chip, such as GH100. No GPU is needed",
               [&](const std::string& name) { asked.directory.chip = name; });
  flags.option("--profiler", "NAME", "Those of range (default), pm-sampling or sass",
               [&](const std::string& text) {
                 using enum MetricList;
                 asked.directory.list = parse_choice<MetricList>(
                     "--profiler", text,
                     {{"range", kRange}, {"pm-sampling", kPmSampling}, {"sass", kSass}});
               });
  flags.flag("--suffixes", asked.directory.has_suffixes,
             "List each with every suffix that it takes");
  flags.repeated("--search", "WORDS",
                 "Only metrics with all these words in their name or description",
                 [&](const std::string& words) { asked.search.push_back(words); });
  flags.list("--metrics", "LIST",
             "The passes that these need on the chip, or their values in a counter image",
             [&](const std::string& name) { asked.selection.metrics.push_back(name); });
  flags.list("--events", "LIST", "The same, by the names of nvprof's events",
             [&](const std::string& name) { asked.selection.events.push_back(name); });
  flags.flag("--images", asked.evaluates, "Evaluate the counter images that a trace holds");
  flags.flag("--translations", asked.lists_translations,
             "List nvprof's metrics and events, with today's equivalents");
  flags.option("--cupti", "FILE", "The libcupti.so to ask (default: found by itself)",
               [&](const std::string& path) { asked.cupti = path; });
}

}  // namespace

Command declare_counters(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_printing(flags, options);
  flags.option("--table", "PART", "Only devices, sets, categories or counters (the default in CSV)",
               [&](const std::string& text) {
                 using enum DirectoryPart;
                 options.directory_part = parse_choice<DirectoryPart>("--table", text,
                                                                      {{"devices", kDevices},
                                                                       {"sets", kSets},
                                                                       {"categories", kCategories},
                                                                       {"counters", kCounters}});
               });
  add_process_and_name(flags, options.question.filter);
  const auto asked = std::make_shared<ChipOptions>();
  add_chip_flags(flags, *asked);
  return [&options, asked] { return run_counters(options, *asked); };
}

}  // namespace kernlane::cli
