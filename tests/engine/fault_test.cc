// What happens when the system says no. The linker routes the library's file calls through the
// wrappers here.
#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

#include "bloomline/sieve.h"
#include "bloomline/tape.h"
#include "cpu/strategies.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace {

// What is done to the calls of one job, such as a save.
struct Faults {
  int failing_call = -1;  // Counted from 0, over all wrapped calls.
  int error = 0;
  bool dies = false;
  bool no_nameless_files = false;
  size_t most_per_call = SIZE_MAX;
  std::vector<std::string> calls = {};
};

Faults* faults = nullptr;

bool fails(const char* call) {
  if (faults == nullptr) return false;
  faults->calls.emplace_back(call);
  if (std::ssize(faults->calls) - 1 != faults->failing_call) return false;
  if (faults->dies) _exit(0);
  errno = faults->error;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
int __real_open(const char*, int, mode_t);
ssize_t __real_write(int, const void*, size_t);
ssize_t __real_read(int, void*, size_t);
ssize_t __real_pread(int, void*, size_t, off_t);
ssize_t __real_pwrite(int, const void*, size_t, off_t);
int __real_fsync(int);
int __real_linkat(int, const char*, int, const char*, int);
int __real_rename(const char*, const char*);
int __real_fsetxattr(int, const char*, const void*, size_t, int);

int __wrap_open(const char* path, int flags, mode_t mode) {
  if (faults != nullptr && (flags & O_TMPFILE) == O_TMPFILE) {
    return faults->no_nameless_files ? -1 : __real_open(path, flags, mode);
  }
  return fails("open") ? -1 : __real_open(path, flags, mode);
}
ssize_t __wrap_write(int file, const void* bytes, size_t size) {
  if (faults != nullptr) size = std::min(size, faults->most_per_call);
  return fails("write") ? -1 : __real_write(file, bytes, size);
}
ssize_t __wrap_read(int file, void* bytes, size_t size) {
  if (faults != nullptr) size = std::min(size, faults->most_per_call);
  return fails("read") ? -1 : __real_read(file, bytes, size);
}
ssize_t __wrap_pread(int file, void* bytes, size_t size, off_t offset) {
  if (faults != nullptr) size = std::min(size, faults->most_per_call);
  return fails("pread") ? -1 : __real_pread(file, bytes, size, offset);
}
ssize_t __wrap_pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (faults != nullptr) size = std::min(size, faults->most_per_call);
  return fails("pwrite") ? -1 : __real_pwrite(file, bytes, size, offset);
}
int __wrap_fsync(int file) { return fails("fsync") ? -1 : __real_fsync(file); }
int __wrap_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  return fails("linkat") ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}
int __wrap_rename(const char* from, const char* to) {
  return fails("rename") ? -1 : __real_rename(from, to);
}
int __wrap_fsetxattr(int file, const char* name, const void* value, size_t size, int flags) {
  return fails("fsetxattr") ? -1 : __real_fsetxattr(file, name, value, size, flags);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace bloomline::test {
namespace {

// The parameter tells whether the file system lacks nameless files.
class SaveFaults : public testing::TestWithParam<bool> {
 protected:
  // Saves the new filter over the old one, in short writes. Returns the error's text, if any.
  std::string save_with(Faults plan) {
    old_filter.save(path);
    plan.no_nameless_files = GetParam();
    plan.most_per_call = 500;
    faults = &plan;
    std::string error;
    try {
      new_filter.save(path);
    } catch (const FileError& failure) {
      error = failure.what();
    }
    faults = nullptr;
    calls = plan.calls;
    return error;
  }

  // The calls of a save that goes well.
  std::vector<std::string> usual_calls() {
    EXPECT_EQ(save_with({}), "");
    EXPECT_EQ(Filter::load(path), new_filter);
    return calls;
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "keys.bloom";
  Filter old_filter = Filter::from_keys(random_keys(100, 1));
  Filter new_filter = Filter::from_keys(random_keys(1000, 2));
  std::vector<std::string> calls;
};

std::string name_of_case(const testing::TestParamInfo<bool>& test) {
  return test.param ? "NamedFiles" : "Nameless";
}
INSTANTIATE_TEST_SUITE_P(With, SaveFaults, testing::Bool(), name_of_case);

TEST_P(SaveFaults, TheContentIsSyncedBeforeTheRenameAndTheFolderAfter) {
  std::vector<std::string> order = usual_calls();
  EXPECT_GT(std::erase(order, "write"), 3);
  std::erase(order, "open");
  std::erase(order, "linkat");
  EXPECT_THAT(order, testing::ElementsAre("fsync", "rename", "fsync"));
}

TEST_P(SaveFaults, EachFailureIsReportedAndLeavesOneWholeFile) {
  const std::vector<std::string> usual = usual_calls();
  const auto rename = std::ranges::find(usual, "rename") - usual.begin();
  for (int call = 0; call < std::ssize(usual); ++call) {
    for (const int error : {ENOSPC, EIO}) {
      SCOPED_TRACE(usual[call]);
      EXPECT_THAT(save_with({.failing_call = call, .error = error}),
                  testing::HasSubstr(std::generic_category().message(error)));
      EXPECT_EQ(Filter::load(path), call <= rename ? old_filter : new_filter);
      EXPECT_EQ(folder.file_count(), 1);
    }
  }
}

TEST_P(SaveFaults, AnInterruptedCallIsMadeAgain) {
  for (int call = 0, count = std::ssize(usual_calls()); call < count; ++call) {
    EXPECT_EQ(save_with({.failing_call = call, .error = EINTR}), "");
    EXPECT_EQ(Filter::load(path), new_filter);
  }
}

TEST_P(SaveFaults, DeathAtAnyCallLeavesAWholeFile) {
  const std::vector<std::string> usual = usual_calls();
  const auto rename = std::ranges::find(usual, "rename") - usual.begin();
  for (int call = 0; call < std::ssize(usual); ++call) {
    EXPECT_EXIT(save_with({.failing_call = call, .dies = true}), testing::ExitedWithCode(0), "");
    EXPECT_EQ(Filter::load(path), call <= rename ? old_filter : new_filter) << usual[call];
  }
}

TEST_P(SaveFaults, AFileSystemThatCannotSyncIsNoFailure) {
  const std::vector<std::string> usual = usual_calls();
  for (int call = 0; call < std::ssize(usual); ++call) {
    if (usual[call] != "fsync") continue;
    for (const int error : {EINVAL, ENOTSUP}) {
      EXPECT_EQ(save_with({.failing_call = call, .error = error}), "");
      EXPECT_EQ(Filter::load(path), new_filter);
    }
  }
}

TEST_P(SaveFaults, AnErrorAfterTheRenameSaysThatTheFileIsNew) {
  const int last = std::ssize(usual_calls()) - 1;
  EXPECT_THAT(save_with({.failing_call = last, .error = EIO}), testing::HasSubstr("newly written"));
}

// The other files: growing filters, saved sets, compound key types and a sieve's temporary file.
class FileFaults : public testing::TestWithParam<bool> {
 protected:
  // Runs `job` once for each of its calls, with that call failing. EIO must come out as `Failure`,
  // and EINTR not at all. After each run it calls `check(has_failed)`. Returns the usual calls.
  template <class Failure>
  std::vector<std::string> fail_each_call(const std::function<void()>& job,
                                          const std::function<void(bool)>& check) {
    Faults plan;
    const auto has_failed_at = [&](int call, int error) {
      plan = {.failing_call = call,
              .error = error,
              .no_nameless_files = GetParam(),
              .most_per_call = 5000};
      faults = &plan;
      bool has_failed = false;
      try {
        job();
      } catch (const Failure& failure) {
        has_failed = true;
        EXPECT_EQ(failure.error_number(), error);
      }
      faults = nullptr;
      check(has_failed);
      return has_failed;
    };
    EXPECT_FALSE(has_failed_at(-1, 0));
    std::vector<std::string> usual = plan.calls;
    for (int call = 0; call < std::ssize(usual); ++call) {
      EXPECT_TRUE(has_failed_at(call, EIO)) << usual[call];
      EXPECT_FALSE(has_failed_at(call, EINTR)) << usual[call];
    }
    return usual;
  }

  // `empty` is a filter or a set of any class.
  template <class Holder>
  void check_saving_and_loading(const Holder& empty) {
    const std::vector numbers = random_keys(500);
    const std::vector strings = varied_keys<std::string>(numbers.size());
    const std::array<Keys, 2> columns{numbers, strings};
    Holder full = empty;
    full.add(Keys::compound(columns));

    const std::filesystem::path path = folder / "keys";
    empty.save(path);
    const auto expect_one_whole_file = [&](bool has_failed) {
      const Holder saved = Holder::load(path);
      EXPECT_TRUE(saved == full || (has_failed && saved == empty));
      EXPECT_EQ(folder.file_count(), 1);
      empty.save(path);
    };
    EXPECT_THAT(fail_each_call<FileError>([&] { full.save(path); }, expect_one_whole_file),
                testing::Contains("write"));

    full.save(path);
    const auto load = [&] { EXPECT_TRUE(Holder::load(path) == full); };
    EXPECT_THAT(fail_each_call<FileError>(load, [](bool /*has_failed*/) {}),
                testing::Contains("read"));
  }

  ScratchFolder folder;
};
INSTANTIATE_TEST_SUITE_P(With, FileFaults, testing::Bool(), name_of_case);

TEST_P(FileFaults, AFilterOfCompoundKeysIsWholeOrReportsTheFailure) {
  check_saving_and_loading(Filter({.capacity = 500}));
}

TEST_P(FileFaults, AGrowingFilterIsWholeOrReportsTheFailure) {
  check_saving_and_loading(GrowingFilter());
}

TEST_P(FileFaults, ASetIsWholeOrReportsTheFailure) { check_saving_and_loading(Set()); }

TEST_P(FileFaults, ASieveAnswersRightlyOrReportsTheFailureAndLeavesNoFile) {
  constexpr size_t kDistinct = 1500;
  std::vector<std::string> strings;
  std::vector<uint64_t> expected;
  for (size_t i = 0; i < 2 * kDistinct; ++i) {
    // The key 1 is longer than any buffer.
    strings.push_back(std::to_string(i % kDistinct) +
                      std::string(i % kDistinct == 1 ? 9000 : 9, '.'));
    expected.push_back(i < kDistinct ? 0 : 1);
  }
  const std::vector<std::string_view> keys(strings.begin(), strings.end());
  std::vector<uint64_t> hashes(keys.size());
  hash_encoded(keys, 0, hashes);

  const auto find_repeats = [&] {
    Sieve sieve(Sieve::Goal::kRepeats, {4 << 10, 16 << 10, folder.path()});
    std::vector<uint8_t> verdicts(keys.size(), Sieve::kOpen);
    sieve.compare({keys, hashes}, verdicts);
    ASSERT_TRUE(sieve.defer({keys, hashes}, verdicts));
    sieve.finish(16 << 10);
    EXPECT_TRUE(std::ranges::equal(sieve.next_answers(), expected));
  };
  const auto expect_no_file = [&](bool /*has_failed*/) { EXPECT_EQ(folder.file_count(), 0); };
  EXPECT_THAT(fail_each_call<SpillError>(find_repeats, expect_no_file),
              testing::IsSupersetOf({"pwrite", "pread"}));
}

// Who may use a file that has been replaced.
class SaveAccess : public SaveFaults {
 protected:
  static constexpr const char* kList = "system.posix_acl_access";
  static constexpr uid_t kUser = 4321;  // Also the only group of that user.
  static constexpr gid_t kOtherGroup = 8765;

  void SetUp() override {
    old_filter.save(path);
    if (setxattr(path.c_str(), "user.origin", "lab", 3, 0) != 0 ||
        !set(path, kList, list(6, 0, 0)) || removexattr(path.c_str(), kList) != 0) {
      GTEST_SKIP() << "this file system has no attributes, or no access control lists";
    }
  }

  // A list that lets user 1234 read and write, with these rights for groups and others.
  static std::string list(uint16_t group, uint16_t named_group, uint16_t others) {
    constexpr uint32_t kNoId = ACL_UNDEFINED_ID;
    const struct {
      posix_acl_xattr_header header;
      std::array<posix_acl_xattr_entry, 6> entries;
    } bytes{{POSIX_ACL_XATTR_VERSION},
            {{{ACL_USER_OBJ, 6, kNoId},
              {ACL_USER, 6, 1234},
              {ACL_GROUP_OBJ, group, kNoId},
              {ACL_GROUP, named_group, 5678},
              {ACL_MASK, 6, kNoId},
              {ACL_OTHER, others, kNoId}}}};
    return {reinterpret_cast<const char*>(&bytes), sizeof bytes};
  }

  static bool set(const std::filesystem::path& file, const char* name, const std::string& value) {
    return setxattr(file.c_str(), name, value.data(), value.size(), 0) == 0;
  }

  [[nodiscard]] std::string attribute(const char* name) const {
    std::string value(1000, '\0');
    value.resize(std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0));
    return value;
  }

  [[nodiscard]] struct stat status() const {
    struct stat result {};
    EXPECT_EQ(stat(path.c_str(), &result), 0);
    return result;
  }
  [[nodiscard]] mode_t mode() const { return status().st_mode & ALLPERMS; }

  // Root may do anything, so a child process that saves first becomes `kUser`.
  void save_without_privilege() {
    const auto save = [&] {
      const bool is_root = geteuid() == 0;
      if (is_root && (setgroups(0, nullptr) != 0 || setgid(kUser) != 0 || setuid(kUser) != 0)) {
        _exit(2);
      }
      Faults plan{.no_nameless_files = GetParam()};
      faults = &plan;
      new_filter.save(path);
      _exit(0);
    };
    EXPECT_EXIT(save(), testing::ExitedWithCode(0), "");
    EXPECT_EQ(Filter::load(path), new_filter);
  }

  // Returns false unless this process is root.
  [[nodiscard]] bool give_to_a_group_that_the_user_is_not_in() const {
    return chown(folder.path().c_str(), kUser, kUser) == 0 &&
           chown(path.c_str(), kUser, kOtherGroup) == 0;
  }
};
INSTANTIATE_TEST_SUITE_P(With, SaveAccess, testing::Bool(), name_of_case);

TEST_P(SaveAccess, TheListAndTheAttributesAreKept) {
  ASSERT_TRUE(set(path, kList, list(0, 4, 0)));
  EXPECT_EQ(save_with({}), "");
  EXPECT_EQ(attribute(kList), list(0, 4, 0));
  EXPECT_EQ(attribute("user.origin"), "lab");
}

TEST_P(SaveAccess, OnlyANewFileTakesTheFoldersDefaultList) {
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  ASSERT_TRUE(set(folder.path(), "system.posix_acl_default", list(6, 6, 4)));
  EXPECT_EQ(save_with({}), "");
  EXPECT_EQ(attribute(kList), "");
  EXPECT_EQ(mode(), 0640);

  std::filesystem::remove(path);
  new_filter.save(path);
  EXPECT_EQ(attribute(kList), list(6, 6, 4));
}

TEST_P(SaveAccess, AListOrAttributeThatCannotBeKeptLeavesTheOldFile) {
  ASSERT_TRUE(set(path, kList, list(0, 4, 0)));
  const std::vector<std::string> usual = usual_calls();
  EXPECT_EQ(std::ranges::count(usual, "fsetxattr"), 2);
  for (int call = 0; call < std::ssize(usual); ++call) {
    if (usual[call] != "fsetxattr") continue;
    EXPECT_THAT(save_with({.failing_call = call, .error = ENOSPC}),
                testing::HasSubstr("cannot keep the"));
    EXPECT_EQ(Filter::load(path), old_filter);
    EXPECT_EQ(folder.file_count(), 1);
  }
}

TEST_P(SaveAccess, RootKeepsTheOwnerAndTheGroup) {
  if (!give_to_a_group_that_the_user_is_not_in()) GTEST_SKIP() << "this takes root";
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  EXPECT_EQ(save_with({}), "");
  EXPECT_EQ(status().st_uid, kUser);
  EXPECT_EQ(status().st_gid, kOtherGroup);
  EXPECT_EQ(mode(), 0640);
}

TEST_P(SaveAccess, NobodyGainsByAChangeOfGroup) {
  using Modes = std::pair<mode_t, mode_t>;
  for (const auto& [before, after] : {Modes{0660, 0600}, Modes{0664, 0644}, Modes{0604, 0600}}) {
    if (!give_to_a_group_that_the_user_is_not_in()) GTEST_SKIP() << "this takes root";
    ASSERT_EQ(chmod(path.c_str(), before), 0);
    save_without_privilege();
    EXPECT_EQ(status().st_gid, kUser);
    EXPECT_EQ(mode(), after);
  }
  for (const auto& [before, after] :
       {std::pair(list(6, 6, 4), list(4, 6, 4)), std::pair(list(0, 4, 4), list(0, 4, 0)),
        std::pair(list(4, 0, 4), list(0, 0, 4))}) {
    ASSERT_TRUE(give_to_a_group_that_the_user_is_not_in() && set(path, kList, before));
    save_without_privilege();
    EXPECT_EQ(attribute(kList), after);
  }
}

TEST_P(SaveAccess, AFolderThatCannotBeReadTakesASave) {
  ASSERT_EQ(chmod(path.c_str(), 0666), 0);
  ASSERT_EQ(chmod(folder.path().c_str(), 0333), 0);
  save_without_privilege();
  ASSERT_EQ(chmod(folder.path().c_str(), 0700), 0);
}

class MemoryFaults : public testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__x86_64__)
    GTEST_SKIP() << "sanitizers and emulators need address space of their own";
#endif
    getrlimit(RLIMIT_AS, &before_);
  }
  void TearDown() override {
    if (!IsSkipped()) setrlimit(RLIMIT_AS, &before_);
  }

  // Leaves too little for scratch memory, or for the stack of a thread.
  void allow_only_one_more_megabyte() const {
    release_scratch_memory();
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * getpagesize() + (1 << 20), before_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  }

 private:
  rlimit before_{};
};

