#include "cli/command.h"

#include <bloomline/errors.h>
#include <bloomline/machine.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "cli/records.h"
#include "cli/units.h"

namespace bloomline::cli {
namespace {

constexpr const char* kSummary =
    "Finds which of many keys are in a set, and which lines of a file are repeated.";
constexpr const char* kDetails = R"(Examples:
  bloomline match optout.txt export.csv --column email -v
  bloomline build keys.txt -o keys.bloom
  bloomline query keys.bloom queries.txt
  bloomline dedupe big.txt.gz --memory 256M -o distinct.txt
  bloomline duplicates users.csv --column email --count

`bloomline COMMAND --help` tells more of each.)";

struct Entry {
  Manual manual;
  std::unique_ptr<Command> command;
};

std::vector<Entry>& registry() {
  static std::vector<Entry> entries;
  return entries;
}

// CLI11 would take a file named "[a,b]" for a list. A null, which no argument has, hides the "]".
std::string guard(const std::string& text) { return text.ends_with(']') ? text + '\0' : text; }
std::string unguard(const std::string& text) { return text.substr(0, text.find('\0')); }

}  // namespace

Argument& Argument::required() { return option_->required(), *this; }
Argument& Argument::needs(const Argument& other) { return option_->needs(other.option_), *this; }
Argument& Argument::excludes(const Argument& other) {
  return option_->excludes(other.option_), *this;
}

Argument Arguments::flag(const std::string& names, bool& target, const std::string& help) {
  return Argument(app_.add_flag(names, target, help));
}

Argument Arguments::text(const std::string& names, const std::string& value,
                         std::optional<std::string>& target, const std::string& help) {
  const auto store = [&](const std::string& text) { return !target.emplace(text).empty(); };
  return parsed(names, value, "a name", store, help);
}

Argument Arguments::files(const std::string& name, std::vector<std::string>& target,
                          const std::string& help) {
  const auto store = [&](const std::vector<std::string>& texts) {
    std::ranges::transform(texts, std::back_inserter(target), unguard);
  };
  return Argument(
      app_.add_option_function<std::vector<std::string>>(name, store, help)->type_name("FILE"));
}

Argument Arguments::repeated(const std::string& names, const std::string& value,
                             std::vector<std::string>& target, const std::string& help) {
  const Argument argument = files(names, target, help);
  app_.get_options().back()->type_name(value)->allow_extra_args(false);
  return argument;
}

Argument Arguments::count(const std::string& names, std::optional<uint64_t>& target,
                          const std::string& help) {
  const auto store = [&](const std::string& text) { return (target = parse_count(text)) > 0U; };
  return parsed(names, "N", "a whole number above 0, such as 2500000 or 2.5M", store, help);
}

Argument Arguments::rate(const std::string& names, std::optional<double>& target,
                         const std::string& help) {
  const auto store = [&](const std::string& text) {
    double& rate = target.emplace(0);
    const char* stop = std::from_chars(text.data(), text.data() + text.size(), rate).ptr;
    const std::string_view suffix(stop, text.data() + text.size());
    if (suffix == "%") rate /= 100;
    return (suffix.empty() || suffix == "%") && rate > 0 && rate < 1;
  };
  return parsed(names, "RATE", "a rate between 0 and 1, such as 0.01, 1% or 1e-6", store, help);
}

Argument Arguments::parsed(const std::string& names, const std::string& value,
                           const std::string& expected, Parser parser, const std::string& help) {
  const auto store = [=, parser = std::move(parser)](const CLI::results_t& texts) {
    const std::string text = unguard(texts.at(0));
    if (parser(text)) return true;
    throw CLI::ValidationError(
        fmt::format("{} takes {}, not \"{}\"", names.substr(names.find(',') + 1), expected, text));
  };
  return Argument(app_.add_option(names, store, help)->type_name(value));
}

void Arguments::section(const std::string& heading) { app_.option_defaults()->group(heading); }

void register_command(const Manual& manual, std::unique_ptr<Command> command) {
  registry().push_back({manual, std::move(command)});
}

namespace {

// Null if the command line only asks for the help or the version.
Command* parse(int argc, char** argv) {
  CLI::App app(kSummary, "bloomline");
  app.set_version_flag("--version", fmt::format("bloomline {}", version()));
  app.require_subcommand(0, 1);  // After the first, a command's name is a file's.
  app.footer(kDetails);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  Command* chosen = nullptr;
  // Declaring every command's options would take longer than a small job does.
  const auto is_named = [&](const Entry& entry) {
    return argc > 1 && entry.manual.name == argv[1];
  };
  const bool names_command = std::ranges::any_of(registry(), is_named);
  for (const Entry& entry : registry()) {
    if (names_command && !is_named(entry)) continue;
    CLI::App* command =
        app.add_subcommand(std::string(entry.manual.name), std::string(entry.manual.summary));
    command->group("Commands")->footer(std::string(entry.manual.details));
    command->callback([&] { chosen = entry.command.get(); });
    Arguments arguments(*command);
    entry.command->declare(arguments);
  }

  try {
    std::vector<std::string> last_first;
    for (int i = argc - 1; i > 0; --i) last_first.push_back(guard(argv[i]));
    app.parse(last_first);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    Output().write(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector commands = app.get_subcommands();
    throw ArgumentError(fmt::format("{}; see `bloomline {}--help`", error.what(),
                                    commands.empty() ? "" : commands[0]->get_name() + " "));
  }
  if (chosen == nullptr) throw ArgumentError("a command is needed\n\n" + app.help());
  return chosen;
}

}  // namespace

Status dispatch(int argc, char** argv) {
  // The parser's copies of thousands of file names are freed before the work starts.
  Command* command = parse(argc, argv);
  return command != nullptr ? command->run() : Status::kSuccess;
}

}  // namespace bloomline::cli
