#include "passes/ops/stablehlo/dimensions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool readDimensions(const char *text, const char *name, int rank, Dimensions *list) {
  *list = (Dimensions){0};
  const char *at = strstr(text, name);
  if (!at)
    return true;
  at += strlen(name) + strspn(at + strlen(name), " =");
  bool isList = *at == '[';
  for (char *end; isdigit((unsigned char)*(at += strspn(at, "[, "))); at = end) {
    long item = strtol(at, &end, 10);
    if (item >= rank || list->mask >> item & 1)
      return false;
    list->items[list->count++] = (int)item;
    list->mask |= 1U << item;
    if (!isList)
      return true;
  }
  return *at == ']';
}
