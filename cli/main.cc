#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <bloomline/errors.h>
#include <bloomline/tape.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <exception>
#include <new>

#include "cli/command.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/units.h"

namespace bloomline::cli {
namespace {

// Temporary and unfinished files have no names, so only the screen needs tidying.
void stop_on_signal(int signal) {
  erase_progress_bar();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void prepare_process() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, stop_on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_DFL);  // A reader that has had enough ends us quietly.
  std::signal(SIGXFSZ, SIG_IGN);  // A file that grows too large is an error like any other.

  // A closed standard stream must fail when it is used, and not pass its number on to a file.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
#ifdef __GLIBC__
  // By default glibc raises this threshold as it goes, and then keeps freed memory resident.
  mallopt(M_MMAP_THRESHOLD, 128 * kKiB);
#endif
}

void report_lack_of_memory(std::string_view problem) {
  report(fmt::format("{}; free some, or where the command takes --memory, lower that", problem));
}

}  // namespace
}  // namespace bloomline::cli

int main(int argc, char** argv) {
  using namespace bloomline::cli;
  prepare_process();
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const bloomline::MemoryError& error) {
    report_lack_of_memory(fmt::format("out of memory ({})", error.what()));
  } catch (const std::bad_alloc&) {
    report_lack_of_memory("out of memory");
  } catch (const bloomline::SpillError& error) {
    report(fmt::format("{}; {}", error.what(),
                       error.error_number() == EMFILE
                           ? "allow more with `ulimit -n`, or give a larger --memory"
                           : "name another folder with --temp-dir or TMPDIR"));
  } catch (const std::exception& error) {
    report(error.what());
  }
  return static_cast<int>(Status::kFailure);
}
