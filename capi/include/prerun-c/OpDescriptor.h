// Op descriptors: an op's inputs, outputs, attributes and run-time functions, as C data.

#ifndef PRERUN_C_OPDESCRIPTOR_H
#define PRERUN_C_OPDESCRIPTOR_H

#include "prerun-c/Tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PrerunOpInputInfo {
  const char *name;
  /// The types allowed, separated by " | ": "any", "tensor", or a type as MLIR writes it. Null
  /// means any.
  const char *typeName;
  /// The operand may be left out. Optional inputs come last.
  bool optional;
  /// Only the operand's shape is read, so it need not be constant if that shape is static.
  bool noNeedBuffer;
  /// The input may be given as an attribute of the same name, in place of an operand.
  bool isMutableAttribute;
} PrerunOpInputInfo;

typedef struct PrerunOpOutputInfo {
  const char *name;
  /// As for an input.
  const char *typeName;
  /// The result may be left out. Optional outputs come last.
  bool optional;
  /// The op has this result, but a builder does not return it.
  bool intermediate;
  /// Null, or the input whose value this output has. The op only checks that input's shape.
  const char *viewOf;
} PrerunOpOutputInfo;

typedef struct PrerunOpAttributeInfo {
  const char *name;
  /// "array", "elements", "scalar", "string", "type" or "any". Null means any.
  const char *typeName;
  /// The type of a scalar, or of each element. PRERUN_UNDEFINED means any.
  PrerunDataType dataType;
} PrerunOpAttributeInfo;

/// An input, attribute or output, as a shape function or a kernel sees it.
typedef struct PrerunArgument {
  /// The type of an input or output. Null for an attribute and for an absent input.
  MlirType type;
  /// The elements of a tensor or scalar, aligned and in row-major order, whether an operand or an
  /// attribute gave them. `data` is null for other types, and where only the shape is known.
  /// A shape that is not static, or whose rank is above PRERUN_MAX_RANK, is in `type` alone.
  PrerunTensor tensor;
  /// An attribute, or the value of an input or output that is neither tensor nor scalar.
  MlirAttribute attribute;
} PrerunArgument;

/// Receives the arguments that its parameter list names, in that order, and one output per result
/// of `op`, with `type` set. A shape function may replace each output's type by a more exact one,
/// and is also called where inputs are not constant and their shapes not static.
/// A kernel fills each output's `tensor`, which is allocated for it, or sets its `attribute`.
/// Failure leaves the op as it is. May be called from several threads at once.
typedef MlirLogicalResult (*PrerunOpFunction)(MlirOperation op, const PrerunArgument *arguments,
                                              PrerunArgument *outputs);

typedef struct PrerunOpRunTimeInfo {
  /// May be null if the result types are always static.
  PrerunOpFunction shapeFunction;
  /// Names of inputs and attributes, ended by a null pointer. Null means none.
  const char *const *shapeParameters;
  /// Null for an op with effects. An op that has a kernel is taken to be pure.
  PrerunOpFunction kernel;
  const char *const *kernelParameters;
} PrerunOpRunTimeInfo;

typedef struct PrerunOpDescriptor {
  /// With its dialect, as in "ts.build_shape".
  const char *name;
  const PrerunOpInputInfo *inputs;
  intptr_t numInputs;
  const PrerunOpOutputInfo *outputs;
  intptr_t numOutputs;
  const PrerunOpAttributeInfo *attributes;
  intptr_t numAttributes;
  PrerunOpRunTimeInfo runTime;
  /// For the reference page. May be null.
  const char *summary;
  /// When the op fails, as in "the index is out of range". Null if it never does. An op that may
  /// fail is not moved out of a branch.
  const char *failure;
  /// The op is there to fail, and so stays although its results are unused.
  bool isAssertion;
  /// The op is the constant of its one output's type, whose value is its one attribute, or `unit`
  /// if it has none.
  bool isConstant;
  /// Checks what the lists above cannot say, once they are met, and emits its own error. May be
  /// null.
  MlirLogicalResult (*verify)(MlirOperation op);
  /// For the descriptor's author.
  const void *userData;
} PrerunOpDescriptor;

/// Teaches Prerun an op, for every context. `descriptor` and all that it points to must live as
/// long as the process. Registering it again does nothing. Fails if another descriptor has its
/// name, if it names an input or attribute that the op lacks, or if an optional input or output
/// comes before one that is not. Thread-safe.
PRERUN_CAPI_EXPORTED MlirLogicalResult
prerunOpDescriptorRegister(const PrerunOpDescriptor *descriptor);

/// Null if no descriptor has that name. Thread-safe.
PRERUN_CAPI_EXPORTED const PrerunOpDescriptor *prerunOpDescriptorLookup(MlirStringRef opName);

/// The position of the input, output or attribute of that name, or -1.
PRERUN_CAPI_EXPORTED intptr_t prerunOpDescriptorFindInput(const PrerunOpDescriptor *descriptor,
                                                          MlirStringRef name);
PRERUN_CAPI_EXPORTED intptr_t prerunOpDescriptorFindOutput(const PrerunOpDescriptor *descriptor,
                                                           MlirStringRef name);
PRERUN_CAPI_EXPORTED intptr_t prerunOpDescriptorFindAttribute(const PrerunOpDescriptor *descriptor,
                                                              MlirStringRef name);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_OPDESCRIPTOR_H
