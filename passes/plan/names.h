// Names for stored values that are unique, and the same from run to run.

#ifndef PRERUN_PLAN_NAMES_H
#define PRERUN_PLAN_NAMES_H

#include "passes/plan/session.h"

/// Start it with `context`, and zeros otherwise.
typedef struct {
  MlirContext context;
  /// Per name that is taken: the last number that was tried after it.
  struct {
    MlirIdentifier key;
    int value;
  } *taken;
} Names;

/// Whether `name` was free.
bool namesTake(Names *names, MlirStringRef name);

/// Takes `wanted`, or else the first free of `wanted_1`, `wanted_2` and so on. The text lives as
/// long as the context.
MlirStringRef namesTakeLike(Names *names, MlirStringRef wanted);

void namesDestroy(Names *names);

/// The parameter or resource that an attribute holds. Empty for an inline one.
MlirStringRef nameOfAttribute(Session *session, MlirAttribute attribute);

#endif // PRERUN_PLAN_NAMES_H
