#include "cli/selection.h"

#include <fmt/format.h>

#include "cli/report.h"

namespace bloomline::cli {

void Selection::declare(Arguments& arguments, const std::string& invert_help) {
  arguments.flag("-v,--invert-match", invert_, invert_help);
  const Argument count =
      arguments.flag("-c,--count", only_count_, "Print only the number of records");
  output_.declare_file_or_folder(arguments).excludes(count);
}

Status Selection::print(const std::function<void(Printer&)>& select) const {
  const std::unique_ptr count_output = only_count_ ? output_.open_file() : nullptr;
  const std::unique_ptr destination = only_count_ ? nullptr : output_.open();
  Printer printer(destination.get(),
                  invert_ ? Printer::Select::kUnflagged : Printer::Select::kFlagged);
  select(printer);
  if (only_count_) {
    count_output->write(fmt::format("{}\n", printer.count()));
    count_output->commit();
  } else {
    destination->commit();
    report_totals(printer);
  }
  return printer.count() > 0 ? Status::kSuccess : Status::kNothingFound;
}

}  // namespace bloomline::cli
