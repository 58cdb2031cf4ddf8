// What the Python package calls besides the C API. A job is one call of `optimize`: a context with
// every upstream dialect, and the files that the call writes. One thread at a time uses it, apart
// from prerunJobCancel.

#ifndef PRERUN_PYTHON_JOB_H
#define PRERUN_PYTHON_JOB_H

#include "capi/parameters/output.h"
#include "mlir-c/Diagnostics.h"
#include "prerun-c/Passes.h"

/// `text` has the location, the severity and the message, and then a line for each note.
typedef void (*JobDiagnosticCallback)(MlirDiagnosticSeverity severity, const char *text);

typedef struct {
  /// Null once a parser has crashed in it. The job can then only be destroyed.
  MlirContext context;
  JobDiagnosticCallback onDiagnostic;
  /// What the key of each placeholder starts with.
  char *blobPrefix;
  atomic_bool isCancelled;
  /// Whether the pass has started.
  bool hasRun;
  /// For the module, from the run until the commit. May be null.
  Output *output;
  /// What the job has lent to Python, as an stb_ds array.
  Buffer **lent;
} Job;

/// The data of a constant, which goes from one MLIR to another beside the module's text. The text
/// has a placeholder for it: a resource whose key is the job's prefix and the blob's number. An i1
/// takes a byte.
typedef struct {
  /// The key of a resource. Empty for dense elements.
  MlirStringRef name;
  const void *data;
  size_t size;
  /// The Python object that owns incoming data.
  void *owner;
} JobBlob;

PRERUN_CAPI_EXPORTED const char *prerunPythonGetVersion(void);
PRERUN_CAPI_EXPORTED int prerunPythonGetMlirVersion(void);

/// The name and description of an option of the pass `prerun`. False past the last one.
PRERUN_CAPI_EXPORTED bool prerunPythonGetOption(intptr_t index, const char **name,
                                                const char **description, bool *isFlag);

PRERUN_CAPI_EXPORTED Job *prerunJobCreate(JobDiagnosticCallback onDiagnostic,
                                          const char *blobPrefix);

/// Drops the outputs that were not committed. Call it on the thread that ran the job.
PRERUN_CAPI_EXPORTED void prerunJobDestroy(Job *job);

/// For errors that belong to no op.
PRERUN_CAPI_EXPORTED MlirLocation prerunJobGetLocation(Job *job);

/// Makes the run and the commit fail soon. Any thread may call it.
PRERUN_CAPI_EXPORTED void prerunJobCancel(Job *job);

/// Parse and verify text, which a NUL must follow, or bytecode. Null after an error.
PRERUN_CAPI_EXPORTED MlirModule prerunJobParse(Job *job, MlirStringRef source, const JobBlob *blobs,
                                               intptr_t numBlobs);
PRERUN_CAPI_EXPORTED MlirModule prerunJobParseFile(Job *job, const char *path);
PRERUN_CAPI_EXPORTED void prerunJobDestroyModule(MlirModule module);

/// Calls `callback` once with each name of an op that this MLIR lacks.
PRERUN_CAPI_EXPORTED void prerunJobListUnknownOps(MlirModule module,
                                                  void (*callback)(MlirStringRef name));

/// Whether this MLIR can read an op of that name, and, unless `attribute` is empty, keeps an
/// inherent attribute of that name. It reads any op of a dialect that it lacks.
PRERUN_CAPI_EXPORTED bool prerunJobKnows(Job *job, MlirStringRef op, MlirStringRef attribute);

/// Generic text has locations too.
typedef enum { JOB_TEXT, JOB_TEXT_WITH_LOCATIONS, JOB_BYTECODE, JOB_GENERIC_TEXT } JobFormat;

/// Gives the memory to print a module into, or null if there is none.
typedef char *(*JobAllocator)(size_t size);

/// Calls `allocate` once. False unless it has filled that memory.
PRERUN_CAPI_EXPORTED bool prerunJobPrint(MlirModule module, JobFormat format,
                                         JobAllocator allocate);

/// The same in generic form, for another MLIR. The blobs live as long as the job. With
/// `withStripped`, a resource without data gives an empty blob.
PRERUN_CAPI_EXPORTED bool prerunJobPrintWithBlobs(Job *job, MlirModule module, bool withStripped,
                                                  void (*onBlob)(const JobBlob *blob),
                                                  JobAllocator allocate);

/// Runs the pass `prerun`, whose files wait for the commit. First checks that no file, `output`
/// included, would overwrite an input. `modelPath` and `output` may be empty. It sets `isCancelled`
/// and `userData` in `config`.
PRERUN_CAPI_EXPORTED bool prerunJobRun(Job *job, MlirModule module, PrerunPassConfig *config,
                                       const char *modelPath, const char *output);

/// Whether its text would have i1 elements in hex, which MLIR's versions lay out differently.
PRERUN_CAPI_EXPORTED bool prerunJobHasPackedBooleans(MlirModule module);

/// Writes the module to the run's `output`, where it waits for the commit.
PRERUN_CAPI_EXPORTED bool prerunJobWriteOutput(Job *job, MlirModule module, JobFormat format);

/// Publishes the files of the run. If there is an `output`, it gets `contents`, which are empty if
/// the function above has written it.
PRERUN_CAPI_EXPORTED bool prerunJobCommit(Job *job, MlirStringRef contents);

#endif // PRERUN_PYTHON_JOB_H
