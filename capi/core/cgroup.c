#include "capi/core/cgroup.h"

#include "capi/core/support.h"

#include <fnmatch.h>

typedef struct {
  /// Patterns for fnmatch: over a line of /proc/self/cgroup, and over one of /proc/self/mountinfo.
  const char *membership, *mount;
  const char *usualFolder, *limitFile, *usageFile;
  /// The lines of memory.stat that count the file cache.
  const char *cacheKeys[2];
} CgroupVersion;

static const CgroupVersion versions[] = {{"0::*",
                                          "* - cgroup2 *",
                                          "/sys/fs/cgroup",
                                          "memory.max",
                                          "memory.current",
                                          {"active_file ", "inactive_file "}},
                                         {"+([0-9]):?(*,)memory?(,*):*",
                                          "* - cgroup *[ ,]memory?(,*)",
                                          "/sys/fs/cgroup/memory",
                                          "memory.limit_in_bytes",
                                          "memory.usage_in_bytes",
                                          {"total_active_file ", "total_inactive_file "}}};

/// The last line that matches `pattern`, since a later mount hides an earlier one. Null if there is
/// none, or no file. The caller frees it.
static char *readLine(const char *path, const char *pattern) {
  FILE *file = fopen(path, "re");
  char *line = NULL, *last = NULL;
  for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
    line[strcspn(line, "\n")] = '\0';
    if (fnmatch(pattern, line, FNM_EXTMATCH) != 0)
      continue;
    free(last);
    last = duplicateText(line);
  }
  if (file)
    fclose(file);
  free(line);
  return last;
}

/// The number after `key`, or -1 if there is none, as for a limit of "max".
static int64_t readNumber(const char *folder, const char *name, const char *key) {
  char *path = formatText("%s/%s", folder, name), *pattern = formatText("%s[0-9]*", key);
  char *line = readLine(path, pattern);
  int64_t number = line ? strtoll(line + strlen(key), NULL, 10) : -1;
  free(line);
  free(pattern);
  free(path);
  return number;
}

/// Adds the limits of `group` and of its ancestors. The root group is mounted at `mount`.
static void addBounds(MemoryBound **bounds, const CgroupVersion *version, const char *mount,
                      const char *group, int64_t ceiling) {
  char *folder = formatText("%s%s", mount, strcmp(group, "/") == 0 ? "" : group);
  for (char *end = folder + strlen(folder); end; end = strrchr(folder + strlen(mount), '/')) {
    *end = '\0';
    int64_t limit = readNumber(folder, version->limitFile, "");
    if (limit < 0 || limit >= ceiling)
      continue;
    int64_t used = readNumber(folder, version->usageFile, "");
    for (size_t i = 0; i < COUNT_OF(version->cacheKeys); ++i)
      used -= maxInt(readNumber(folder, "memory.stat", version->cacheKeys[i]), 0);
    arrput(*bounds, ((MemoryBound){limit, maxInt(used, 0)}));
  }
  free(folder);
}

static void addVersionBounds(MemoryBound **bounds, const CgroupVersion *version, int64_t ceiling) {
  char *membership = readLine("/proc/self/cgroup", version->membership);
  char *mountLine = readLine("/proc/self/mountinfo", version->mount);
  const char *group = membership && strchr(membership, '/') ? strchr(membership, '/') : "/";
  char *root = NULL, *mount = NULL;
  ptrdiff_t before = arrlen(*bounds);
  // A container may see only the part of the tree from `root` down.
  if (mountLine && sscanf(mountLine, "%*s %*s %*s %ms %ms", &root, &mount) == 2) {
    bool isBelow = root[1] && refStartsWith(ref(group), root);
    addBounds(bounds, version, mount, isBelow ? group + strlen(root) : group, ceiling);
  }
  if (arrlen(*bounds) == before)
    addBounds(bounds, version, version->usualFolder, group, ceiling);
  free(mount);
  free(root);
  free(mountLine);
  free(membership);
}

MemoryBound *cgroupReadBounds(int64_t ceiling) {
  MemoryBound *bounds = NULL;
  for (size_t i = 0; i < COUNT_OF(versions); ++i)
    addVersionBounds(&bounds, &versions[i], ceiling);
  return bounds;
}
