// The instructions for each kind of scalar operation. A row in passes/ops picks one of these, and
// gives it an opcode and a parameter.

#ifndef PRERUN_EVAL_SCALAR_EMITTERS_H
#define PRERUN_EVAL_SCALAR_EMITTERS_H

#include "passes/eval/libm.h"
#include "passes/eval/scalar/floats.h"

/// The parameter of an integer emitter says how it reads its operands.
enum { UNSIGNED, SIGNED };
ScalarEmitter emitIntegerOp, emitBitwise, emitWrapping, emitShift, emitDivision, emitIntegerPower,
    emitZeroCount, emitExtendedSum, emitExtendedProduct, emitIntegerCast;

/// Compares two integers. The predicates are, from 0: eq, ne, slt, sle, sgt, sge, ult, ule, ugt and
/// uge. NO_REGISTER for any other.
Register emitIntegerComparison(ScalarOp *op, size_t predicate);

/// The parameter of emitClassTest and emitIsNormal is how the magnitude compares with infinity.
ScalarEmitter emitFloatOp, emitSineAndCosine, emitReciprocalRoot, emitFma, emitClamp,
    emitFloatToPower, emitClassTest, emitIsNormal, emitFromInteger, emitToInteger;
#define LIBM_RULE(name) {emitFloatOp, OP_FLOAT_LIBM, LIBM_##name}

/// Operand `i` as an f32 or f64.
Register decodedOperand(ScalarOp *op, int i);

/// These work on any type.
ScalarEmitter emitBitcast, emitChoice, emitPairOrPart, emitAssertion;

#endif // PRERUN_EVAL_SCALAR_EMITTERS_H
