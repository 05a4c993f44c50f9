// What a command is. To add one, write a file in commands/ with a `Command` and a `Registration`,
// and name it in CMakeLists.txt.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace bloomline::cli {

/// The exit statuses, which are grep's.
enum class Status { kSuccess = 0, kNothingFound = 1, kFailure = 2 };

/// An argument that was declared. These wrap CLI11, whose header takes long to compile.
class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}

  Argument& required();
  Argument& needs(const Argument& other);
  Argument& excludes(const Argument& other);

 private:
  CLI::Option* option_;
};

/// Declares a command's arguments. `names` is as in "-o,--output", or one word for a positional
/// argument; `value` is what the help calls the value. Targets must live as long as the command.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  /// Stores the value that a text stands for, or returns false if there is none.
  using Parser = std::function<bool(const std::string&)>;

  Argument flag(const std::string& names, bool& target, const std::string& help);
  Argument text(const std::string& names, const std::string& value,
                std::optional<std::string>& target, const std::string& help);
  Argument files(const std::string& name, std::vector<std::string>& target,
                 const std::string& help);
  /// An option that takes one value each time it is given.
  Argument repeated(const std::string& names, const std::string& value,
                    std::vector<std::string>& target, const std::string& help);
  /// As `parse_count` reads it.
  Argument count(const std::string& names, std::optional<uint64_t>& target,
                 const std::string& help);
  Argument rate(const std::string& names, std::optional<double>& target, const std::string& help);
  /// A refusal says that the argument takes `expected`.
  Argument parsed(const std::string& names, const std::string& value, const std::string& expected,
                  Parser parser, const std::string& help);

  /// Lists the options that follow under this heading.
  void section(const std::string& heading);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Arguments& arguments) = 0;
  /// Reports a failure by throwing.
  virtual Status run() = 0;
};

struct Manual {
  std::string_view name;
  std::string_view summary;  ///< One line, for the list of commands.
  std::string_view details;  ///< What follows the options in the command's help, with examples.
};

void register_command(const Manual& manual, std::unique_ptr<Command> command);

/// Define one at namespace scope to make a command known.
template <class Implementation>
struct Registration {
  explicit Registration(const Manual& manual) {
    register_command(manual, std::make_unique<Implementation>());
  }
};

/// Runs the command that the command line names, or prints the help or the version.
Status dispatch(int argc, char** argv);

}  // namespace bloomline::cli