TEST_F(MemoryFaults, AFilterThatDoesNotFitIsRefused) {
  const ScratchFolder folder;
  const Filter filter({.capacity = 10'000'000});
  filter.save(folder / "f");
  allow_only_one_more_megabyte();
  EXPECT_THAT([&] { Filter::like(filter); }, throws<MemoryError>("cannot allocate"));
  EXPECT_THROW(Filter::load(folder / "f"), MemoryError);
  EXPECT_THROW(Filter::map(folder / "f"), MemoryError);
}

TEST_F(MemoryFaults, AFilterThatCannotGrowLosesNoKey) {
  const std::vector<uint64_t> keys = random_keys(100'000);
  const std::span earlier = std::span(keys).first(20'000);
  GrowingFilter expected;
  expected.add(keys);
  GrowingFilter filter;
  filter.add(earlier);

  allow_only_one_more_megabyte();
  EXPECT_THROW(filter.add(keys), MemoryError);
  EXPECT_THROW(filter.add(keys.back()), MemoryError);
  EXPECT_EQ(filter.count(earlier), earlier.size());
  TearDown();
  filter.add(keys);
  EXPECT_TRUE(filter == expected);
}

TEST_F(MemoryFaults, ABatchDoesWithoutScratchMemoryAndThreads) {
  const std::vector<uint64_t> values = random_keys(1'000'000);
  const Keys keys(values);
  const Filter expected = Filter::from_keys(keys, 0.01, {.threads = 1});
  Storage storage(Ledger(expected.parameters()));
  cpu::Job job{cpu::Operation::kAdd, storage.writable_lines().data(), expected.shape(), &keys, {}};
  const cpu::Plan plan{cpu::Strategy::kPartitioned, 4, 1, 1 << 18, 10};

  allow_only_one_more_megabyte();
  cpu::run(job, plan);
  job.operation = cpu::Operation::kContains;
  EXPECT_EQ(cpu::run(job, plan), values.size());
  EXPECT_EQ(Filter::from_storage(std::move(storage)), expected);
}

}  // namespace
}  // namespace bloomline::test
