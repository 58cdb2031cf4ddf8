// Turns extern globals into views of the files that libprerun_runtime maps.

#ifndef PRERUN_LOWER_PARAMETERS_LOWER_PARAMETERS_H
#define PRERUN_LOWER_PARAMETERS_LOWER_PARAMETERS_H

#include "passes/plan/session.h"

/// The session's store must have a fitting tensor under the name of each extern global that is
/// used. After an error, the IR is as it was.
MUST_USE Status lowerParameters(Session *session);

void addLowerParametersDialects(MlirDialectRegistry registry);

#endif // PRERUN_LOWER_PARAMETERS_LOWER_PARAMETERS_H
