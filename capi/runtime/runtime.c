// Chooses a model's files, and loads them once.

#include "capi/parameters/fingerprint.h"
#include "capi/runtime/weights.h"

#include <pthread.h>
#include <stdatomic.h>

#define PATHS_VARIABLE "PRERUN_PARAMETERS"

/// Held while any model loads or unloads, and never on a call of one that is loaded.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
  json_t *entries, *weights;
  const char *fingerprint, *folder;
} Manifest;

/// Null if no variable is set, or all are empty.
static const char *pathsFromEnvironment(const Manifest *manifest) {
  const char *paths = NULL;
  for (size_t i = 0; !(paths && *paths) && i < json_array_size(manifest->entries); ++i) {
    char *name =
        formatText(PATHS_VARIABLE "_%s", json_string_value(json_array_get(manifest->entries, i)));
    paths = secure_getenv(name);
    free(name);
  }
  paths = paths && *paths ? paths : secure_getenv(PATHS_VARIABLE);
  return paths && *paths ? paths : NULL;
}

static char *loadList(const Manifest *manifest, const char *list, LoadedWeights **loaded) {
  char **paths = splitPathList(list);
  char *error = loadWeights(paths, manifest->fingerprint, manifest->weights, loaded);
  freeTextArray(paths);
  return error;
}

static const char *nextText(const char *text) { return strchr(text, '\0') + 1; }

/// Loads the module's own paths. Relative ones start at `folder`, unless that is empty.
static char *loadFrom(const Manifest *manifest, const char *folder, LoadedWeights **loaded) {
  char **paths = NULL;
  for (const char *path = nextText(manifest->folder); *path; path = nextText(path))
    arrput(paths,
           *folder && *path != '/' ? formatText("%s/%s", folder, path) : duplicateText(path));
  char *error = loadWeights(paths, manifest->fingerprint, manifest->weights, loaded);
  freeTextArray(paths);
  return error;
}

/// A relative path is tried where the module was lowered, and then where it runs.
static char *loadDefault(const Manifest *manifest, LoadedWeights **loaded) {
  char *first = loadFrom(manifest, manifest->folder, loaded);
  if (!first || !*manifest->folder)
    return first;
  char *second = loadFrom(manifest, "", loaded);
  char *error = second ? formatText("%s\nand in the current folder: %s", first, second) : NULL;
  free(first);
  free(second);
  return error;
}

static void unload(PrerunModel *model) {
  atomic_store(&model->table, NULL);
  unloadWeights(model->loaded);
  model->loaded = NULL;
}

static char *load(PrerunModel *model, const char *paths) {
  Manifest manifest = {.folder = nextText(model->texts)};
  json_t *json = json_loads(model->texts, 0, NULL);
  int version = 0;
  LoadedWeights *loaded = NULL;
  char *error;
  if (json_unpack(json, MANIFEST_FORMAT, &version, &manifest.entries, &manifest.fingerprint,
                  &manifest.weights) != 0 ||
      version != MANIFEST_VERSION) {
    error = duplicateText("the model needs a newer libprerun_runtime");
  } else {
    paths = paths ? paths : pathsFromEnvironment(&manifest);
    error = paths ? loadList(&manifest, paths, &loaded) : loadDefault(&manifest, &loaded);
  }
  json_decref(json);
  if (!error) {
    unload(model);
    model->loaded = loaded;
  }
  return error;
}

char *prerunRuntimeLoad(PrerunModel *model, const char *paths) {
  pthread_mutex_lock(&lock);
  char *error = load(model, paths);
  pthread_mutex_unlock(&lock);
  return error;
}

void prerunRuntimeUnload(PrerunModel *model) {
  pthread_mutex_lock(&lock);
  unload(model);
  pthread_mutex_unlock(&lock);
}

void prerunRuntimeBind(PrerunModel *model, WeightDescriptor *table) {
  if (atomic_load_explicit(&model->table, memory_order_acquire))
    return;
  pthread_mutex_lock(&lock);
  char *error = model->loaded ? NULL : load(model, NULL);
  if (error) {
    fprintf(stderr, "prerun: error: %s\nSet " PATHS_VARIABLE " to the model's parameter files.\n",
            error);
    // Other threads may be running, so no exit handlers are.
    fflush(NULL);
    _Exit(EXIT_FAILURE);
  }
  if (!atomic_load(&model->table)) {
    for (ptrdiff_t i = 0; i < arrlen(model->loaded->descriptors); ++i)
      table[i] = model->loaded->descriptors[i];
    atomic_store(&model->table, table);
  }
  pthread_mutex_unlock(&lock);
}
