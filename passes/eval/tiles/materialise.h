// Writes programs out, to memory or to a file, in chunks that the threads share.

#ifndef PRERUN_EVAL_TILES_MATERIALISE_H
#define PRERUN_EVAL_TILES_MATERIALISE_H

#include "passes/eval/tiles/box.h"

/// A program whose point p lands at offsets + p * steps. Steps are positive.
typedef struct {
  Program *program;
  int64_t offsets[MAX_AXES];
  int64_t steps[MAX_AXES];
} Piece;

/// A piece that starts at the origin and leaves no gaps. It does not retain `program`.
Piece pieceOfProgram(Program *program);

typedef struct {
  Box whole;
  /// Of the same rank as `whole`. Later pieces cover earlier ones.
  const Piece *pieces;
  ptrdiff_t numPieces;
  /// Dense row-major memory for the result. If null, it goes to the sink under `sinkIndex`.
  char *memory;
  size_t sinkIndex;
} MaterialiseJob;

static inline int materialiseJobElementSize(const MaterialiseJob *job) {
  return programResult(job->pieces->program)->size;
}

/// Releases the pages of the mapped inputs that the job reads. A job that runs does so itself.
void materialiseJobReleaseInputs(const MaterialiseJob *job);

/// Any field may be null.
typedef struct {
  /// Takes the jobs that have no memory, which must be in the order of its parameters.
  struct ParameterWriter *writer;
  /// Called from any thread for each chunk that is finished.
  void (*advance)(void *progress, int64_t bytes);
  void *progress;
} MaterialiseSink;

/// Fails if a requirement does, or memory runs out. If a write fails, the jobs stop, and the writer
/// keeps the error. A job with neither memory nor a writer only checks its requirements.
MUST_USE Status materialise(Engine *engine, const MaterialiseJob *jobs, size_t numJobs,
                            MaterialiseSink sink);

/// As materialise, for values that are being stored. If checks were put off until now, any
/// failure asks for a retry without that. Otherwise it fails only for lack of memory for the sink.
MUST_USE Status materialiseResults(Engine *engine, const MaterialiseJob *jobs, size_t numJobs,
                                   MaterialiseSink sink);

/// Materialises one program. `memory` may be null.
bool materialiseProgram(Engine *engine, Program *program, char *memory);

/// Materialises a program into new memory. The program has no requirements and is not shared.
/// `*table` gets a reference to the memory, and its stride order[i] is that of the program's axis
/// i.
bool materialiseTable(Engine *engine, Program *program, const int *order, Access *table);

#endif // PRERUN_EVAL_TILES_MATERIALISE_H
