#include "passes/ops/summary.h"

#include "passes/ops/roles.h"

static const char *describeCopy(MlirOperation generic) {
  if (copyKindOf(generic) == COPY_FILL)
    return "fill";
  MlirType from = operandType(generic, 0), to = resultType(generic, 0);
  if (!typeHasStaticShape(from) || !typeHasStaticShape(to) ||
      typeElementCount(to) < typeElementCount(from))
    return "copy";
  if (typeElementCount(to) > typeElementCount(from))
    return "broadcast";
  MlirAttribute maps = opAttribute(generic, "indexing_maps");
  MlirAttribute read = mlirArrayAttrGetElement(maps, 0);
  MlirAttribute written = mlirArrayAttrGetElement(maps, mlirOperationGetNumOperands(generic) - 1);
  bool permutes = !mlirAttributeEqual(read, written) &&
                  mlirAffineMapIsPermutation(mlirAffineMapAttrGetValue(read)) &&
                  mlirAffineMapIsPermutation(mlirAffineMapAttrGetValue(written));
  return permutes ? "transpose" : "copy";
}

MlirIdentifier summariseBody(MlirOperation op) {
  enum { MOST_NAMES = 3 };
  if (!opHas(op, TRAIT_GENERIC))
    return (MlirIdentifier){NULL};
  MlirContext context = mlirOperationGetContext(op);
  if (copyKindOf(op))
    return mlirIdentifierGet(context, ref(describeCopy(op)));
  char text[80] = "";
  int count = 0;
  FOR_EACH_OP (inner, opBlock(op, 0)) {
    if (opHas(inner, TRAIT_TERMINATOR | TRAIT_CONSTANT))
      continue;
    MlirStringRef name = count == MOST_NAMES ? ref("...") : opName(inner);
    const char *dot = count == MOST_NAMES ? NULL : memchr(name.data, '.', name.length);
    if (dot)
      name = mlirStringRefCreate(dot + 1, name.length - (size_t)(dot + 1 - name.data));
    size_t length = strlen(text);
    snprintf(text + length, sizeof text - length, "%s%.*s", count ? ", " : "", REF_ARGS(name));
    if (count++ == MOST_NAMES)
      break;
  }
  return count ? mlirIdentifierGet(context, ref(text)) : (MlirIdentifier){NULL};
}

MlirStringRef shortNameOf(MlirOperation op) {
  MlirStringRef name = opName(op);
  const char *end = name.data + name.length;
  // The last part of torch.aten.add.Tensor names only an overload.
  if (refStartsWith(name, "torch.aten.")) {
    const char *start = name.data + strlen("torch.aten.");
    const char *overload = memchr(start, '.', (size_t)(end - start));
    end = overload ? overload : end;
  }
  const char *start = end;
  while (start > name.data && start[-1] != '.')
    --start;
  return mlirStringRefCreate(start, (size_t)(end - start));
}
