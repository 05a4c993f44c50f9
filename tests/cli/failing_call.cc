// A library for LD_PRELOAD that makes one system call fail with EIO. strace counts each thread's
// calls apart, so with it the main thread would nearly always be the first to fail.
//
// FAILING_CALL="write 3 helper" fails the third `write` of all threads but the main one, and
// FAILING_CALL="write 3 main" the third of the main thread. The failure is noted on standard error.
#undef _FORTIFY_SOURCE  // It would define some of the functions below.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

struct Plan {
  std::array<char, 16> call{};
  std::array<char, 16> thread{};
  int turn = 0;

  Plan() {
    const char* text = std::getenv("FAILING_CALL");
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the test notices a bad plan.
    if (text != nullptr) std::sscanf(text, "%15s %d %15s", call.data(), &turn, thread.data());
  }
};

bool fails(std::string_view call) {
  static const Plan plan;
  static std::atomic<int> turns = 0;
  const bool is_main = syscall(SYS_gettid) == getpid();
  if (is_main != (std::strcmp(plan.thread.data(), "main") == 0)) {
    if (is_main) usleep(200);  // On a busy machine it might otherwise do all the work alone.
    return false;
  }
  if (call != plan.call.data() || ++turns != plan.turn) return false;
  constexpr std::string_view kNote = "A call failed.\n";
  syscall(SYS_write, STDERR_FILENO, kNote.data(), kNote.size());
  errno = EIO;
  return true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {

int open(const char* path, int flags, ...) {
  mode_t mode = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list rest;
    va_start(rest, flags);
    mode = va_arg(rest, mode_t);
    va_end(rest);
  }
  return fails("open") ? -1 : openat(AT_FDCWD, path, flags, mode);
}

ssize_t read(int file, void* bytes, size_t size) {
  return fails("read") ? -1 : syscall(SYS_read, file, bytes, size);
}

ssize_t pread(int file, void* bytes, size_t size, off_t place) {
  return fails("pread") ? -1 : syscall(SYS_pread64, file, bytes, size, place);
}

ssize_t write(int file, const void* bytes, size_t size) {
  return file != STDERR_FILENO && fails("write") ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t place) {
  return fails("pwrite") ? -1 : syscall(SYS_pwrite64, file, bytes, size, place);
}

int fsync(int file) { return fails("fsync") ? -1 : static_cast<int>(syscall(SYS_fsync, file)); }

int rename(const char* from, const char* to) noexcept {
  return fails("rename") ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
