#include "passes/transforms/gpu/selection.h"

#include "capi/bridge/queries.h"

static bool listMatches(const char *list, MlirStringRef name) {
  static const char separators[] = ", ";
  while (*(list += strspn(list, separators))) {
    size_t length = strcspn(list, separators);
    size_t prefix = length - (list[length - 1] == '*');
    if (prefix <= name.length && memcmp(list, name.data, prefix) == 0)
      return true;
    list += length;
  }
  return false;
}

bool selectionTakes(const Selection *selection, MlirStringRef name, MlirStringRef otherName) {
  return (!*selection->include || listMatches(selection->include, name) ||
          listMatches(selection->include, otherName)) &&
         !listMatches(selection->exclude, name) && !listMatches(selection->exclude, otherName);
}

/// Dialects whose attributes speak of one function's interface, its target or its place in a
/// pipeline.
static const char hostDialects[] = "acc. bufferization. dlti. emitc. func. llvm. omp. prerun. "
                                   "transform.";

static const char *const hostNames[] = {
    // What a function is.
    "sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs",
    // What a kernel is, or how its launches are read.
    "gpu.container_module", "gpu.kernel", "nvvm.blocksareclusters", "nvvm.kernel",
    "private_attrib_attrs", "rocdl.kernel", "spirv.entry_point_abi", "workgroup_attrib_attrs",
    "workgroup_attributions",
    // Lowering makes these properties of the llvm.func: linking and calling,
    "alignment", "always_inline", "CConv", "comdat", "convergent", "dso_local", "frame_pointer",
    "function_entry_count", "garbageCollector", "inline_hint", "instrument_function_entry",
    "instrument_function_exit", "linkage", "memory_effects", "no_inline", "no_unwind",
    "optimize_none", "passthrough", "personality", "section", "unnamed_addr", "uwtable_kind",
    "vec_type_hint", "visibility_", "will_return",
    // and the host's processor.
    "arm_in_za", "arm_inout_za", "arm_locally_streaming", "arm_new_za", "arm_out_za",
    "arm_preserves_za", "arm_streaming", "arm_streaming_compatible", "prefer_vector_width",
    "reciprocal_estimates", "target_cpu", "target_features", "tune_cpu", "vscale_range"};

static bool isI32(MlirAttribute value) {
  return mlirAttributeIsAInteger(value) &&
         mlirTypeEqual(mlirAttributeGetType(value),
                       mlirIntegerTypeGet(mlirAttributeGetContext(value), 32));
}

/// Properties of llvm.func that suit a kernel. Nothing checks their types before lowering does.
static const struct {
  const char *name;
  bool (*hasItsType)(MlirAttribute);
} typedNames[] = {
    {"denormal_fp_math", mlirAttributeIsAString},
    {"denormal_fp_math_f32", mlirAttributeIsAString},
    {"fp_contract", mlirAttributeIsAString},
    {"intel_reqd_sub_group_size", isI32},
    {"no_infs_fp_math", mlirAttributeIsABool},
    {"no_nans_fp_math", mlirAttributeIsABool},
    {"no_signed_zeros_fp_math", mlirAttributeIsABool},
    {"work_group_size_hint", mlirAttributeIsADenseI32Array},
};

static bool belongsToHost(MlirNamedAttribute attribute) {
  // Inside a gpu.module, a symbol reference would name something else or nothing.
  return listMatches(hostDialects, mlirIdentifierStr(attribute.name)) ||
         bridgeAttributeHasSymbolReference(attribute.attribute);
}

bool describesKernelToo(MlirNamedAttribute attribute) {
  MlirStringRef name = mlirIdentifierStr(attribute.name);
  for (size_t i = 0; i < COUNT_OF(hostNames); ++i)
    if (name.length && name.data[0] == hostNames[i][0] && refEquals(name, hostNames[i]))
      return false;
  for (size_t i = 0; i < COUNT_OF(typedNames); ++i)
    if (refEquals(name, typedNames[i].name))
      return typedNames[i].hasItsType(attribute.attribute);
  return !belongsToHost(attribute);
}

bool describesArgumentValue(MlirNamedAttribute attribute) {
  MlirStringRef name = mlirIdentifierStr(attribute.name);
  return refEquals(name, "llvm.noundef") || refEquals(name, "llvm.range") ||
         (!listMatches("nvvm. spirv.", name) && !belongsToHost(attribute));
}
