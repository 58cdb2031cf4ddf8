// What a run folded, what it left and why.

#ifndef PRERUN_PLAN_REPORT_H
#define PRERUN_PLAN_REPORT_H

#include "capi/core/reason.h"
#include "capi/core/support.h"
#include "prerun-c/Report.h"

typedef enum {
  OUTCOME_FOLDED,
  OUTCOME_HOISTED,
  OUTCOME_STAYED,
  /// Lifted out of a body, or a broadcast that a body no longer reads.
  OUTCOME_SPLIT,
  /// Arithmetic on an activation that went into a filter and a bias.
  OUTCOME_ABSORBED,
  /// A copy of a weight whose consumer now reads the weight itself.
  OUTCOME_FUSED,
  /// A copy of a widened weight, which now comes before the widening.
  OUTCOME_MOVED,
  NUM_OUTCOMES
} OpOutcome;

/// How a change can move the last bits of an answer.
typedef enum {
  INEXACT_NONE,
  INEXACT_ABSORBED,
  INEXACT_MERGED,
  /// Of a parameter, and not of an op.
  INEXACT_NARROWED,
  INEXACT_TRANSCENDENTAL,
  INEXACT_SUM_ORDER,
  NUM_INEXACT
} Inexact;

typedef struct {
  /// All of it belongs to the context.
  struct ReportWeightKey {
    /// Of its parameter, global or resource. Null if it has none.
    MlirIdentifier name;
    /// Null for an argument or an extern global.
    MlirAttribute attribute;
    MlirLocation location;
    MlirType type;
    /// Its position among a function's arguments, or -1.
    int32_t argument;
    /// No bool, since padding would be hashed.
    int32_t isGlobal;
  } key;
  bool hasValue;
  /// From reportFinish: its name, or "argument 3". Empty if it has only a location.
  MlirStringRef label;
} ReportWeight;

/// An op, and what flows into it.
typedef struct {
  MlirIdentifier op;
  MlirLocation location;
  /// For a generic op: what its body does, such as "mulf, addf". Otherwise null.
  MlirIdentifier summary;
  /// stb_ds arrays of positions: the entries whose results it uses, and the weights that reach it
  /// through no entry.
  int *inputs, *sources;
} ReportNode;

enum { MOST_NAMED_WEIGHTS = 4 };

typedef struct {
  ReportNode node;
  OpOutcome outcome;
  Reason reason;
  Inexact inexact;
  /// Whether all its inputs are constant, and whether the shape of a result is dynamic.
  bool isStep, isDynamic;
  /// The unknown op in its regions or its callee, if it stayed for one.
  MlirIdentifier unknownOp;
  int64_t bytes;
  /// Of the constant or global that took its place, if that has a name.
  MlirStringRef name;
  /// From reportFinish, if it stayed, as in PrerunReportEntry.
  MlirStringRef weights[MOST_NAMED_WEIGHTS];
  int numWeights;
  /// Whether the first of them has a name, and is not given by its location.
  bool hasNamedWeight;
  const char *option, *hint;
} ReportEntry;

/// An op of the per-call path that takes the result of an entry.
typedef struct {
  ReportNode node;
  /// An stb_ds array of the entries that were absorbed into it.
  int *absorbed;
  /// The `numFolds` of the report when it was last seen.
  int fold;
} ReportUser;

/// A value that a fold stored.
typedef struct {
  /// Of the op that it took the place of, or -1.
  int entry;
  /// How many ops hold it.
  int numPlaces;
  int64_t bytes;
} ReportConstant;

/// An op that holds or loads one of those.
typedef struct {
  MlirOperation key;
  MlirLocation location;
  int constant;
} ReportPlace;

/// A parameter that is so small that it was bound as a constant without a name.
typedef struct {
  struct ReportLiteralKey {
    MlirAttribute attribute;
    MlirLocation location;
  } key;
  MlirIdentifier value;
} ReportLiteral;

/// An entry of an stb_ds map from an op to a position.
typedef struct {
  MlirOperation key;
  int value;
} OpPosition;

typedef struct {
  const char *stage;
  double seconds;
} ReportTime;

/// A report keeps names and locations, which the context owns, so its ops may be erased. Its lists
/// are stb_ds arrays, and `weights`, `places` and `literals` are maps.
typedef struct {
  ReportEntry *entries;
  ReportUser *users;
  ReportWeight *weights;
  ReportConstant *constants;
  ReportPlace *places;
  ReportLiteral *literals;
  ReportTime *times;
  PrerunReportParameter *parameters;
  PrerunReportCall *calls;
  PrerunReportInexact *inexact;
  PrerunReportCheck *checks;
  const char **assumptions;
  /// Owns the texts.
  MlirContext context;
  PrerunReportTotals totals;
  /// Whether the model has been measured as it came, and whether hoisting has had its turn.
  bool isMeasured, hasHoisted;
  /// Whether the model came with more bytes in splats, were they written out, than in other
  /// weights.
  bool isMostlySplats;
  int numFolds;
  /// The entries of the ops that stayed, which a later stage may yet move, and the ops of `users`.
  OpPosition *stayed, *userOps;
} Report;

/// These do nothing to a null report, and ignore an entry of -1.
void reportDestroy(Report *report);
int reportAddOp(Report *report, MlirOperation op, OpOutcome outcome, Reason reason, int64_t bytes);
void reportAddConstant(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddGlobal(Report *report, int entry, MlirStringRef name, int64_t bytes);
void reportAddFreed(Report *report, int64_t bytes);
void reportNameLiteral(Report *report, MlirAttribute literal, MlirLocation location,
                       MlirStringRef name);

/// `op` holds or loads the constant at this position among those that were added.
void reportAddPlace(Report *report, MlirOperation op, int constant);

/// `text` is a static sentence. A repeat is ignored.
void reportAssume(Report *report, const char *text);

/// The functions below take no null report. This one counts the ops, or the parameters, that are
/// inexact in one way.
int64_t reportCountInexact(const Report *report, Inexact kind);

/// Whether a rewrite has reordered arithmetic.
static inline bool reportHasRoundingRewrite(const Report *report) {
  return reportCountInexact(report, INEXACT_ABSORBED) || reportCountInexact(report, INEXACT_MERGED);
}

/// The constant that `op` is a place of, or null. `op` may be null.
ReportConstant *reportFindConstant(Report *report, MlirOperation op);

/// For an op that a fold removes. A constant that has lost all its places counts as neither stored
/// nor freed.
void reportRemovePlace(Report *report, MlirOperation op);

/// The position in `users` of `op`, which is added if it is not there.
int reportAddUser(Report *report, MlirOperation op);

/// Frees `text`, and returns the context's copy, which ends with a null.
MlirStringRef reportHoldText(const Report *report, char *text);

/// Adds a position to a list of a node, unless it is among the last few.
void addPosition(int **list, int position);

/// The entry that says that `op` stayed, or -1.
int reportFindStayed(Report *report, MlirOperation op);

typedef struct {
  char text[24];
} SizeText;

/// Such as "12 B" or "1.5 MiB".
SizeText sizeText(int64_t bytes);

#endif // PRERUN_PLAN_REPORT_H
