// Operations on a whole filter, beside memcpy and plain file I/O. Times are for each line.
#include <bloomline/file.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"

namespace bloomline::bench {

void whole_filter_cases(Run& run) {
  if (!run.wants("whole/")) return;
  using measure::Contender;
  constexpr auto kCeiling = measure::Role::kCeiling;
  const size_t mib = run.quick ? 32 : 256;
  const std::string name = "whole/" + std::to_string(mib) + " MiB: ";
  Filter source({.max_bytes = mib << 20});
  source.add(random_workload(10'000'000).keys);
  Filter target = Filter::like(source);
  const std::span bytes = std::as_bytes(source.lines());
  const size_t lines = source.lines().size();
  const auto check_target = [&] {
    if (target != source) throw std::runtime_error("the filters differ");
    return measure::Figures();
  };

  const Memory copy(bytes.size());
  const Contender memory_copy{
      "memcpy", kCeiling, 1, [] {},
      [&] { std::memcpy(copy.as<std::byte>().data(), bytes.data(), bytes.size()); }};
  const Options one{.threads = 1};
  const Contender unite{.name = "Bloomline",
                        .prepare = [&] { target.clear(); },
                        .run = [&] { target.unite(source, one); },
                        .check = check_target};
  run.compare(name + "union", lines, std::array{unite, memory_copy});

  Fill fill;
  const Contender estimate{.name = "Bloomline",
                           .run = [&] { fill = source.fill(one); },
                           .check =
                               [&] {
                                 if (std::abs(fill.keys - 1e7) > 1e5)
                                   throw std::runtime_error("the estimate is wrong");
                                 return measure::Figures();
                               }};
  run.compare(name + "fill estimate", lines, std::array{estimate, memory_copy});

  const auto path =
      std::filesystem::temp_directory_path() / ("bloomline-bench-" + std::to_string(getpid()));
  const auto remove = [&] { std::filesystem::remove(path); };
  const Contender save{.name = "Bloomline",
                       .prepare = remove,
                       .run = [&] { source.save(path); },
                       .check = [&] { return target = Filter::load(path), check_target(); }};
  const Contender write{"write and fsync", kCeiling, 1, remove, [&] {
                          const File file = File::open(path, O_WRONLY | O_CREAT);
                          file.write(bytes);
                          file.sync();
                        }};
  run.compare(name + "save", lines, std::array{save, write});

  source.save(path);
  const auto release = [&] { target = Filter({.capacity = 1}); };
  const Contender load{.name = "Bloomline",
                       .prepare = release,
                       .run = [&] { target = Filter::load(path); },
                       .check = check_target};
  const Contender map{.name = "Bloomline, mapped",
                      .prepare = release,
                      .run = [&] { target = Filter::map(path); },
                      .check = check_target};
  Memory buffer;
  const Contender read{"read into fresh memory", kCeiling, 1, [&] { buffer = {}; },
                       [&] {
                         buffer = Memory(bytes.size());
                         std::ignore = File::open(path, O_RDONLY).read(buffer.as<std::byte>());
                       }};
  run.compare(name + "load", lines, std::array{load, map, read});
  remove();
}

}  // namespace bloomline::bench
